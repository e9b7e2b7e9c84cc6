"""Records as lines of TSV, written by compiled code."""

import numpy as np

from treelet_lm.model.columns import STATUSES, Columns
from treelet_lm.model.records import Record
from treelet_lm.reports.tables import cell_of
from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import inline, kernel
from treelet_lm.support.strings import NEWLINE, Strings, copy_string

_STATUSES, _INFINITY = Strings.of(STATUSES), Strings.of(["inf"])
_TAB, _DECIMALS = ord("\t"), 6
_LARGEST = 1e12
_MOST_BYTES_BESIDE_SENTENCE = 200


def column_names(with_error: bool) -> tuple[str, ...]:
    return *Record._fields[: Record._fields.index("sentence") + 1], *("standard_error",) * with_error, "fluency"


def tsv_lines(columns: Columns, with_error: bool) -> str:
    cells, cell = columns.texts, np.arange(len(columns.status))
    if len(odd := _not_plain(cells)):
        cell[odd] = cells.size + np.arange(len(odd))
        cells = Strings.joined([cells, Strings.of(map(cell_of, cells.take(odd).tolist()))])
    return str(_rows(columns._replace(texts=cells, tokens=None), cell, with_error).data, "utf-8")


@kernel
def _not_plain(texts: Strings) -> Array:
    """The texts that `cell_of` must see: not printable ASCII, or with a start or an end that may need care."""
    is_odd = np.empty(len(texts.starts) - 1, np.bool_)
    for index in range(len(is_odd)):
        text, unprintable = texts.data[texts.starts[index] : texts.starts[index + 1] - 1], 0
        for at in range(len(text)):
            unprintable += (text[at] < ord(" ")) | (text[at] > ord("~"))
        is_odd[index] = len(text) == 0 or unprintable > 0 or text[0] < ord("A") or text[-1] == ord(" ")
    return np.flatnonzero(is_odd)


@inline
def _put_digits(text: Array, at: int, number: int, least: int, after: int) -> int:
    """At least `least` digits, and then the byte `after`."""
    digits, rest = 1, np.uint64(number)
    while digits < least or (digits < 18 and number >= 10**digits):
        digits += 1
    for place in range(at + digits - 1, at - 1, -1):
        text[np.uint64(place)], rest = ord("0") + rest % np.uint64(10), rest // np.uint64(10)
    text[at + digits] = after
    return at + digits + 1


@inline
def _put_score(text: Array, at: int, score: float) -> int:
    """With a tab after it. NaN leaves the cell empty."""
    if np.isnan(score):
        text[at] = _TAB
        return at + 1
    text[at] = ord("-")
    if abs(score) > _LARGEST:
        return copy_string(text, at + (score < 0), _INFINITY, 0, _TAB)
    whole, fraction = divmod(round(abs(score) * 10**_DECIMALS), 10**_DECIMALS)
    return _put_digits(text, _put_digits(text, at + (score < 0), whole, 1, ord(".")), fraction, _DECIMALS, _TAB)


@kernel
def _rows(columns: Columns, cell: Array, with_error: bool) -> Array:
    """The TSV lines as UTF-8 bytes. Row i shows `columns.texts` at `cell[i]` as its sentence."""
    text, at = np.empty(len(columns.texts.data) + _MOST_BYTES_BESIDE_SENTENCE * len(cell), np.uint8), 0
    for row in range(len(cell)):
        at = copy_string(text, _put_digits(text, at, columns.line + row, 1, _TAB), _STATUSES, columns.status[row], _TAB)
        for count in columns.counts[:2, row]:
            at = _put_digits(text, at, count, 1, _TAB)
        for score in columns.scores[:3, row]:
            at = _put_score(text, at, score)
        at = copy_string(text, at, columns.texts, cell[row], _TAB)
        at = _put_score(text, at, columns.scores[3, row]) if with_error else at
        at = _put_score(text, at, columns.scores[4, row])
        text[at - 1] = NEWLINE
    return text[:at]
