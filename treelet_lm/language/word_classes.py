"""The classes of unknown words, by shape and suffix."""

import numpy as np

from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import inline, kernel
from treelet_lm.support.strings import Strings

_SHAPES_WITH_SUFFIXES = ("lower", "lower-hyphen", "Capital", "Capital-hyphen")
_OTHER_SHAPES = ("UPPER", "digits", "digits-signs", "digits-letters", "signs")
# The first that fits is taken; the empty one fits all.
_SUFFIXES = ("ss", "us", "s", "ed", "ing", "ion", "er", "est", "ly", "ity", "y", "al", "ic", "ive", "an", "")

CLASS_NAMES = [f"{shape} -{suffix}" for shape in _SHAPES_WITH_SUFFIXES for suffix in _SUFFIXES]
CLASS_NAMES += _OTHER_SHAPES

_UPPER, _DIGITS, _DIGITS_SIGNS, _DIGITS_LETTERS, _SIGNS = range(len(CLASS_NAMES) - 5, len(CLASS_NAMES))
_SUFFIX_STRINGS = Strings.of(_SUFFIXES)


def classes_of(words: Strings) -> Array:
    """int32 per word: an index into CLASS_NAMES. Characters outside ASCII count as lower-case letters."""
    return _classes(words, _SUFFIX_STRINGS)


@inline
def _suffix_of(word: Array, suffixes: Strings) -> int:
    for suffix in range(len(suffixes.starts) - 2):
        ending = suffixes.data[suffixes.starts[suffix] : suffixes.starts[suffix + 1] - 1]
        matched = 0
        while matched < len(ending) < len(word) - 1 and word[-1 - matched] == ending[-1 - matched]:
            matched += 1
        if matched == len(ending):
            return suffix
    return len(suffixes.starts) - 2


@kernel
def _classes(words: Strings, suffixes: Strings) -> Array:
    classes = np.empty(len(words.starts) - 1, np.int32)
    for index in range(len(classes)):
        word = words.data[words.starts[index] : words.starts[index + 1] - 1]
        upper = lower = digits = hyphens = 0
        for byte in word:
            upper += 65 <= byte <= 90
            lower += 97 <= byte <= 122 or byte >= 128
            digits += 48 <= byte <= 57
            hyphens += byte == 45
        if digits:
            classes[index] = _DIGITS_LETTERS if upper + lower else _DIGITS if digits == len(word) else _DIGITS_SIGNS
        elif not lower:
            classes[index] = _UPPER if upper else _SIGNS
        else:
            shape = 2 * (65 <= word[0] <= 90) + (hyphens > 0)
            classes[index] = shape * (len(suffixes.starts) - 1) + _suffix_of(word, suffixes)
    return classes
