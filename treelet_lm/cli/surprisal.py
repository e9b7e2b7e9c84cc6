import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from treelet_lm.cli.options import Inputs, Interpolate, Jobs, Kenlm, ModelPath, Quiet, Reading, WordByWord, check_output
from treelet_lm.cli.score import Format, FormatName, write_table
from treelet_lm.support.files import replacing
from treelet_lm.support.reporting import progress


class UnitName(StrEnum):
    word = "word"
    token = "token"


def run(
    model: ModelPath,
    inputs: Inputs = None,
    output_format: Format = FormatName.tsv,
    unit: Annotated[
        UnitName, typer.Option(help="A row is a word as it was typed, or one of the model's tokens.")
    ] = UnitName.word,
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
    quiet: Quiet = False,
) -> None:
    """Give each word its surprisal in bits, with a syntactic and a lexical part."""
    from treelet_lm.model.inputs import surprisal_files
    from treelet_lm.model.model import Model
    from treelet_lm.model.scored_tables import surprisal_table
    from treelet_lm.model.surprisal import column_names
    from treelet_lm.model.surprisal_page import MOST_LINES, surprisal_page
    from treelet_lm.model.tables import json_line, tsv_line

    if group is not None and column is None:
        raise typer.BadParameter("--group parts the rows of a table, so it needs --column")
    if column is not None and unit == "token":
        raise typer.BadParameter("--column gives the table back row for row, so it cannot go with --unit token")
    if html:
        if column is not None:
            raise typer.BadParameter("--html plots lines of text, so it cannot go with --column")
        check_output(html, [model, kenlm, *(inputs or ())])
    opened = Model(model, **settings)
    keywords: dict[str, Any] = {"kenlm": kenlm, "interpolate": interpolate, "jobs": jobs}
    if column is not None:
        files = {name: reading[name] for name in ("encoding", "exclude")}
        write_table(surprisal_table(opened, inputs, column, group, **files, **keywords), output_format)
        return
    rows = surprisal_files(opened, inputs, unit=unit, on_pause=sys.stdout.flush, **reading, **keywords)
    names = column_names(kenlm is not None)
    if output_format == "tsv":
        print(*names, sep="\t", flush=True)
    plotted: dict[int, list[Any]] = {}
    with progress("Reading", "lines") as advance:
        line = 0
        for row in rows:
            values = row[: len(names)]
            sys.stdout.write(tsv_line(values) if output_format == "tsv" else json_line(names, values))
            advance(row.sentence_id - line)
            line = row.sentence_id
            if html and (len(plotted) <= MOST_LINES or row.sentence_id in plotted):
                plotted.setdefault(row.sentence_id, []).append(row)
    if html:
        mixed = {} if interpolate is None else {"kenlm": kenlm, "interpolate": interpolate}
        with replacing(html) as file:
            file.write(surprisal_page(opened, plotted.values(), **mixed).encode())
