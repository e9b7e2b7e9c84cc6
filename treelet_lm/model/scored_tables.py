"""Scoring one column of users' tables, and writing them back, row for row, with columns of ours added."""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, count
from typing import Any, NamedTuple

from treelet_lm.corpus.sources import Inputs
from treelet_lm.corpus.tables import Column, Table, number_in, read_table
from treelet_lm.errors import InputError, SettingError
from treelet_lm.model import surprisal
from treelet_lm.model.inputs import Reader
from treelet_lm.model.listing import column_names, tsv_cell
from treelet_lm.model.model import Model
from treelet_lm.support.reporting import tracked

_FIRST_ADDED = surprisal.Surprisal._fields.index("surprisal")


class ScoredTable(NamedTuple):
    table: Table  # as it was read, with its `header` and `rows`
    names: list[str]  # of the added columns
    added: Iterable[list[Any]]  # their values for each row, which may be computed as they are asked for

    def lines(self, output_format: str = "tsv") -> Iterator[str]:
        """The table with the added columns, as TSV or JSONL."""
        own, width = self.table.header, len(self.table.rows[0])
        header = _distinct([*(own or [""] * width), *self.names])
        rows = ([*row, *values] for row, values in zip(self.table.rows, self.added, strict=True))
        if output_format == "jsonl":
            return (json_line(header, row) for row in rows)
        return map(tsv_line, chain([[*own, *header[len(own) :]]], rows))


def score_table(
    model: Model, inputs: Inputs, column: Column, *, jobs: int | None = None, **options: Any
) -> ScoredTable:
    """Each cell of the column is scored as a line. The options are `encoding`, `exclude` and the model's settings."""
    reader, settings = Reader.of(inputs, **options)
    method = model.settings.updated(**settings).method
    if method == "given":
        raise SettingError("--column reads text, and --method given needs trees; leave out one of them")
    table = _joined([read_table(source, [column]) for source in reader.sources])
    names = [name for name in column_names(method == "sample") if name not in ("line", "sentence")]
    records = model.score_batch(table.cells(column), jobs=jobs, **settings)
    return ScoredTable(table, names, ([getattr(record, name) for name in names] for record in records))


def surprisal_table(
    model: Model, inputs: Inputs, column: Column, group: Column | None = None, **options: Any
) -> ScoredTable:
    """Each row is a word, and a file's rows that share `group` are one text. A cell of several words sums them.

    The options are `encoding`, `exclude` and those of `Model.surprisal_batch`.
    """
    reader, settings = Reader.of(inputs, **options)
    tables = [read_table(source, [column] if group is None else [column, group]) for source in reader.sources]
    table, texts = _joined(tables), defaultdict(list)
    keys = ((at, key) for at, one in enumerate(tables) for key in _groups(one, group))
    for row, key in enumerate(keys):
        texts[key].append(row)
    cells, names = table.cells(column), surprisal.column_names(settings.get("kenlm") is not None)[_FIRST_ADDED:]
    lines = (" ".join(cells[row] for row in rows) for rows in texts.values())
    added: list[list[Any]] = [[None] * len(names) for _ in cells]
    counted = tracked(texts.values(), "Reading", "rows", len(cells), len)
    for rows, read in zip(counted, model.surprisal_batch(lines, **settings), strict=True):
        for row, words in zip(rows, _by_cell([cells[row] for row in rows], read[:-1]), strict=True):
            added[row] = [_sum([getattr(word, name) for word in words]) for name in names]
    return ScoredTable(table, list(names), added)


def _by_cell(cells: list[str], words: list[surprisal.Surprisal]) -> list[list[surprisal.Surprisal]]:
    """The words of each of these cells, which were read with spaces between them."""
    ends = list(accumulate(len(cell) + 1 for cell in cells))
    by_cell: list[list[surprisal.Surprisal]] = [[] for _ in cells]
    for word in words:
        by_cell[bisect_right(ends, word.start)].append(word)
    return by_cell


def _sum(values: list[Any]) -> Any:
    if not values or None in values:
        return None
    return any(values) if isinstance(values[0], bool) else sum(values)


def _groups(table: Table, group: Column | None) -> list[str]:
    return [""] * len(table.rows) if group is None else table.cells(group)


def _joined(tables: list[Table]) -> Table:
    first = tables[0]
    for table in tables:
        if table.header != first.header or len(table.rows[0]) != len(first.rows[0]):
            raise InputError(f"{table.name}: has other columns than {first.name}; give such tables one at a time")
    return first._replace(
        rows=[row for table in tables for row in table.rows], lines=[line for table in tables for line in table.lines]
    )


def json_line(names: Sequence[str], values: Iterable[Any]) -> str:
    return json.dumps(dict(zip(names, values, strict=True))) + "\n"


def tsv_line(values: Iterable[Any]) -> str:
    """Safe to open in a spreadsheet. None leaves its cell empty."""
    return "\t".join(map(_cell, values)) + "\n"


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return tsv_cell(value) if number_in(value) is None else value
    if isinstance(value, float):
        return f"{value:.6f}"
    return "" if value is None else str(int(value))


def _distinct(names: list[str]) -> list[str]:
    """A column without a name is called by its number. The second `fluency` becomes `fluency_2`."""
    distinct: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = name or f"column_{number}"
        choices = (name if copy == 1 else f"{name}_{copy}" for copy in count(1))
        distinct[next(choice for choice in choices if choice not in distinct)] = None
    return list(distinct)
