"""Writing a user's table back, row for row, with columns of ours added."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any

from treelet_lm.corpus.tables import Table, number_in
from treelet_lm.model.listing import tsv_cell


def table_lines(
    table: Table, names: Sequence[str], added: Iterable[Sequence[Any]], output_format: str = "tsv"
) -> Iterator[str]:
    """Lines of TSV under a header, or of JSON. `added` has the values of `names` for each row."""
    header = _distinct([*(table.header or [""] * len(table.rows[0])), *names])
    rows = ([*row, *values] for row, values in zip(table.rows, added, strict=True))
    if output_format == "jsonl":
        yield from (json_line(header, row) for row in rows)
    else:
        yield tsv_line([*(table.header or header[: -len(names)]), *header[-len(names) :]])
        yield from map(tsv_line, rows)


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
