"""Writing rows: for the terminal, or as TSV, CSV or JSON lines. A spreadsheet takes no cell for a formula."""

import json
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from treelet_lm.corpus.records import JSONL
from treelet_lm.corpus.tables import as_text, guarded
from treelet_lm.errors import SettingError
from treelet_lm.support.files import PathLike, replacing

_SEPARATORS = {"tsv": "\t", "csv": ",", **{mark: mark for mark in "\t,;|"}}
_BREAKS = re.compile("[\x00-\x1f\x7f\x85\u2028\u2029]")  # some reader ends a cell or a row of TSV at each of these
_QUOTED_IN_CSV = re.compile('[\x00-\x1f",;|]')  # any separator, since a spreadsheet takes that of its locale


def table_lines(names: Sequence[str], rows: Iterable[Iterable[Any]], form: str = "tsv") -> Iterator[str]:
    """The header and the rows. `form` is tsv, csv, jsonl, or a separator."""
    if form == JSONL:
        return (json_line(dict(zip(names, row, strict=True))) for row in rows)
    if form not in _SEPARATORS:
        raise SettingError(f"--format is tsv, csv or jsonl, not {form!r}")
    separator = _SEPARATORS[form]
    return (separator.join([cell_of(value, separator) for value in row]) + "\n" for row in chain([names], rows))


def aligned(rows: Sequence[Sequence[str]], text_columns: Container[int] = (0, 1)) -> str:
    """For the terminal. Outside `text_columns` the cells hold numbers, and stand to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    forms = [f"{'<' if at in text_columns else '>'}{width}" for at, width in enumerate(widths)]
    return "\n".join("  ".join(map(format, row, forms)).rstrip() for row in rows)


def save_table(path: PathLike, records: Iterator[dict[str, Any]]) -> None:
    """Records that have the same keys, as CSV if the file's name says so, and else as TSV."""
    first, form = next(records, {}), "csv" if str(path).lower().endswith(".csv") else "tsv"
    rows = (
        [str(round(value, 6)) if isinstance(value, float) else value for value in record.values()]
        for record in chain([first], records)
    )
    with replacing(path) as file:
        for line in table_lines(list(first), rows, form):
            file.write(line.encode(errors="replace"))


def json_line(record: dict[str, Any]) -> str:
    """In ASCII if need be, since some readers end a line at U+2028."""
    line = json.dumps(record, ensure_ascii=False, default=as_text)
    return (line if line.isprintable() else json.dumps(record, default=as_text)) + "\n"


def cell_of(value: Any, separator: str = "\t") -> str:
    """None leaves the cell empty. A row of TSV is always one line."""
    if isinstance(value, float):
        return f"{value:.6f}"
    if not isinstance(value, str):
        return "" if value is None else str(int(value))
    if separator == "\t":
        text = guarded((value if value.isprintable() else _BREAKS.sub(" ", value)).strip(" "))
        is_quoted = text.startswith('"')  # a reader of CSV would seek the closing quote on later rows
    else:
        text = guarded(value.strip())
        is_quoted = _QUOTED_IN_CSV.search(text) is not None
    return '"' + text.replace('"', '""') + '"' if is_quoted else text
