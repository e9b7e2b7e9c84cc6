"""Writing trees as bracketed lines, or as NLTK's objects."""

from typing import TYPE_CHECKING

import numpy as np

from treelet_lm.corpus.cleaning import escaped
from treelet_lm.support.arrays import starts_of
from treelet_lm.support.strings import Strings
from treelet_lm.trees import PHRASE, Trees

if TYPE_CHECKING:
    import nltk


def format_trees(trees: Trees) -> list[str]:
    """Each tree as one line, without its newline."""
    return bracketed_lines(trees).decode().split("\n")[:-1]


def bracketed_lines(trees: Trees) -> bytes:
    """All the trees as UTF-8, each on a line. Brackets and spaces in a word are escaped, so it reads back."""
    is_leaf, closing = trees.word != PHRASE, np.bincount(trees.end, minlength=len(trees.end) + 1)[1:]
    labels = Strings.of(f"({escaped(label)}" for label in trees.labels)
    words = trees.words.take(trees.word[is_leaf]).rewritten(escaped)
    brackets = Strings.of(")" * count for count in range(closing.max(initial=0) + 1))
    # A node is written as its label, its word, and the brackets that close after it.
    pieces = np.column_stack([trees.label, labels.size + np.cumsum(is_leaf) - 1, labels.size + words.size + closing])
    is_written = np.column_stack([np.ones_like(is_leaf), is_leaf, closing > 0])
    starts = starts_of(1 + is_leaf + (closing > 0))[trees.roots]
    lines = Strings.joined([labels, words, brackets]).spaced(pieces[is_written], starts)
    return lines.data.tobytes().replace(b" )", b")")


def to_nltk(trees: Trees) -> list["nltk.Tree"]:
    from nltk import Tree

    parents, words = trees.parent.tolist(), trees.words
    nodes = [
        Tree(trees.labels[label], [] if word == PHRASE else [words.at(word)])
        for label, word in zip(trees.label.tolist(), trees.word.tolist(), strict=True)
    ]
    for node, parent in zip(nodes, parents, strict=True):
        if parent >= 0:
            nodes[parent].append(node)
    return [nodes[root] for root in trees.roots[:-1].tolist()]
