"""Reading minimal pairs: BLiMP's JSON lines, or a table with a good and a bad column."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from treelet_lm.corpus.sources import Inputs, find_sources, read_lines
from treelet_lm.errors import InputError

# What each column may be called, in lower case and without the word "sentence". Earlier names come first.
_NAMES = {
    "good": ("good", "grammatical", "acceptable", "correct"),
    "bad": ("bad", "ungrammatical", "unacceptable", "incorrect", "wrong"),
    "group": ("uid", "group", "paradigm", "phenomenon", "condition"),
    "category": ("linguisticsterm", "category"),
}
_DELIMITERS = "\t,;|"
_TITLE_LINES = 10  # how far down a header may stand
_JSON_START = re.compile(r'^[ \t\[]*\{\s*"[^"\n]*"\s*:', re.MULTILINE)
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")
_NAME_THE_COLUMNS = "put a header above them that names the columns good and bad"

Rows = list[tuple[int, list[str]]]  # each with the line on which it starts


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
        is_json = _JSON_START.search("\n".join(lines[:_TITLE_LINES]))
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
    return found if "good" in found and "bad" in found else None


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
    if not columns or not all(isinstance(values[columns[side]], str) for side in ("good", "bad")):
        raise InputError(f"{place}: expected an object with the strings sentence_good and sentence_bad")
    record = {column: "" if values[at] is None else str(values[at]) for column, at in columns.items()}
    if re.search("[\ud800-\udfff]", "".join(record.values())):
        raise InputError(f"{place}: a \\u escape stands for half a character; mend or remove it")
    return record


def _table_records(name: str, lines: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    for at, line in enumerate(lines[:_TITLE_LINES]):
        for delimiter in _DELIMITERS:
            if _columns(line.split(delimiter)):
                return _under_header(name, _rows(name, lines, at, delimiter))
    return _without_header(name, lines)


def _under_header(name: str, rows: Rows) -> Iterator[tuple[int, dict[str, str]]]:
    (first, header), *rest = rows
    columns = _columns(header)
    if not columns:
        raise InputError(f"{name}, line {first}: the header's quotes hide its columns; remove them")
    for side in ("good", "bad"):
        if header.count(header[columns[side]]) > 1:
            raise InputError(f"{name}, line {first}: two columns are named {header[columns[side]]}; rename one")
    for line, row in rest:
        if row == header:  # files that were joined
            continue
        if len(row) <= max(columns["good"], columns["bad"]) or any(row[len(header) :]):
            raise InputError(
                f"{name}, line {line}: has {len(row)} columns, but the header has {len(header)}; "
                "give every cell, in quotes if it holds the separator"
            )
        yield line, {column: row[at] for column, at in columns.items() if at < len(row)}


def _without_header(name: str, lines: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Two columns, the good one first."""
    filled = [line for line in lines if line.strip()]
    delimiter = max(_DELIMITERS, key=lambda mark: (sum(mark in line for line in filled), mark != ","))
    rows = _rows(name, lines, 0, delimiter)
    for line, row in rows:
        if len(row) < 2:
            raise InputError(
                f"{name}, line {line}: expected a good and a bad sentence with a tab between them, "
                "or BLiMP's JSON lines"
            )
        if any(row[2:]):
            raise InputError(f"{name}, line {line}: has {len(row)} columns; {_NAME_THE_COLUMNS}")
    for column in (0, 1):
        has_spaces = [" " in row[column] for _, row in rows]
        if len(rows) > 1 and not any(has_spaces):
            raise InputError(f"{name}: column {column + 1} holds no sentences; if it does, {_NAME_THE_COLUMNS}")
    if len(rows) > 1 and all(re.fullmatch(r"\w+(?: \w)?", cell) for cell in rows[0][1][:2]):
        raise InputError(f"{name}, line {rows[0][0]}: this looks like a header; name the columns good and bad")
    return ((line, {"good": row[0], "bad": row[1]}) for line, row in rows)


def _rows(name: str, lines: list[str], first: int, delimiter: str) -> Rows:
    """The rows that are not blank, from the line with index `first` on."""
    reader = csv.reader(
        (f"{line}\n" for line in lines[first:]), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    rows, line = [], first + 1
    try:
        for row in reader:
            if delimiter == "\t" and "\t" in "".join(row):
                raise csv.Error
            rows.append((line, row))
            line = first + reader.line_num + 1
    except csv.Error as error:
        if delimiter != "\t":
            raise InputError(
                f"{name}, line {line}: this is not valid CSV ({error}); "
                'put quotes around a cell that holds one, and write each inside as ""'
            ) from None
        # Only a spreadsheet quotes TSV. Here the quotes belong to the sentences.
        rows = [(line, text.split("\t")) for line, text in enumerate(lines[first:], first + 1)]
    return [(line, cells) for line, row in rows if any(cells := [cell.strip() for cell in row])]
