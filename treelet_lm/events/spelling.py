"""A Kneser-Ney model of how unknown words are spelled, over the bytes of their UTF-8."""

import numpy as np

from treelet_lm.estimation.kneser_ney import Table
from treelet_lm.language.word_classes import CLASS_NAMES, classes_of
from treelet_lm.support.arrays import Array
from treelet_lm.support.strings import Strings

_BYTES = 256  # the newline that follows each word is its stop
_BEFORE_WORD = _BYTES + 1
_COLUMNS = np.arange(6)
_SIZES = [_BEFORE_WORD + 1, _BEFORE_WORD + 1, len(CLASS_NAMES) + 1, _BEFORE_WORD + 1, _BEFORE_WORD + 1, _BYTES + 1]


def _events(words: Strings) -> Array:
    """For each byte: the two before it, the word's class, two more bytes, and the byte itself."""
    lengths = np.diff(words.starts)
    outcome = words.data.astype(np.uint32) + 1
    place = np.arange(len(outcome)) - np.repeat(words.starts[:-1], lengths)
    before = [np.where(place >= back, np.roll(outcome, back), _BEFORE_WORD) for back in (1, 2, 3, 4)]
    return np.array([*before[:2], np.repeat(classes_of(words) + 1, lengths), *before[2:], outcome], np.uint32)


def learn_spelling(words: Strings) -> Table:
    return Table.estimate(_events(words), _COLUMNS, _SIZES)


def spelling_costs(table: Table, words: Strings) -> Array:
    """The natural log probability of each word's spelling, given its class."""
    per_byte = np.log(table.probabilities(_events(words), _COLUMNS, _BYTES), dtype=np.float64)
    return np.add.reduceat(per_byte, words.starts[:-1])
