"""Scoring one column of users' tables, and giving them back with columns of ours added."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, count
from typing import Any, BinaryIO, NamedTuple

from treelet_lm.commands.table_texts import texts_in
from treelet_lm.corpus.paragraphs import document_paragraphs
from treelet_lm.corpus.records import JSONL, PARQUET
from treelet_lm.corpus.sources import Column, Inputs
from treelet_lm.corpus.tables import Table, read_table, table_of_records
from treelet_lm.errors import InputError, SettingError
from treelet_lm.incremental import surprisal
from treelet_lm.incremental.surprisal import Surprisal
from treelet_lm.judge.judge import Judge, open_judge
from treelet_lm.language.learned_tokens import is_word
from treelet_lm.lines.reader import Reader
from treelet_lm.lines.records import column_names
from treelet_lm.model.model import Model
from treelet_lm.reports.tables import json_line, table_lines
from treelet_lm.support.files import PathLike
from treelet_lm.support.progress import tracked

_FIRST_ADDED = Surprisal._fields.index("surprisal")


class ScoredTable(NamedTuple):
    table: Table  # as it was read, with its `header` and `rows`
    names: list[str]  # of the added columns
    added: Iterable[list[Any]]  # their values for each row, which may be computed as they are asked for

    def lines(self, output_format: str | None = None) -> Iterator[str]:
        """The table with the added columns, as tsv, csv or jsonl; by default as it came, but Parquet as jsonl."""
        table, form = self.table, output_format or (JSONL if self.table.objects else self.table.form)
        header, added = self._header_and_added()
        if form == JSONL and table.objects:
            return map(json_line, self._records(header, added))
        if form != JSONL:
            header[: len(table.header)] = table.header
        return table_lines(header, ([*row, *values] for row, values in zip(table.rows, added, strict=True)), form)

    def write(self, file: BinaryIO, output_format: str | None = None) -> None:
        """As `lines`, but Parquet stays Parquet, with its columns' types, unless the file is a terminal."""
        if output_format or self.table.form != PARQUET or file.isatty():
            file.writelines(map(str.encode, self.lines(output_format)))
            return
        import pyarrow.parquet

        header, added = self._header_and_added()
        records, types = list(self._records(header, added)), self.table.types
        columns = [pyarrow.array([one.get(name) for one in records], types.get(name)) for name in header]
        pyarrow.parquet.write_table(pyarrow.table(columns, header), file)

    def _header_and_added(self) -> tuple[list[str], Iterator[list[Any]]]:
        header = _distinct([*(self.table.header or [""] * self.table.width), *self.names])
        return header, tracked(self.added, "Scoring", "rows", len(self.table.rows))

    def _records(self, header: list[str], added: Iterator[list[Any]]) -> Iterator[dict[str, Any]]:
        for own, values in zip(self.table.objects, added, strict=True):
            yield own | dict(zip(header[self.table.width :], values, strict=True))


def score_table(
    model: Model,
    inputs: Inputs,
    column: Column,
    *,
    judge: Judge | PathLike | None = None,
    jobs: int | None = None,
    **options: Any,
) -> ScoredTable:
    """Each cell of the column is scored as a line. The options are `encoding`, `exclude` and the model's settings."""
    reader, settings = Reader.of(inputs, column=column, **options)
    chosen = model.settings.updated(**settings)
    if chosen.method == "given":
        raise SettingError("--column reads text, and --method given needs trees; leave out one of them")
    table = _joined([read_table(source, [column]) for source in reader.sources])
    names = column_names(chosen.method == "sample", judge is not None)
    names = [name for name in names if name not in ("line", "sentence")]
    texts = ("\n\n".join(document_paragraphs(cell)) for cell in table.cells(column))
    if judge is None:
        records = model.score_batch(texts, jobs=jobs, **settings)
    else:
        records = open_judge(judge, model).records([texts], chosen, jobs)
    return ScoredTable(table, names, ([getattr(record, name) for name in names] for record in records))


def surprisal_table(
    model: Model,
    inputs: Inputs,
    column: Column | None = None,
    group: Column | Sequence[Column] | None = None,
    *,
    order: Column | None = None,
    sentences: Column | None = None,
    **options: Any,
) -> ScoredTable:
    """Each row has a word in `column`. A file's rows that agree in `group` are one text, which is read by `order`.

    Or else each row is an item, with its text in `sentences`, and gives a row for each word.
    The options are `encoding`, `exclude` and those of `Model.surprisal_batch`.
    """
    groups = [group] if isinstance(group, Column) else list(group or ())
    if (column is None) == (sentences is None):
        raise SettingError("give either --column, for a table of words, or --sentences, for a table of items")
    if column is None and (groups or order is not None):
        raise SettingError("--group and --order arrange a table of words, so they need --column")
    needed = [one for one in (column, sentences, *groups, order) if one is not None]
    reader, settings = Reader.of(inputs, column=needed[0], **options)
    names = list(surprisal.column_names(settings.get("kenlm") is not None))
    tables = [read_table(source, needed) for source in reader.sources]
    table = _joined(tables)
    cells = table.cells(needed[0])
    if column is None:
        read = tracked(model.surprisal_batch(cells, **settings), "Reading", "rows", len(cells))
        words = [word for words in read for word in words]
        items = table.without(needed[0]).taken([word.sentence_id - 1 for word in words])
        return ScoredTable(items, names, [list(word[: len(names)]) for word in words])

    def is_several(cell: str) -> bool:
        return len(cell.split()) > 1 or sum(map(is_word, model.tokens(cell))) > 2  # a script may have no spaces

    texts = [
        [first + row for row in text]
        for one, first in zip(tables, accumulate((len(one.rows) for one in tables), initial=0), strict=False)
        for text in texts_in(one, column, groups, order, is_several)
    ]
    names = names[_FIRST_ADDED:]
    added: list[list[Any]] = [[] for _ in cells]
    read = model.surprisal_batch((" ".join(cells[row] for row in rows) for rows in texts), **settings)
    for rows, words in zip(tracked(texts, "Reading", "rows", len(cells), len), read, strict=True):
        for row, own in zip(rows, _by_cell([cells[row] for row in rows], words[:-1]), strict=True):
            added[row] = [_sum([getattr(word, name) for word in own]) for name in names]
    return ScoredTable(table, names, added)


def _by_cell(cells: list[str], words: list[Surprisal]) -> list[list[Surprisal]]:
    """The words that are paid for in each of these cells, which were read with spaces between them."""
    ends = list(accumulate(len(cell) + 1 for cell in cells))
    by_cell: list[list[Surprisal]] = [[] for _ in cells]
    for word in words:
        if not word.is_piece:
            by_cell[bisect_right(ends, word.start)].append(word)
    return by_cell


def _sum(values: list[Any]) -> Any:
    if not values or None in values:
        return None
    return any(values) if isinstance(values[0], bool) else sum(values)


def _joined(tables: list[Table]) -> Table:
    first = tables[0]
    if len(tables) > 1 and all(table.form == JSONL for table in tables):  # a key may be missing from a whole shard
        return table_of_records(first.name, (one for its in tables for one in zip(its.lines, its.objects, strict=True)))
    for table in tables:
        if (table.header, table.width, table.types) != (first.header, first.width, first.types):
            raise InputError(f"{table.name}: has other columns than {first.name}; give such tables one at a time")
    return first._replace(
        rows=[row for table in tables for row in table.rows],
        lines=[line for table in tables for line in table.lines],
        objects=[one for table in tables for one in table.objects] if all(table.objects for table in tables) else (),
    )


def _distinct(names: list[str]) -> list[str]:
    """A column without a name is called by its number. The second `fluency` becomes `fluency_2`."""
    distinct: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = name or f"column_{number}"
        choices = (name if copy == 1 else f"{name}_{copy}" for copy in count(1))
        distinct[next(choice for choice in choices if choice not in distinct)] = None
    return list(distinct)
