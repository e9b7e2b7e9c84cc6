"""Reading whole tables: JSON, Parquet, or any usual separator, quoted or not, under a title, a header or neither."""

import csv
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from treelet_lm.corpus.records import (
    JSONL,
    PARQUET,
    Numbered,
    form_of,
    json_records,
    parquet_records,
    parquet_types,
    place_of,
)
from treelet_lm.corpus.sources import Column, Source, read_lines
from treelet_lm.errors import InputError
from treelet_lm.support.progress import log

FINAL_STOP = re.compile(r"[.?!。]\W*$")

_TITLE_LINES = 10  # how far down a header may stand
_FORMULA = re.compile(r"'*[-+=@]")  # with any apostrophes before it, so that such text reads back too
_DELIMITERS = "\t,;|"
_NUMBER = re.compile(r"[-+\u2212]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
_NAME = re.compile(r"[^\W\d][\w.-]*(?: [\w-]+){0,3}(?<!\.)")
_NAME_OF_TEXT = re.compile(r"(?<![a-z])(?:sentence|text|segment|word|token|version)s?(?![a-z])", re.IGNORECASE)
_ROWS_JUDGED = 200


class Table(NamedTuple):
    """The rows that are not blank, with the spaces around each cell taken off."""

    name: str  # for messages
    header: list[str]  # empty if there is none
    rows: list[list[str]]
    lines: list[int]  # where each row starts
    form: str = "\t"  # its separator, JSONL or PARQUET
    objects: Sequence[dict[str, Any]] = ()  # of those two: each row as it came
    types: Mapping[str, Any] = {}  # of Parquet: each column's

    @property
    def width(self) -> int:
        return len(self.header) or max(map(len, self.rows[:1]), default=0)

    def name_of(self, at: int) -> str:
        """What a user can call the column with this index."""
        return (self.header and self.header[at]) or str(at + 1)

    def taken(self, rows: list[int]) -> "Table":
        return self._replace(
            rows=[self.rows[row] for row in rows],
            lines=[self.lines[row] for row in rows],
            objects=self.objects and [self.objects[row] for row in rows],
        )

    def without(self, column: Column) -> "Table":
        at = self.index_of(column)
        header, *rows = (row[:at] + row[at + 1 :] for row in (self.header, *self.rows))
        objects = [{key: one[key] for key in one if key != self.header[at]} for one in self.objects]
        types = {key: kind for key, kind in self.types.items() if key in header}
        return self._replace(header=header, rows=rows, objects=objects, types=types)

    def place(self, row: int) -> str:
        return place_of(self.name, self.form, self.lines[row])

    def cells(self, column: Column) -> list[str]:
        """A column that `read_table` was asked for."""
        at = self.index_of(column)
        return [row[at] for row in self.rows]

    def index_of(self, column: Column) -> int:
        width = self.width
        if _is_position(column):
            if not 1 <= int(column) <= width:
                raise InputError(f"{self.name}: has no column {column}; its columns are numbered from 1 to {width}")
            return int(column) - 1
        found = [at for at, cell in enumerate(self.header) if cell == column]
        found = found or [at for at, cell in enumerate(self.header) if _plain(cell) == _plain(column)]
        if len(found) > 1:
            raise InputError(f"{self.name}: two columns are named {column}; rename one, or give its number")
        if not found:
            top = ", ".join(cell[:30] for cell in (self.header or self.rows[0])[:20])
            raise InputError(
                f"{self.name}: has no column named {column!r}; its first row is: {top}. "
                "Give a name from the header, or the column's number from 1"
            )
        return found[0]


def read_table(source: Source, columns: Sequence[Column]) -> Table:
    """A table that has these columns, and whose rows are all as wide. Short rows are filled with empty cells."""
    names = {_plain(column) for column in columns if not _is_position(column)}
    table = table_of(source, lambda cells: bool(names) and names <= set(map(_plain, cells)))
    if not table.header:
        table = _with_guessed_header(table)
    if not table.rows:
        raise InputError(f"{source.name}: holds no rows")
    width = len(table.header) or Counter(map(len, table.rows)).most_common(1)[0][0]
    check_widths(table, 0, width)
    table = table._replace(rows=[(row + [""] * width)[:width] for row in table.rows])
    for column in columns:
        table.index_of(column)
    return table


def table_of(source: Source, is_header: Callable[[list[str]], object]) -> Table:
    """The header is the first line that `is_header` accepts, when cut at some separator. There may be none."""
    name, form = source.name, form_of(source)
    if form == PARQUET:
        return table_of_records(name, parquet_records(source))._replace(form=form, types=parquet_types(source))
    if form == JSONL:
        return table_of_records(name, map(partial(_whole, name), json_records(source)))
    lines = list(read_lines(source))
    if lines and "\r" in lines[0]:  # a Mac's spreadsheet ends rows with CR, and lines within a cell with LF
        lines = "\r".join(lines).split("\r")
    table = _delimited(name, lines, is_header)
    is_one_column = max(map(len, [table.header, *table.rows])) == 1
    return table._replace(form=",") if is_one_column and source.suffix == ".csv" else table


def _delimited(name: str, lines: list[str], is_header: Callable[[list[str]], object]) -> Table:
    for at, line in enumerate(lines[:_TITLE_LINES]):
        for delimiter in _DELIMITERS:
            with suppress(csv.Error):
                if is_header([cell.strip() for cell in next(_reader([line], delimiter, strict=False))]):
                    return _under_header(_parsed(name, lines, at, delimiter), sum(map(_is_filled, lines[:at])))
    filled = [line for line in lines if _is_filled(line)]
    holding = {mark: sum(mark in line for line in filled) for mark in _DELIMITERS}
    delimiter = max(_DELIMITERS, key=lambda mark: (holding[mark], mark != ","))
    return _parsed(name, lines, 0, delimiter if 2 * holding[delimiter] > len(filled) else "\t")


def table_of_records(name: str, records: Iterable[Numbered]) -> Table:
    """A column for each key. A value that is no string stands as JSON, and null as an empty cell."""

    def cell(value: Any) -> str:
        if value is None or value != value:  # pandas writes NaN for a missing value
            return ""
        return json.dumps(value, default=as_text) if isinstance(value, int | list | dict) else as_text(value).strip()

    numbered = list(records)
    lines, objects = [line for line, _ in numbered], [one for _, one in numbered]
    header = list({key: None for one in objects for key in one})
    return Table(name, header, [[cell(one.get(key)) for key in header] for one in objects], lines, JSONL, objects)


def as_text(value: Any) -> str:
    """For what Parquet may hold and JSON cannot, such as a date. Some writers store their strings as bytes."""
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _whole(name: str, record: Numbered) -> Numbered:
    try:
        json.dumps(record, ensure_ascii=False).encode()
    except UnicodeError:
        raise InputError(f"{name}, line {record[0]}: a \\u escape stands for half a character; mend it") from None
    return record


def check_widths(table: Table, least: int, most: int) -> None:
    """A separator that a sentence holds unquoted would shift the cells after it."""
    for at, row in enumerate(table.rows):
        if len(row) < least or any(row[most:]):
            raise InputError(
                f"{table.place(at)}: has {len(row)} columns, but {'the header has' if table.header else 'most have'} "
                f"{most}; give every cell, in quotes if it holds the separator"
            )


def number_in(cell: str) -> float | None:
    """With a decimal point or a decimal comma."""
    return float(cell.replace(",", ".").replace("\u2212", "-")) if _NUMBER.fullmatch(cell) else None


def guarded(text: str) -> str:
    """With an apostrophe before it, if a spreadsheet would run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) and number_in(text) is None else text


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def looks_like_header(first: list[str], below: list[list[str]]) -> bool:
    """Whether a row names its columns: it has no number, and a name stands above numbers or above sentences."""
    if not below or any(number_in(cell) is not None for cell in first):
        return False
    for at, cell in enumerate(first):
        cells = [row[at] for row in below[:_ROWS_JUDGED] if row[at : at + 1] and row[at]]
        if cell and 2 * sum(number_in(one) is not None for one in cells) > len(cells):
            return True
        is_above_sentences = 4 * sum(bool(FINAL_STOP.search(one)) for one in cells) > 3 * len(cells)
        if _NAME.fullmatch(cell) and (is_above_sentences or (cell.count(" ") < 2 and _NAME_OF_TEXT.search(cell))):
            return True
    return False


def _with_guessed_header(table: Table) -> Table:
    """For columns that are given by number. A title is a row of one cell, above wider ones."""
    top = next((at for at, row in enumerate(table.rows[:_TITLE_LINES]) if sum(map(bool, row)) > 1), 0)
    if not table.rows or not looks_like_header(table.rows[top], table.rows[top + 1 :]):
        return table
    log.info("%s: taking this row for the header.", table.place(top))
    return _under_header(table._replace(rows=table.rows[top:], lines=table.lines[top:]), top)


def _under_header(table: Table, titles: int) -> Table:
    """The first row becomes the header. Files that were joined repeat it, but a single word may be meant."""
    if titles:
        log.info("%s: this is the header, so the lines above it are left out: %d.", table.place(0), titles)
    header = table.rows[0]
    kept = [at for at, row in enumerate(table.rows) if at and (row != header or len(header) == 1)]
    return table.taken(kept)._replace(header=header)


def _parsed(name: str, lines: list[str], first: int, delimiter: str) -> Table:
    """The rows from the line with index `first` on."""
    rows = _unquoted(name, lines, first, delimiter)
    rows = rows or {line: text.split("\t") for line, text in enumerate(lines[first:], first + 1)}
    filled = {line: cells for line, row in rows.items() if any(cells := [unguarded(cell.strip()) for cell in row])}
    return Table(name, [], list(filled.values()), list(filled), delimiter)


def _unquoted(name: str, lines: list[str], first: int, delimiter: str) -> dict[int, list[str]]:
    """The rows by their lines. There are none for TSV whose quotes belong to its text, as scripts write it."""
    reader = _reader(lines[first:], delimiter, strict=True)
    rows: dict[int, list[str]] = {}
    spanning: dict[int, bool] = {}  # by line, for a row that spans several: whether each of them could be a row
    line = first + 1
    try:
        for row in reader:
            rows[line], own = row, lines[line - 1 : first + reader.line_num]
            if len(own) > 1:
                spanning[line] = all(text.count(delimiter) + 1 >= len(row) for text in own if _is_filled(text))
            line += len(own)
    except csv.Error as error:
        if delimiter == "\t":
            return {}
        raise InputError(
            f"{name}, line {line}: this is not valid CSV ({error}); "
            'put quotes around a cell that holds one, and write each inside as ""'
        ) from None
    # A writer that escapes a quote, or quotes the whole first row, quotes every cell that needs it.
    top = "".join(lines[first : first + 1]).split(delimiter)
    if any('""' in text for text in lines) or all(re.fullmatch('"[^"]*"', cell) for cell in top):
        return rows
    cells = [cell for row in rows.values() for cell in row]
    if delimiter == "\t" and any('"' in cell or "\t" in cell for cell in cells):
        return {}
    if spanning and all(spanning.values()):
        if delimiter == "\t" and not any(" " in cell for line in spanning for cell in rows[line]):
            return {}  # a column of words
        raise InputError(
            f"{name}, line {min(spanning)}: a quote opens here and closes on a later line, so these may be one row or "
            'several. If the quotes belong to the text, write "a as """a"; if not, put the header\'s names in quotes'
        )
    return rows


def _reader(lines: list[str], delimiter: str, strict: bool) -> Any:
    return csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _is_filled(line: str) -> bool:
    return bool(line.strip(f'{_DELIMITERS} "'))


def _is_position(column: Column) -> bool:
    return isinstance(column, int) or re.fullmatch("[0-9]{1,9}", column) is not None


def _plain(name: Column) -> str:
    return re.sub(r"[\s_]+", " ", str(name)).strip().casefold()
