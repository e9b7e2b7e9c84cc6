import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from treelet_lm.cli.options import Inputs, Interpolate, Jobs, ModelPath, Quiet, Reading, Scoring
from treelet_lm.support.reporting import progress

if TYPE_CHECKING:
    from treelet_lm.model.scored_tables import ScoredTable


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
    kenlm: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For --interpolate: an ARPA or binary KenLM model.")
    ] = None,
    interpolate: Interpolate = None,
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

    opened = Model(model, **settings, kenlm=kenlm, interpolate=interpolate)
    if column is not None:
        files = {name: reading[name] for name in ("encoding", "exclude")}
        write_table(score_table(opened, inputs, column, **files, jobs=jobs), output_format)
        return
    blocks = score_columns(opened, inputs, **reading, jobs=jobs, on_pause=sys.stdout.flush)
    with_error, as_lines = settings.get("method") == "sample", tsv_lines if output_format == "tsv" else json_lines
    if output_format == "tsv":
        print(*column_names(with_error), sep="\t", flush=True)
    with progress("Scoring", "sentences") as advance:
        for columns in blocks:
            sys.stdout.write(as_lines(columns, with_error))
            advance(len(columns.status))


def write_table(table: "ScoredTable", output_format: str) -> None:
    with progress("Scoring", "rows", len(table.table.rows)) as advance:
        for line in table.lines(output_format):
            sys.stdout.write(line)
            advance(1)
