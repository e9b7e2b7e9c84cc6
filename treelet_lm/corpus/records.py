"""Streaming the records of JSON and of Parquet."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from treelet_lm.corpus.sources import MAX_LINE_BYTES, PARQUET_START, Source
from treelet_lm.errors import InputError

Numbered = tuple[int, dict[str, Any]]  # a record, after its line, or in Parquet its row

JSONL, PARQUET = "jsonl", "parquet"
JSON_START = re.compile(r'^[ \t\[]*\{\s*"[^"\n]*"\s*:', re.MULTILINE)

_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]\ufeff]*")
_LINES_JUDGED = 10
_ROWS_AT_ONCE, _BUFFER_BYTES = 256, 1 << 20  # a row may be a whole book, and a group of rows may take gigabytes


def form_of(source: Source) -> str | None:
    """JSONL or PARQUET, if it holds records."""
    if source.path and source.is_file:
        with source.path.open("rb") as file:
            if file.read(len(PARQUET_START)) == PARQUET_START or source.path.suffix == ".parquet":
                return PARQUET
    top = source.head().decode(errors="ignore").split("\n")[:_LINES_JUDGED]
    return JSONL if JSON_START.search("\n".join(top)) else None


def place_of(name: str, form: str | None, number: int) -> str:
    return f"{name}, {'row' if form == PARQUET else 'line'} {number}"


def json_records(source: Source) -> Iterator[Numbered]:
    """The objects may stand one a line, spread over lines, or in an array."""
    decoder, blocks = json.JSONDecoder(), source.blocks()
    text, at, line = "", 0, 1
    while gap := _BETWEEN_OBJECTS.match(text, at):
        line, at = line + gap[0].count("\n"), gap.end()
        try:
            item, end = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            # No token spans lines, so a fault in the last line may be only where the block was cut.
            may_go_on = isinstance(error, json.JSONDecodeError) and text.find("\n", error.pos) < 0
            if may_go_on and len(text) - at > MAX_LINE_BYTES:
                raise InputError(
                    f"{source.name}, line {line}: the record is longer than {MAX_LINE_BYTES >> 20} MB; divide it"
                ) from None
            if may_go_on and (block := next(blocks, b"")):
                text, at = text[at:] + block.decode(), 0
                continue
            if at == len(text):
                return
            cause = getattr(error, "msg", "it is too large").removesuffix(" at")
            raise InputError(
                f"{source.name}, line {line}: this is not valid JSON ({cause}); mend or remove it"
            ) from None
        if not isinstance(item, dict):
            raise InputError(f"{source.name}, line {line}: expected an object, in braces; mend or remove it")
        yield line, item
        line, at = line + text.count("\n", at, end), end


def parquet_types(source: Source) -> dict[str, Any]:
    """Each column's name, and its type in Arrow."""
    with _parquet(source) as file:
        return {column.name: column.type for column in file.schema_arrow}


def parquet_records(source: Source, columns: list[str] | None = None) -> Iterator[Numbered]:
    """Only these columns are read from the disk, or else all."""
    with _parquet(source) as file:
        done, size = 0, source.path.stat().st_size if source.path else 0
        for batch in file.iter_batches(_ROWS_AT_ONCE, columns=columns, use_threads=False):
            source.position = size * (done + len(batch)) // file.metadata.num_rows
            yield from enumerate(batch.to_pylist(), done + 1)
            done += len(batch)


@contextmanager
def _parquet(source: Source) -> Iterator[Any]:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise InputError(
            f'{source.name}: Parquet needs PyArrow; in your clone of treelet-lm, run: pip install ".[parquet]"'
        ) from None
    try:
        with parquet.ParquetFile(
            source.path, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
        ) as file:
            yield file
    except (ArrowException, OSError, ValueError) as error:
        raise InputError(
            f"{source.name}: this Parquet file cannot be read ({str(error).strip()}); "
            "if it is truncated or damaged, copy or download it again"
        ) from None
