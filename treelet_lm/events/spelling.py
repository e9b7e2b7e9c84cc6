"""A Kneser-Ney model of how unknown words are spelled, over the bytes of their UTF-8."""

import numpy as np

from treelet_lm.estimation.kneser_ney import Table
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.strings import Strings

_BYTES = 256  # the newline that follows each word is its stop
_BEFORE_WORD = _BYTES + 1
_COLUMNS = np.arange(6)
_LONGEST_LEARNED = 1000  # bytes of one word
_BYTES_AT_ONCE = 1 << 16  # so that memory does not grow with the length of a word


def _events(words: Strings, classes: Array, at: Array) -> Array:
    """For each byte `words.data[at]`: the two before it, the word's class, two more bytes, and the byte itself."""
    word = np.searchsorted(words.starts, at, side="right") - 1
    place = at - words.starts[word]
    outcome, *before = (
        np.where(place >= back, words.data.take(at - back, mode="clip").astype(np.uint32) + 1, _BEFORE_WORD)
        for back in range(5)
    )
    return np.array([*before[:2], classes[word] + 1, *before[2:], outcome], np.uint32)


def learn_spelling(words: Strings, classes: Array, class_count: int) -> Table:
    sizes = [_BEFORE_WORD + 1, _BEFORE_WORD + 1, class_count + 1, _BEFORE_WORD + 1, _BEFORE_WORD + 1, _BYTES + 1]
    lengths = np.minimum(np.diff(words.starts), _LONGEST_LEARNED)
    at = np.arange(lengths.sum()) + np.repeat(words.starts[:-1] - starts_of(lengths)[:-1], lengths)
    return Table.estimate(_events(words, classes, at), _COLUMNS, sizes)


def spelling_costs(table: Table, words: Strings, classes: Array) -> Array:
    """The natural log probability of each word's spelling, given its class."""
    per_byte = np.empty(len(words.data))
    for begin in range(0, len(per_byte), _BYTES_AT_ONCE):
        at = np.arange(begin, min(begin + _BYTES_AT_ONCE, len(per_byte)))
        per_byte[at] = np.log(table.probabilities(_events(words, classes, at), _COLUMNS, _BYTES), dtype=np.float64)
    return np.add.reduceat(per_byte, words.starts[:-1])
