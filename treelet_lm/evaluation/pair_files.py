"""Reading minimal pairs: a table or JSON with a good and a bad column, or sentences that are marked true and false."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from treelet_lm.corpus.sources import Inputs, find_sources
from treelet_lm.corpus.tables import Column, Table, check_widths, looks_like_header, read_table, table_of
from treelet_lm.errors import InputError, SettingError

# What each column may be called, in lower case and without the word "sentence". Earlier names come first.
_NAMES = {
    "good": ("good", "grammatical", "acceptable", "correct", "wellformed", "corrected", "right"),
    "bad": ("bad", "ungrammatical", "unacceptable", "incorrect", "wrong", "illformed", "erroneous"),
    "group": ("uid", "group", "paradigm", "phenomenon", "condition"),
    "category": ("linguisticsterm", "category"),
}
_SIDES = ("good", "bad")
_NEGATIONS = {"not", "non"}
_VERBS = {"am", "is", "are", "was", "were"}  # `It is good` is a sentence
_WORDS_IN_A_HEADER = 3
_SENTENCE = re.compile(r"sen(?:t(?:ences?)?)?")
_NAME_THE_COLUMNS = "give the columns with --good and --bad, by their names or numbers"


class Pair(NamedTuple):
    good: str
    bad: str
    group: str = "all"
    category: str = ""  # a set of groups, such as BLiMP's island_effects
    place: str = ""  # for messages


def read_pairs(
    inputs: Inputs,
    encoding: str = "utf-8",
    exclude: Iterable[str] | None = (),
    good: Column | None = None,
    bad: Column | None = None,
) -> list[Pair]:
    """A pair that names no group is in the group of its file."""
    if (good is None) != (bad is None):
        raise SettingError("--good and --bad go together; give both")
    pairs: list[Pair] = []
    for source in find_sources(inputs, exclude, encoding):
        if good is not None and bad is not None:
            table = read_table(source, [good, bad])
            columns = _known_columns(table.header) | {"good": table.index_of(good), "bad": table.index_of(bad)}
            if columns["good"] == columns["bad"]:
                raise SettingError("--good and --bad name the same column")
        elif (table := table_of(source, _columns)).header:
            columns = _named_columns(table)
        else:
            table, columns = _two_columns(table), {"good": 0, "bad": 1}
        if not table.rows:
            raise InputError(f"{source.name}: holds no pairs")
        pairs += _pairs_in(table, columns)
    return pairs


def _pairs_in(table: Table, columns: dict[str, int]) -> Iterator[Pair]:
    for at, row in enumerate(table.rows):
        if table.objects and not all(isinstance(table.objects[at].get(table.header[columns[s]]), str) for s in _SIDES):
            raise InputError(f"{table.place(at)}: expected an object with a string for each of the two sentences")
        cells = {name: row[column] for name, column in columns.items() if column < len(row)}
        good, bad, group, category = (cells.get(name, "") for name in _NAMES)
        yield Pair(good, bad, group or category or table.name, group and category, table.place(at))


def _columns(header: list[str]) -> dict[str, int] | None:
    """Where each known column is, if a good and a bad one are among them."""
    found = _known_columns(header)
    return found if "good" in found and "bad" in found and found["good"] != found["bad"] else None


def _known_columns(header: list[str]) -> dict[str, int]:
    letters = [re.sub(r"[\W_]", "", cell.lower()) for cell in header]
    plain = [_SENTENCE.sub("", cell) for cell in letters]
    found = {column: plain.index(name) for column, names in _NAMES.items() for name in names[::-1] if name in plain}
    for side, other in (_SIDES, _SIDES[::-1]):
        # Beside `wrong_sen`, a plain `sen` is the other side.
        if side in found and (bare := letters[found[side]].replace(plain[found[side]], "")) and bare in letters:
            found.setdefault(other, letters.index(bare))
    sides = [_side_named_by(cell) for cell in header]
    return {side: sides.index(side) for side in _SIDES if sides.count(side) == 1} | found


def _side_named_by(cell: str) -> str | None:
    """For a header in a few words, such as `Correct version`, `ill-formed` or `Not acceptable`."""
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).lower())
    if len(words) > _WORDS_IN_A_HEADER or cell.endswith((".", "?", "!")) or _VERBS.intersection(words):
        return None
    terms = {*words, *map("".join, pairwise(words))}
    named = [side for side in _SIDES if terms.intersection(_NAMES[side])]
    if len(named) != 1:
        return None
    return _SIDES[_SIDES.index(named[0]) - bool(_NEGATIONS.intersection(words))]


def _named_columns(table: Table) -> dict[str, int]:
    columns = _columns(table.header)
    if not columns:
        raise InputError(f"{table.name}: no name says which sentence is the good one; {_NAME_THE_COLUMNS}")
    for side in _SIDES:
        table.index_of(table.header[columns[side]])  # refuses a name that stands twice
    check_widths(table, max(columns[side] for side in _SIDES) + 1, len(table.header))
    return columns


def _two_columns(table: Table) -> Table:
    """Without a header there are two: the good sentence and the bad, or a mark and its sentence."""
    rows = table.rows
    for at, row in enumerate(rows):
        if len(row) < 2:
            raise InputError(
                f"{table.place(at)}: expected a good and a bad sentence with a tab between them, or BLiMP's JSON lines"
            )
        if any(row[2:]):
            raise InputError(f"{table.place(at)}: has {len(row)} columns; {_NAME_THE_COLUMNS}")
    if len(rows) > 1 and all(row[0].lower() in ("true", "false") for row in rows[1:]):
        return _paired_by_marks(table)
    if len(rows) > 1:
        for column in (0, 1):
            if not any(" " in row[column] for row in rows) and all(row[column].isascii() for row in rows):
                raise InputError(
                    f"{table.name}: column {column + 1} holds no sentences; if it does, {_NAME_THE_COLUMNS}"
                )
        if all(re.fullmatch(r"\w+(?: \w)?", cell) for cell in rows[0][:2]) or looks_like_header(rows[0], rows[1:]):
            raise InputError(
                f"{table.place(0)}: this looks like a header, but it does not say which column is the good one; "
                f"{_NAME_THE_COLUMNS}"
            )
    return table


def _paired_by_marks(table: Table) -> Table:
    """As in CLAMS: a sentence that is marked True, and after it one or more that are marked False."""
    marks = [row[0].lower() for row in table.rows]
    rows, lines, good = [], [], None
    for at, (mark, following) in enumerate(pairwise([*marks, ""])):
        if mark == "true" and following == "false":
            good = table.rows[at][1]
        elif mark == "false" and good is not None:
            rows.append([good, table.rows[at][1]])
            lines.append(table.lines[at])
        elif mark in ("true", "false"):  # else a header
            raise InputError(f"{table.place(at)}: has no partner; put each False sentence after its True one")
    return table._replace(rows=rows, lines=lines)
