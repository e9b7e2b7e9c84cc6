"""A Kneser-Ney model of how unknown words are spelled, over the bytes of their UTF-8."""

import numpy as np

from treelet_lm.estimation.kneser_ney import Table
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.compiled import kernel
from treelet_lm.support.strings import Strings

_BYTES = 256  # the newline that follows each word is its stop
_BEFORE_WORD = _BYTES + 1
_COLUMNS = np.arange(6)
_LONGEST_LEARNED = 1000  # bytes of one word
_BYTES_AT_ONCE = 1 << 12  # so that what is looked up stays in the processor's cache


@kernel
def _events(words: Strings, classes: Array, at: Array) -> Array:
    """For each byte `words.data[at]`: the two before it, the word's class, two more bytes, and the byte itself.

    `at` rises, and the result is uint32 (6, len(at)).
    """
    events, word = np.empty((len(_COLUMNS), len(at)), np.uint32), 0
    for event, byte in enumerate(at):
        while words.starts[word + 1] <= byte:
            word += 1
        events[2, event] = classes[word] + 1
        for back, row in enumerate((5, 0, 1, 3, 4)):
            value = words.data[max(byte - back, 0)] + 1
            events[row, event] = value if byte - back >= words.starts[word] else _BEFORE_WORD
    return events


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
