"""The text that `--column` names, as a document for each record. JSON and Parquet are streamed."""

import logging
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from treelet_lm.corpus.not_text import TREE_START, other_content
from treelet_lm.corpus.paragraphs import document_paragraphs
from treelet_lm.corpus.records import JSONL, PARQUET, form_of, json_records, parquet_records, parquet_types, place_of
from treelet_lm.corpus.sources import Column, Source
from treelet_lm.corpus.tables import Table, read_table
from treelet_lm.errors import InputError
from treelet_lm.support.progress import log

_RECORDS_JUDGED = 100  # the column must stand in one of the first records


def has_documents(source: Source) -> bool:
    """Whether its text is in a column. Beside such files, a `.txt` that is no table is still plain text."""
    if source.column is None or source.holds:
        return False
    if source.suffix == ".txt" and not other_content(source.head().decode(errors="ignore").split("\n")):
        source.say(logging.INFO, "this is no table, so it is read as plain text.")
        return False
    return True


def document_lines(source: Source, splits: bool) -> Iterator[str]:
    """Each record's paragraphs if it `splits`. Else its lines, or a blank one if it has none, to keep its place."""
    records = blanks = 0
    for text in map(bytes.decode, source.summed(_documents(source))):
        lines = document_paragraphs(text) if splits else list(filter(str.strip, text.split("\n")))
        records, blanks = records + 1, blanks + (not lines)
        yield from lines if splits else lines or [""]
    if blanks:
        level = logging.WARNING if 2 * blanks > records else logging.INFO
        log.log(level, "%s: %s of its %s records have no text.", source.name, f"{blanks:,}", f"{records:,}")


def _documents(source: Source) -> Iterator[bytes]:
    form = form_of(source)
    for at, (number, value) in enumerate(_values(source, form, source.column or 0)):
        if value is None or value != value:  # pandas writes NaN for a missing value
            value = ""
        if isinstance(value, list | dict):
            raise InputError(f"{place_of(source.name, form, number)}: {source.column} holds no text but {value!r:.60}")
        try:
            text = value.decode(source.encoding) if isinstance(value, bytes) else str(value)
        except UnicodeError:
            raise InputError(
                f"{place_of(source.name, form, number)}: this is not {source.encoding} text; give its --encoding"
            ) from None
        if not at and TREE_START.match(text):
            raise InputError(f"{source.name}: {source.column} holds trees, not text; write them to a file of their own")
        # JSON may hold half a character, as of an emoji that was cut off. It becomes U+FFFD.
        yield text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode() + b"\n"


def _values(source: Source, form: str | None, column: Column) -> Iterator[tuple[int, Any]]:
    """What each record has in the column, after its number."""
    if form == PARQUET:
        key = _key(source, list(parquet_types(source)), column)
        return ((row, record[key]) for row, record in parquet_records(source, [key]))
    if form == JSONL:
        records = json_records(source)
        first = list(islice(records, _RECORDS_JUDGED))
        key = _key(source, list({key: None for _, record in first for key in record}), column)
        return ((line, record.get(key)) for line, record in chain(first, records))
    if not source.head().strip():
        log.warning("%s is empty.", source.name)
        return iter(())
    table = read_table(source, [column])
    return zip(table.lines, table.cells(column), strict=True)


def _key(source: Source, keys: list[str], column: Column) -> str:
    """It is named as a table's column is."""
    return keys[Table(source.name, keys, [keys], []).index_of(column)]
