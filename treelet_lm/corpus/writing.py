"""Writing trees as bracketed lines, or as NLTK's objects."""

from typing import TYPE_CHECKING

import numpy as np

from treelet_lm.corpus.cleaning import escaped
from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import inline, lean
from treelet_lm.support.strings import NEWLINE, Strings
from treelet_lm.trees import PHRASE, Trees

if TYPE_CHECKING:
    import nltk


def format_trees(trees: Trees) -> list[str]:
    """Each tree as one line, without its newline."""
    return bracketed_lines(trees).decode().split("\n")[:-1]


def bracketed_lines(trees: Trees) -> bytes:
    """All the trees as UTF-8, each on a line. Brackets and spaces in a word are escaped, so it reads back."""
    word, words = trees.word, trees.words
    if words.size > len(word):  # a few trees over a whole vocabulary
        preterminal = word != PHRASE
        words = words.take(word[preterminal])
        word = np.where(preterminal, np.cumsum(preterminal) - 1, PHRASE).astype(np.int32)
    labels, words = Strings.of(trees.labels).rewritten(escaped), words.rewritten(escaped)
    size = (np.diff(labels.starts) + 2).take(trees.label).sum()
    size += np.append(np.diff(words.starts), 0).take(word).sum()
    text = np.empty(size, np.uint8)
    closing = np.bincount(trees.end, minlength=len(word) + 1)
    _write(labels, words, trees.label, word, closing, text)
    return text.tobytes()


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


@inline
def put_string(text: Array, at: int, before: int, strings: Strings, index: int) -> int:
    """Write the byte `before` and one string at `text[at]`, and return where they end."""
    text[np.uint64(at)] = before
    for place in range(strings.starts[index], strings.starts[index + 1] - 1):
        at += 1
        text[np.uint64(at)] = strings.data[np.uint64(place)]
    return at + 1


@lean
def _write(labels: Strings, words: Strings, label: Array, word: Array, closing: Array, text: Array) -> None:
    """Fill `text`, uint8, which has the exact size. `closing[node]` counts the nodes that end just before `node`."""
    at = depth = 0
    for node in range(len(label)):
        at = put_string(text, at, ord("("), labels, label[node])
        if word[node] != PHRASE:
            at = put_string(text, at, ord(" "), words, word[node])
        for _ in range(closing[node + 1]):
            text[np.uint64(at)] = ord(")")
            at += 1
        depth += 1 - closing[node + 1]
        text[np.uint64(at)] = ord(" ") if depth else NEWLINE
        at += 1
