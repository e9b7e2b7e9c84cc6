import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import treelet_lm
from treelet_lm.cli.options import (
    Format,
    Inputs,
    Interpolate,
    Jobs,
    Kenlm,
    ModelPath,
    Reading,
    WordByWord,
    check_outputs,
)
from treelet_lm.errors import SettingError
from treelet_lm.reports.tables import table_lines
from treelet_lm.support.files import replacing
from treelet_lm.support.progress import tracked


def run(
    model: ModelPath,
    inputs: Inputs = None,
    output_format: Format = None,
    unit: Annotated[
        Literal["word", "token"], Option(help="A row is a word as it was typed, or one of the model's tokens.")
    ] = "word",
    column: Annotated[
        str | None, Option(help="Read a table whose rows have a word in this column: a header or a number.")
    ] = None,
    group: Annotated[
        list[str] | None,
        Option(help="Rows that share this column are one text. May be repeated.", show_default="the whole table"),
    ] = None,
    order: Annotated[
        str | None, Option(help="Read a text's rows by the numbers in this column.", show_default="as they stand")
    ] = None,
    sentences: Annotated[
        str | None, Option(help="Read a table whose rows are items, with their text in this column.")
    ] = None,
    kenlm: Kenlm = None,
    interpolate: Interpolate = None,
    html: Annotated[Path | None, Option(help="Also write a page with a plot and partial trees.")] = None,
    *,
    settings: WordByWord,
    reading: Reading,
    jobs: Jobs = None,
) -> None:
    """Give each word its surprisal in bits, with a syntactic and a lexical part."""
    from treelet_lm.commands.scored_files import surprisal_lines
    from treelet_lm.commands.surprisal_page import MOST_LINES
    from treelet_lm.incremental.surprisal import column_names

    is_table = column is not None or sentences is not None
    if not is_table and (group or order is not None):
        raise SettingError("--group and --order arrange the rows of a table, so they need --column")
    if column is not None and unit == "token":
        raise SettingError("--column gives the table back row for row, so it cannot go with --unit token")
    if html and is_table:
        raise SettingError("--html plots lines of text, so it cannot go with a table")
    check_outputs([html], [model, kenlm, *(inputs or ())])
    opened = treelet_lm.Model(model, **settings)
    keywords: dict[str, Any] = reading | {"unit": unit, "kenlm": kenlm, "interpolate": interpolate, "jobs": jobs}
    if is_table:
        table = treelet_lm.surprisal_table(opened, inputs, column, group, order=order, sentences=sentences, **keywords)
        table.write(sys.stdout.buffer, output_format)
        return
    lines = surprisal_lines(opened, inputs, on_pause=sys.stdout.flush, **keywords)
    names = column_names(kenlm is not None)
    plotted: list[Any] = []

    def words() -> Iterator[tuple[Any, ...]]:
        sys.stdout.flush()  # the header
        for rows in tracked(lines, "Reading", "lines"):
            yield from (row[: len(names)] for row in rows)
            if html and rows and len(plotted) <= MOST_LINES:
                plotted.append(rows)

    sys.stdout.writelines(table_lines(names, words(), output_format or "tsv"))
    if html:
        mixed = {} if interpolate is None else {"kenlm": kenlm, "interpolate": interpolate}
        with replacing(html) as file:
            file.write(treelet_lm.surprisal_page(opened, plotted, **mixed).encode())
