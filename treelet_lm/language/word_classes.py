"""The classes of unknown words, by shape, script and suffix."""

import functools
import unicodedata

import numpy as np

from treelet_lm.language.language import Words
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, kernel
from treelet_lm.support.strings import Strings

MOST_CLASSES = 255

_SHAPES_WITH_SUFFIXES = ("lower", "lower-hyphen", "Capital", "Capital-hyphen")
_OTHER_SHAPES = ("UPPER", "digits", "digits-signs", "digits-letters", "signs")
_ALL_UPPER, _DIGITS, _DIGITS_SIGNS, _DIGITS_LETTERS, _SIGNS = range(len(_OTHER_SHAPES))
# The kinds of character. From _SCRIPT on there is one for each of a language's scripts.
_SIGN, _HYPHEN, _DIGIT, _UPPER, _LOWER, _SCRIPT = range(6)


def class_names(language: Words) -> list[str]:
    shapes = (*_SHAPES_WITH_SUFFIXES, *language.scripts)
    return [*(f"{shape} -{suffix}" for shape in shapes for suffix in (*language.suffixes, "")), *_OTHER_SHAPES]


def classes_of(words: Strings, language: Words) -> Array:
    """int32 per word: an index into `class_names`."""
    kinds = _KIND_OF_BYTE.take(words.data)
    if not language.ascii_shapes and len(wide := np.flatnonzero(words.data >= 0x80)):
        encoded = words.data[wide]
        points, which = np.unique(
            np.frombuffer(encoded.tobytes().decode().encode("utf-32-le"), "<u4"), return_inverse=True
        )
        kind_of_point = np.array([_kind(chr(point), language.scripts) for point in points.tolist()], np.uint8)
        kinds[wide] = kind_of_point[which[np.cumsum(encoded >= 0xC0) - 1]]  # each byte takes its character's kind
    shapes = len(_SHAPES_WITH_SUFFIXES) + len(language.scripts)
    return _classes(words, kinds, Strings.of([*language.suffixes, ""]), shapes)


@functools.cache
def script_of(character: str) -> str:
    """The first word of its Unicode name, such as `LATIN`, `CJK` or `KATAKANA`."""
    return unicodedata.name(character, "").removeprefix("HALFWIDTH ").replace("-", " ").partition(" ")[0]


def _kind(character: str, scripts: tuple[str, ...]) -> int:
    if character.isdigit():
        return _DIGIT
    if unicodedata.category(character)[0] not in "LM":
        return _HYPHEN if character == "-" else _SIGN
    if scripts and (script := script_of(character)) in scripts:
        return _SCRIPT + scripts.index(script)
    return _UPPER if character.isupper() else _LOWER


_KIND_OF_BYTE = np.array([_kind(chr(byte), ()) if byte < 0x80 else _LOWER for byte in range(256)], np.uint8)


@inline
def _suffix_of(word: Array, suffixes: Strings) -> int:
    """The first suffix that leaves two bytes or more of the word; else the last, which is empty."""
    for suffix in range(len(suffixes.starts) - 2):
        ending = suffixes.data[suffixes.starts[suffix] : suffixes.starts[suffix + 1] - 1]
        matched = 0
        while matched < len(ending) < len(word) - 1 and word[-1 - matched] == ending[-1 - matched]:
            matched += 1
        if matched == len(ending):
            return suffix
    return len(suffixes.starts) - 2


@kernel
def _classes(words: Strings, kinds: Array, suffixes: Strings, shapes: int) -> Array:
    """`kinds` is uint8 per byte of `words`. Classes go by shape and then by suffix, and the other shapes come last."""
    classes, endings = np.empty(len(words.starts) - 1, np.int32), len(suffixes.starts) - 1
    for index in range(len(classes)):
        begin, end = words.starts[index], words.starts[index + 1] - 1
        upper = lower = digits = hyphens = 0
        for kind in kinds[begin:end]:
            upper += kind == _UPPER
            lower += kind >= _LOWER
            digits += kind == _DIGIT
            hyphens += kind == _HYPHEN
        if digits:
            other = _DIGITS_LETTERS if upper + lower else _DIGITS if digits == end - begin else _DIGITS_SIGNS
            classes[index] = shapes * endings + other
        elif not lower:
            classes[index] = shapes * endings + (_ALL_UPPER if upper else _SIGNS)
        else:
            first = np.int64(kinds[begin])
            shape = 4 + first - _SCRIPT if first >= _SCRIPT else 2 * (first == _UPPER) + (hyphens > 0)
            classes[index] = shape * endings + _suffix_of(words.data[begin:end], suffixes)
    return classes
