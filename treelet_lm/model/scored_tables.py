"""Scoring one column of users' tables."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from treelet_lm.corpus.sources import Inputs, find_sources
from treelet_lm.corpus.tables import Column, Table, read_table
from treelet_lm.errors import InputError, SettingError
from treelet_lm.model.listing import column_names
from treelet_lm.model.model import Model
from treelet_lm.model.tables import table_lines


class ScoredTable(NamedTuple):
    table: Table  # as it was read, with its `header` and `rows`
    names: list[str]  # of the added columns
    added: Iterable[list[Any]]  # their values for each row, which may be computed as they are asked for

    def lines(self, output_format: str = "tsv") -> Iterator[str]:
        """The table with the added columns, as TSV or JSONL."""
        return table_lines(self.table, self.names, self.added, output_format)


def score_table(
    model: Model,
    inputs: Inputs,
    column: Column,
    *,
    encoding: str = "utf-8",
    exclude: Iterable[str] | None = (),
    jobs: int | None = None,
    **settings: Any,
) -> ScoredTable:
    """Each cell of the column is scored as a line."""
    method = model.settings.updated(**settings).method
    if method == "given":
        raise SettingError("--column reads text, and --method given needs trees; leave out one of them")
    table = _joined(_tables(inputs, [column], encoding, exclude))
    names = [name for name in column_names(method == "sample") if name not in ("line", "sentence")]
    records = model.score_batch(table.cells(column), jobs=jobs, **settings)
    return ScoredTable(table, names, ([getattr(record, name) for name in names] for record in records))


def _tables(inputs: Inputs, columns: list[Column], encoding: str, exclude: Iterable[str] | None) -> list[Table]:
    return [read_table(source, columns) for source in find_sources(inputs, exclude, encoding)]


def _joined(tables: list[Table]) -> Table:
    first = tables[0]
    for table in tables:
        if table.header != first.header or len(table.rows[0]) != len(first.rows[0]):
            raise InputError(f"{table.name}: has other columns than {first.name}; give such tables one at a time")
    return first._replace(
        rows=[row for table in tables for row in table.rows], lines=[line for table in tables for line in table.lines]
    )
