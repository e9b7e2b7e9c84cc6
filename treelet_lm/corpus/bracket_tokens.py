"""The tokens of bracketed trees, for compiled code.

`data` is uint8. Every passage in it stands between two newlines, which end each loop here.
"""

import numpy as np

from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, internal

TEXT, BLANK, NEWLINE, OPEN, CLOSE = range(5)
_KINDS = np.zeros(256, np.uint8)
_KINDS[list(b" \t\r\f\v")], _KINDS[list(b"\n()")] = BLANK, (NEWLINE, OPEN, CLOSE)

ROOT_LABELS = ("", "ROOT", "TOP", "S1", "VROOT")
_ROOT_KEYS = tuple(int.from_bytes(label.encode()) for label in ROOT_LABELS)
_INFINITY, _NAN = int.from_bytes(b"inf"), int.from_bytes(b"nan")
_LOWER_CASE = 0x202020


@inline
def kind_at(data: Array, at: int) -> int:
    return _KINDS[data[np.uint64(at)]]


@inline
def skip_space(data: Array, at: int, stop: int) -> int:
    while BLANK <= kind_at(data, at) <= NEWLINE and at < stop:
        at += 1
    return at


@inline
def skip_kind(data: Array, at: int, kind: int) -> int:
    while kind_at(data, at) == kind:
        at += 1
    return at


@inline
def line_end(data: Array, at: int) -> int:
    while kind_at(data, at) != NEWLINE:
        at += 1
    return at


@inline
def label_end(data: Array, begin: int) -> int:
    """The German tag `$(` keeps its bracket."""
    end = skip_kind(data, begin, TEXT)
    return end + (
        data[np.uint64(end - 1)] == ord("$") and kind_at(data, end) == OPEN and kind_at(data, end + 1) == BLANK
    )


@internal
def markup_end(data: Array, at: int) -> int:
    """Where the SGML tag at `at` ends, with any text that stands between it and a further tag on its line.

    It is `at` itself if the tag does not close.
    """
    end = at + 1
    while kind_at(data, end) != NEWLINE and data[end] != ord(">") and data[end] != ord("<"):
        end += 1
    if data[end] != ord(">"):
        return at
    after = skip_kind(data, end + 1, BLANK)
    if kind_at(data, after) != OPEN:
        while kind_at(data, after) != NEWLINE and data[after] != ord("<"):
            after += 1
    return after if data[after] == ord("<") else end + 1


@inline
def is_flush(data: Array, at: int, indent: int) -> bool:
    """Whether this starts its line, after at most `indent` blanks."""
    while indent > 0 and kind_at(data, at - 1) == BLANK:
        at, indent = at - 1, indent - 1
    return kind_at(data, at - 1) == NEWLINE


@inline
def key_of(data: Array, begin: int, end: int) -> int:
    """Up to seven bytes as one number, to compare short labels by."""
    key = 0
    for at in range(begin, min(end, begin + 7)):
        key = key << 8 | data[np.uint64(at)]
    return key


@internal
def is_root(key: int) -> bool:
    return key in _ROOT_KEYS


@internal
def is_score(data: Array, begin: int, end: int) -> bool:
    """Whether a token is a number, such as `-61.2`, `1e-40` or `-Infinity`."""
    begin += data[begin] == ord("-")
    name = key_of(data, begin, min(end, begin + 3)) | _LOWER_CASE
    if (name == _INFINITY and end - begin == 8) or (end - begin == 3 and name in (_INFINITY, _NAN)):
        return True
    digits = marks = 0
    for at in range(begin, end):
        digits += ord("0") <= data[at] <= ord("9")
        marks += ord("+") <= data[at] <= ord(".") or data[at] | 0x20 == ord("e")
    return digits > 0 and digits + marks == end - begin


@internal
def is_list_header(data: Array, begin: int, end: int) -> bool:
    """Whether the line that starts with this token is Charniak's `count<TAB>id`, not two scores."""
    for at in range(begin, end):
        if not ord("0") <= data[at] <= ord("9"):
            return False
    name = skip_kind(data, end, BLANK)
    rest = skip_kind(data, skip_kind(data, name, TEXT), BLANK)
    return kind_at(data, name) == TEXT and data[name] != ord("-") and kind_at(data, rest) == NEWLINE
