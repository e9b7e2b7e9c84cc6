import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from treelet_lm.cli.options import Inputs, Interpolate, Jobs, Kenlm, ModelPath, Reading, WordByWord, check_output
from treelet_lm.cli.score import Format, write_table
from treelet_lm.support.files import replacing
from treelet_lm.support.reporting import tracked


def run(
    model: ModelPath,
    inputs: Inputs = None,
    output_format: Format = "tsv",
    unit: Annotated[
        Literal["word", "token"], typer.Option(help="A row is a word as it was typed, or one of the model's tokens.")
    ] = "word",
    column: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Read a table whose rows have a word in this column: a header or a number."),
    ] = None,
    group: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Rows that share this column are one text.", show_default="the whole table"),
    ] = None,
    kenlm: Kenlm = None,
    interpolate: Interpolate = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a page with a plot and partial trees.")
    ] = None,
    *,
    settings: WordByWord,
    reading: Reading,
    jobs: Jobs = None,
) -> None:
    """Give each word its surprisal in bits, with a syntactic and a lexical part."""
    from treelet_lm.model.inputs import surprisal_lines
    from treelet_lm.model.model import Model
    from treelet_lm.model.scored_tables import json_line, surprisal_table, tsv_line
    from treelet_lm.model.surprisal import column_names
    from treelet_lm.model.surprisal_page import MOST_LINES, surprisal_page

    if group is not None and column is None:
        raise typer.BadParameter("--group parts the rows of a table, so it needs --column")
    if column is not None and unit == "token":
        raise typer.BadParameter("--column gives the table back row for row, so it cannot go with --unit token")
    if html:
        if column is not None:
            raise typer.BadParameter("--html plots lines of text, so it cannot go with --column")
        check_output(html, [model, kenlm, *(inputs or ())])
    opened = Model(model, **settings)
    keywords: dict[str, Any] = reading | {"kenlm": kenlm, "interpolate": interpolate, "jobs": jobs}
    if column is not None:
        return write_table(surprisal_table(opened, inputs, column, group, **keywords), output_format)
    lines = surprisal_lines(opened, inputs, unit=unit, on_pause=sys.stdout.flush, **keywords)
    names = column_names(kenlm is not None)
    if output_format == "tsv":
        print(*names, sep="\t", flush=True)
    plotted: list[Any] = []
    for rows in tracked(lines, "Reading", "lines"):
        for values in (row[: len(names)] for row in rows):
            sys.stdout.write(tsv_line(values) if output_format == "tsv" else json_line(names, values))
        if html and rows and len(plotted) <= MOST_LINES:
            plotted.append(rows)
    if html:
        mixed = {} if interpolate is None else {"kenlm": kenlm, "interpolate": interpolate}
        with replacing(html) as file:
            file.write(surprisal_page(opened, plotted, **mixed).encode())
