import sys
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Literal

import typer

from treelet_lm.cli.options import Inputs, Interpolate, Jobs, ModelPath, Reading, Scoring
from treelet_lm.support.reporting import tracked

Format = Annotated[
    Literal["tsv", "csv", "jsonl"] | None,
    typer.Option("--format", help="How to write the records.", show_default="tsv; a table's own form"),
]


def run(
    model: ModelPath,
    inputs: Inputs = None,
    output_format: Format = None,
    column: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Score this column of TSV, CSV or JSON lines: its name, or its number."),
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
    from treelet_lm.model.columns import records_in
    from treelet_lm.model.inputs import Reader, read_columns
    from treelet_lm.model.listing import column_names, tsv_lines
    from treelet_lm.model.model import Model
    from treelet_lm.model.scored_tables import score_table
    from treelet_lm.reports.tables import table_lines

    opened = Model(model, **settings, kenlm=kenlm, interpolate=interpolate)
    if column is not None:
        sys.stdout.writelines(score_table(opened, inputs, column, **reading, jobs=jobs).lines(output_format))
        return
    reader, _ = Reader.of(inputs, **reading, on_pause=sys.stdout.flush)
    blocks = read_columns(opened, reader, opened.settings, jobs)
    blocks = tracked(blocks, "Scoring", "sentences", work=lambda one: len(one.status))
    names = column_names(with_error := settings.get("method") == "sample")
    if output_format in ("csv", "jsonl"):
        sys.stdout.writelines(table_lines(names, map(attrgetter(*names), records_in(blocks)), output_format))
        return
    print(*names, sep="\t", flush=True)
    sys.stdout.writelines(tsv_lines(columns, with_error) for columns in blocks)
