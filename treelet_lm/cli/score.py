import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from treelet_lm.cli.options import Inputs, Interpolate, Jobs, ModelPath, Reading, Scoring
from treelet_lm.support.reporting import tracked

if TYPE_CHECKING:
    from treelet_lm.model.scored_tables import ScoredTable


Format = Annotated[Literal["tsv", "jsonl"], typer.Option("--format", help="How to write the records.")]


def run(
    model: ModelPath,
    inputs: Inputs = None,
    output_format: Format = "tsv",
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
) -> None:
    """Give each line its log10 probability, SLOR and fluency."""
    from treelet_lm.model.inputs import Reader, read_columns
    from treelet_lm.model.listing import column_names, json_lines, tsv_lines
    from treelet_lm.model.model import Model
    from treelet_lm.model.scored_tables import score_table

    opened = Model(model, **settings, kenlm=kenlm, interpolate=interpolate)
    if column is not None:
        return write_table(score_table(opened, inputs, column, **reading, jobs=jobs), output_format)
    reader, _ = Reader.of(inputs, **reading, on_pause=sys.stdout.flush)
    blocks = read_columns(opened, reader, opened.settings, jobs)
    with_error, as_lines = settings.get("method") == "sample", tsv_lines if output_format == "tsv" else json_lines
    if output_format == "tsv":
        print(*column_names(with_error), sep="\t", flush=True)
    for columns in tracked(blocks, "Scoring", "sentences", work=lambda one: len(one.status)):
        sys.stdout.write(as_lines(columns, with_error))


def write_table(table: "ScoredTable", output_format: str) -> None:
    for line in tracked(table.lines(output_format), "Scoring", "rows", len(table.table.rows)):
        sys.stdout.write(line)
