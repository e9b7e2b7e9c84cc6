"""The parts of a tree that were never in its text: empty elements, traces, and the editors' notes."""

import re

import numpy as np

from treelet_lm.language.punctuation import is_punctuation
from treelet_lm.language.quotes import APOSTROPHE
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.trees import PHRASE, Trees

_NOTES = ("-NONE-", "-DFL-", "CODE", "META", "METADATA")
_POSSESSIVES = ("POS", "PART")
_IDENTIFIER = "ID"  # only directly under the root
_TRACE = re.compile(r"0|\*(?:-\d+)?|\*.+\*(?:[-=]\w+)*|\{.+\}")
_TRACE_STARTS = np.isin(np.arange(256), list(b"0*{"))
_HOLDS_TRACES = re.compile(r"C|W?(?:NP|PP|ADJP|ADVP|QP)|CONJP|IP|CP")
_HOLDS_SYMBOLS = re.compile(r"CD|NUM|SYM|LS|NFP|PU|PUNC|\W+")


def without_unspoken(trees: Trees) -> tuple[Trees, Array]:
    """The trees that have words, with nothing but those, and a bool per tree given: whether it has any."""
    dropped = np.concatenate([np.flatnonzero(trees.has_category(*_NOTES)), _identifiers(trees), _traces(trees)])
    if not len(dropped):
        return trees, np.ones(len(trees), np.bool_)
    is_word = trees.word != PHRASE
    for phrase in dropped[~is_word[dropped]].tolist():
        is_word[phrase : trees.end[phrase]] = False
    is_word[dropped] = False
    return pruned(trees, is_word)


def without_punctuation(trees: Trees) -> tuple[Trees, Array]:
    """As `without_unspoken`. An apostrophe stays where its tag shows it to be a possessive."""
    words = trees.words.tolist()
    is_word = np.array([*(not is_punctuation(word) for word in words), False])[trees.word]
    if APOSTROPHE in words:
        is_possessive = np.array([label.startswith(_POSSESSIVES) for label in trees.labels])[trees.label]
        is_word |= is_possessive & (trees.word == words.index(APOSTROPHE))
    return pruned(trees, is_word)


def pruned(trees: Trees, is_word: Array) -> tuple[Trees, Array]:
    """Keep the leaves marked in `is_word` and the phrases above them. Also says which trees have any."""
    words_before = starts_of(is_word)
    empty = words_before.take(trees.end) == words_before[:-1]
    has_words = ~empty[trees.roots[:-1]]
    empty[trees.roots[:-1]] = False
    return trees.without(empty).select(has_words), has_words


def _identifiers(trees: Trees) -> Array:
    nodes = np.flatnonzero(trees.has_category(_IDENTIFIER))
    return nodes[trees.parent[trees.parent[nodes]] < 0] if len(nodes) else nodes


def _traces(trees: Trees) -> Array:
    """Leaves like `(NP *pro*)` and `(C 0)`, as the historical corpora write empty elements.

    Those corpora give each tree an `ID`. There any tag may hold a trace, but for those of numbers and symbols.
    """
    words = trees.words
    is_trace = _TRACE_STARTS[words.data[words.starts[:-1]]]
    for word in np.flatnonzero(is_trace).tolist():
        is_trace[word] = bool(_TRACE.fullmatch(words.at(word)))
    nodes = np.flatnonzero(np.isin(trees.word, np.flatnonzero(is_trace).astype(np.int32), kind="sort"))

    def tagged(pattern: re.Pattern[str]) -> Array:
        return np.array([bool(pattern.fullmatch(label)) for label in trees.labels], np.bool_)[trees.label[nodes]]

    identified = np.searchsorted(trees.roots, _identifiers(trees), "right")
    has_identifier = np.isin(np.searchsorted(trees.roots, nodes, "right"), identified)
    return nodes[tagged(_HOLDS_TRACES) | (has_identifier & ~tagged(_HOLDS_SYMBOLS))]
