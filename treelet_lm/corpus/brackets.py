"""From scanned brackets to cleaned trees."""

from dataclasses import replace

import numpy as np

from treelet_lm.corpus.bracket_scan import Nodes, Records
from treelet_lm.corpus.chunks import Chunk
from treelet_lm.corpus.cleaning import cleaned
from treelet_lm.corpus.skip_causes import NO_PARSE, NO_WORDS, SOUND
from treelet_lm.corpus.tree_building import trees_of_nodes
from treelet_lm.support.arrays import Array
from treelet_lm.support.strings import intern
from treelet_lm.trees import PHRASE, Trees


def trees_of(chunk: Chunk, nodes: Nodes, records: Records, line: Array, verbatim: bool) -> Trees:
    """The trees of the records that prove sound, as `records.cause` then says. `line` is each record's."""
    data, scanned = np.frombuffer(chunk.data, np.uint8), np.flatnonzero(records.cause == SOUND)
    word = nodes.word[:, 0].copy()
    leaves = np.flatnonzero(word != PHRASE)
    (labels, label), (words, word[leaves]) = intern(data, *nodes.label.T), intern(data, *nodes.word.take(leaves, 0).T)
    roots = np.append(records.first_node[scanned], len(nodes.end))
    trees = replace(trees_of_nodes(labels.tolist(), words, label, word, nodes.end, roots), line=line[scanned])
    trees, has_words = cleaned(trees, chunk.transforms is not None, chunk.format == "lemmas", verbatim)
    records.cause[scanned[~has_words]] = NO_WORDS
    if chunk.transforms is None and "X" in trees.labels:
        failed = _are_failures(trees, chunk, records.offset[scanned[has_words]])
        trees, records.cause[scanned[has_words][failed]] = trees.select(~failed), NO_PARSE
    return trees


def _are_failures(trees: Trees, chunk: Chunk, offsets: Array) -> Array:
    """bool per tree: it is what CoreNLP writes when it finds no parse, one flat `X` over all the words.

    Treebanks have a few true trees of that shape, so outside XML it must also lack a root, or real tags.
    """
    top, ends = trees.roots[:-1] + 1, trees.roots[1:]
    failed = (trees.label[top] == trees.labels.index("X")) & (trees.end[top] == ends) & (ends - top > 3)
    for tree in np.flatnonzero(failed).tolist():
        is_flat = (trees.word[top[tree] + 1 : ends[tree]] != PHRASE).all()
        is_untagged = trees.labels[trees.label[top[tree] + 1]] in ("X", "XX")
        failed[tree] = is_flat and (chunk.format == "xml" or is_untagged or chunk.data.startswith(b"(X", offsets[tree]))
    return failed
