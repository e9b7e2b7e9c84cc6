"""Reading minimal pairs: BLiMP's JSON lines, or a table with a good and a bad column."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from treelet_lm.corpus.sources import Inputs, find_sources, read_lines
from treelet_lm.corpus.tables import TITLE_LINES, Table, check_widths, looks_like_header, table_of
from treelet_lm.errors import InputError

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
_JSON_START = re.compile(r'^[ \t\[]*\{\s*"[^"\n]*"\s*:', re.MULTILINE)
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")
_NAME_THE_COLUMNS = "put a header above them that names the columns good and bad"


class Pair(NamedTuple):
    good: str
    bad: str
    group: str = "all"
    category: str = ""  # a set of groups, such as BLiMP's island_effects
    place: str = ""  # for messages


def read_pairs(inputs: Inputs, encoding: str = "utf-8", exclude: Iterable[str] | None = ()) -> list[Pair]:
    """A pair that names no group is in the group of its file."""
    pairs: list[Pair] = []
    for source in find_sources(inputs, exclude, encoding):
        name, lines = source.name, list(read_lines(source))
        is_json = _JSON_START.search("\n".join(lines[:TITLE_LINES]))
        records = list(_json_records(name, "\n".join(lines)) if is_json else _table_records(name, lines))
        if not records:
            raise InputError(f"{name}: holds no pairs")
        for line, record in records:
            good, bad, group, category = (record.get(column, "").strip() for column in _NAMES)
            pairs.append(Pair(good, bad, group or category or name, group and category, f"{name}, line {line}"))
    return pairs


def _columns(header: list[str]) -> dict[str, int] | None:
    """Where each known column is, if a good and a bad one are among them."""
    plain = [re.sub(r"[\W_]|sent(?:ences?)?", "", cell.lower()) for cell in header]
    found = {column: plain.index(name) for column, names in _NAMES.items() for name in names[::-1] if name in plain}
    sides = [_side_named_by(cell) for cell in header]
    found = {side: sides.index(side) for side in _SIDES if sides.count(side) == 1} | found
    return found if "good" in found and "bad" in found and found["good"] != found["bad"] else None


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


def _json_records(name: str, text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Objects one a line, spread over lines, or in an array."""
    decoder, at, line, counted = json.JSONDecoder(), 0, 1, 0
    while (gap := _BETWEEN_OBJECTS.match(text, at)) and gap.end() < len(text):
        line, counted = line + text.count("\n", counted, gap.end()), gap.end()
        try:
            item, at = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is too large").removesuffix(" at")
            raise InputError(f"{name}, line {line}: this is not valid JSON ({cause}); mend or remove it") from None
        yield line, _json_record(item, f"{name}, line {line}")


def _json_record(item: Any, place: str) -> dict[str, str]:
    columns = _columns(list(item)) if isinstance(item, dict) else None
    values = list(item.values()) if columns else []
    if not columns or not all(isinstance(values[columns[side]], str) for side in _SIDES):
        raise InputError(f"{place}: expected an object with the strings sentence_good and sentence_bad")
    record = {column: "" if values[at] is None else str(values[at]) for column, at in columns.items()}
    if re.search("[\ud800-\udfff]", "".join(record.values())):
        raise InputError(f"{place}: a \\u escape stands for half a character; mend or remove it")
    return record


def _table_records(name: str, lines: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    table = table_of(name, lines, _columns)
    columns = _named_columns(table) if table.header else _two_columns(table)
    for line, row in zip(table.lines, table.rows, strict=True):
        yield line, {column: row[at] for column, at in columns.items() if at < len(row)}


def _named_columns(table: Table) -> dict[str, int]:
    columns = _columns(table.header)
    if not columns:
        raise InputError(f"{table.name}: the header's quotes hide its columns; remove them")
    for side in _SIDES:
        table.index_of(table.header[columns[side]])  # refuses a name that stands twice
    check_widths(table, max(columns[side] for side in _SIDES) + 1, len(table.header))
    return columns


def _two_columns(table: Table) -> dict[str, int]:
    """Without a header there are two, and the good one is the first."""
    rows = table.rows
    for at, row in enumerate(rows):
        if len(row) < 2:
            raise InputError(
                f"{table.place(at)}: expected a good and a bad sentence with a tab between them, or BLiMP's JSON lines"
            )
        if any(row[2:]):
            raise InputError(f"{table.place(at)}: has {len(row)} columns; {_NAME_THE_COLUMNS}")
    if len(rows) > 1:
        for column in (0, 1):
            if not any(" " in row[column] for row in rows) and all(row[column].isascii() for row in rows):
                raise InputError(
                    f"{table.name}: column {column + 1} holds no sentences; if it does, {_NAME_THE_COLUMNS}"
                )
        if all(re.fullmatch(r"\w+(?: \w)?", cell) for cell in rows[0][:2]) or looks_like_header(rows[0], rows[1:]):
            raise InputError(
                f"{table.place(0)}: this looks like a header, but it does not say which column is the good one; "
                f"rename the columns good and bad or, if these are sentences, {_NAME_THE_COLUMNS}"
            )
    return {"good": 0, "bad": 1}
