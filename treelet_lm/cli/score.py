import sys
from enum import StrEnum
from typing import Annotated

import typer

from treelet_lm.cli.options import Inputs, Jobs, ModelPath, Quiet, Reading, Scoring
from treelet_lm.support.reporting import progress


class FormatName(StrEnum):
    tsv = "tsv"
    jsonl = "jsonl"


Format = Annotated[FormatName, typer.Option("--format", help="How to write the records.")]


def run(
    model: ModelPath,
    inputs: Inputs = None,
    output_format: Format = FormatName.tsv,
    column: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Score this column of a TSV or CSV table: its header, or its number from 1."),
    ] = None,
    *,
    settings: Scoring,
    reading: Reading,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Give each line its log10 probability, SLOR and fluency."""
    from treelet_lm.model.inputs import score_columns
    from treelet_lm.model.listing import column_names, json_lines, tsv_lines
    from treelet_lm.model.model import Model
    from treelet_lm.model.scored_tables import score_table

    if column is not None:
        table = score_table(
            Model(model, **settings),
            inputs,
            column,
            encoding=reading["encoding"],
            exclude=reading["exclude"],
            jobs=jobs,
        )
        with progress("Scoring", "rows", len(table.table.rows)) as advance:
            for line in table.lines(output_format):
                sys.stdout.write(line)
                advance(1)
        return
    blocks = score_columns(Model(model, **settings), inputs, **reading, jobs=jobs, on_pause=sys.stdout.flush)
    with_error, as_lines = settings.get("method") == "sample", tsv_lines if output_format == "tsv" else json_lines
    if output_format == "tsv":
        print(*column_names(with_error), sep="\t", flush=True)
    with progress("Scoring", "sentences") as advance:
        for columns in blocks:
            sys.stdout.write(as_lines(columns, with_error))
            advance(len(columns.status))
