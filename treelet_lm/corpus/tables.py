"""Reading TSV and CSV as people save them: any usual separator, quoted or not, under a title, a header or neither."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from treelet_lm.corpus.sources import Source, read_lines
from treelet_lm.errors import InputError
from treelet_lm.support.reporting import log

Column = str | int  # its header, or its number from 1

TITLE_LINES = 10  # how far down a header may stand

_DELIMITERS = "\t,;|"
_NUMBER = re.compile(r"[-+\u2212]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
_NAME = re.compile(r"[^\W\d][\w.-]*(?: [\w-]+){0,3}(?<!\.)")
_NAME_OF_TEXT = re.compile(r"(?<![a-z])(?:sentence|text|segment|word|token|version)s?(?![a-z])", re.IGNORECASE)
_FINAL_STOP = re.compile(r"[.?!。]\W*$")
_ROWS_JUDGED = 200


class Table(NamedTuple):
    """The rows that are not blank, with the spaces around each cell taken off."""

    name: str  # for messages
    header: list[str]  # empty if there is none
    rows: list[list[str]]
    lines: list[int]  # where each row starts

    def place(self, row: int) -> str:
        return f"{self.name}, line {self.lines[row]}"

    def cells(self, column: Column) -> list[str]:
        """A column that `read_table` was asked for."""
        at = self.index_of(column)
        return [row[at] for row in self.rows]

    def index_of(self, column: Column) -> int:
        width = len(self.header or self.rows[0])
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
    lines = list(read_lines(source))
    table = table_of(source.name, lines, lambda cells: bool(names) and names <= set(map(_plain, cells)))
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


def table_of(name: str, lines: list[str], is_header: Callable[[list[str]], object]) -> Table:
    """The header is the first line that `is_header` accepts, when cut at some separator. There may be none."""
    for at, line in enumerate(lines[:TITLE_LINES]):
        for delimiter in _DELIMITERS:
            with suppress(csv.Error):
                if is_header([cell.strip() for cell in next(_reader([line], delimiter, strict=False))]):
                    return _under_header(_parsed(name, lines, at, delimiter), sum(map(_is_filled, lines[:at])))
    filled = [line for line in lines if _is_filled(line)]
    holding = {mark: sum(mark in line for line in filled) for mark in _DELIMITERS}
    delimiter = max(_DELIMITERS, key=lambda mark: (holding[mark], mark != ","))
    return _parsed(name, lines, 0, delimiter if 2 * holding[delimiter] > len(filled) else "\t")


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


def looks_like_header(first: list[str], below: list[list[str]]) -> bool:
    """Whether a row names its columns: it has no number, and a name stands above numbers or above sentences."""
    if not below or any(number_in(cell) is not None for cell in first):
        return False
    for at, cell in enumerate(first):
        cells = [row[at] for row in below[:_ROWS_JUDGED] if row[at : at + 1] and row[at]]
        if cell and 2 * sum(number_in(one) is not None for one in cells) > len(cells):
            return True
        is_above_sentences = 4 * sum(bool(_FINAL_STOP.search(one)) for one in cells) > 3 * len(cells)
        if _NAME.fullmatch(cell) and (is_above_sentences or (cell.count(" ") < 2 and _NAME_OF_TEXT.search(cell))):
            return True
    return False


def _with_guessed_header(table: Table) -> Table:
    """For columns that are given by number. A title is a row of one cell, above wider ones."""
    top = next((at for at, row in enumerate(table.rows[:TITLE_LINES]) if sum(map(bool, row)) > 1), 0)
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
    return Table(table.name, header, [table.rows[at] for at in kept], [table.lines[at] for at in kept])


def _parsed(name: str, lines: list[str], first: int, delimiter: str) -> Table:
    """The rows from the line with index `first` on."""
    reader = _reader(lines[first:], delimiter, strict=True)
    rows, line = [], first + 1
    try:
        for row in reader:
            if delimiter == "\t" and any("\t" in cell or ("\n" in cell and " " not in cell) for cell in row):
                raise csv.Error  # an opening quote has swallowed the cells up to a closing one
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
    filled = [(line, cells) for line, row in rows if any(cells := [cell.strip() for cell in row])]
    return Table(name, [], [cells for _, cells in filled], [line for line, _ in filled])


def _reader(lines: list[str], delimiter: str, strict: bool) -> Any:
    return csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _is_filled(line: str) -> bool:
    return bool(line.strip(f'{_DELIMITERS} "'))


def _is_position(column: Column) -> bool:
    return isinstance(column, int) or re.fullmatch("[0-9]{1,9}", column) is not None


def _plain(name: Column) -> str:
    return re.sub(r"[\s_]+", " ", str(name)).strip().casefold()
