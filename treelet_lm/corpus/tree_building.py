"""From the arrays that a reader or a parser fills to `Trees`."""

import numpy as np

from treelet_lm.support.arrays import Array, looked_up, starts_of
from treelet_lm.support.strings import Strings
from treelet_lm.trees import Trees


def trees_of_nodes(
    labels: list[str], words: Strings, label: Array, word: Array, end: Array, roots: Array | None = None
) -> Trees:
    """From int32 nodes in preorder, as `Trees` holds them. Each tree is a sentence of its own, on line 1."""
    if roots is None:
        found = [0]
        while found[-1] < len(end):
            found.append(int(end[found[-1]]))
        roots = np.array(found)
    line, rank = np.ones(len(roots) - 1, np.int64), np.zeros(len(roots) - 1, np.int32)
    return Trees(labels, words, label, word, end, np.zeros(len(end), np.bool_), roots, line, rank)


def joined(batches: list[Trees]) -> Trees:
    """The trees' nodes end to end, with their labels sorted."""
    labels = {name: at for at, name in enumerate(sorted({name for trees in batches for name in trees.labels}))}
    words, ids = Strings.united([trees.words for trees in batches])
    first_node = starts_of([len(trees.end) for trees in batches]).astype(np.int32)
    label = [np.array([labels[name] for name in trees.labels], np.int32)[trees.label] for trees in batches]
    word = [looked_up(ids[at], trees.word) for at, trees in enumerate(batches)]
    end = [trees.end + first_node[at] for at, trees in enumerate(batches)]
    return trees_of_nodes(list(labels), words, *map(np.concatenate, (label, word, end)))
