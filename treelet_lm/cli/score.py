import sys
from operator import attrgetter
from pathlib import Path
from typing import Annotated

from typer import Option

import treelet_lm
from treelet_lm.cli.options import Format, Inputs, Interpolate, Jobs, JudgePath, ModelPath, Reading, Scoring, TextColumn
from treelet_lm.reports.tables import table_lines
from treelet_lm.support.progress import tracked


def run(
    model: ModelPath,
    inputs: Inputs = None,
    output_format: Format = None,
    column: TextColumn = None,
    kenlm: Annotated[Path | None, Option(help="For --interpolate: an ARPA or binary KenLM model.")] = None,
    interpolate: Interpolate = None,
    judge: JudgePath = None,
    *,
    settings: Scoring,
    reading: Reading,
    jobs: Jobs = None,
) -> None:
    """Give each line its log10 probability, SLOR and fluency."""
    from treelet_lm.lines.records import column_names

    opened = treelet_lm.Model(model, **settings, kenlm=kenlm, interpolate=interpolate)
    if column is not None:
        table = treelet_lm.score_table(opened, inputs, column, **reading, judge=judge, jobs=jobs)
        table.write(sys.stdout.buffer, output_format)
        return
    records = treelet_lm.score_files(opened, inputs, **reading, on_pause=sys.stdout.flush, judge=judge, jobs=jobs)
    names = column_names(settings.get("method") == "sample", judge is not None)
    rows = map(attrgetter(*names), tracked(records, "Scoring", "sentences"))
    lines = table_lines(names, rows, output_format or "tsv")
    print(next(lines, ""), end="", flush=True)  # a reader may wait for the header
    sys.stdout.writelines(lines)
