"""A Kneser-Ney model of how unknown words are spelled, over the bytes of their UTF-8."""

import numpy as np

from treelet_lm.estimation.kneser_ney import Table
from treelet_lm.support.arrays import Array, ranges
from treelet_lm.support.strings import Strings

_BYTES = 256  # the newline that follows each word is its stop
_BEFORE_WORD = _BYTES + 1
_COLUMNS, _CLASS = np.arange(6), 2
_BACK = np.array([[1], [2], [0], [3], [4], [0]])  # how far back each column looks
_LONGEST_LEARNED = 1000  # bytes of one word
_BYTES_AT_ONCE = 1 << 12  # so that what is looked up stays in the processor's cache


def _events(words: Strings, classes: Array, at: Array) -> Array:
    """For each byte `words.data[at]`: the two before it, the word's class, two more bytes, and the byte itself.

    The result is uint32 (6, len(at)).
    """
    word = words.starts.searchsorted(at, "right") - 1
    events = words.data.take(at - _BACK, mode="clip") + np.uint32(1)
    events[at - words.starts[word] < _BACK] = _BEFORE_WORD
    events[_CLASS] = classes[word] + 1
    return events


def learn_spelling(words: Strings, classes: Array, class_count: int) -> Table:
    sizes = [_BEFORE_WORD + 1, _BEFORE_WORD + 1, class_count + 1, _BEFORE_WORD + 1, _BEFORE_WORD + 1, _BYTES + 1]
    at = ranges(words.starts[:-1], np.minimum(np.diff(words.starts), _LONGEST_LEARNED))
    return Table.estimate(_events(words, classes, at), _COLUMNS, sizes)


def spelling_costs(table: Table, words: Strings, classes: Array) -> Array:
    """The natural log probability of each word's spelling, given its class."""
    per_byte = np.empty(len(words.data))
    for begin in range(0, len(per_byte), _BYTES_AT_ONCE):
        at = np.arange(begin, min(begin + _BYTES_AT_ONCE, len(per_byte)))
        per_byte[at] = np.log(table.probabilities(_events(words, classes, at), _COLUMNS, _BYTES), dtype=np.float64)
    return np.add.reduceat(per_byte, words.starts[:-1])
