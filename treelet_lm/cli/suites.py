from pathlib import Path
from typing import Annotated

import typer

from treelet_lm.cli.judging import Judges, report_text, write_rows
from treelet_lm.cli.options import Exclude, Json, ModelPath, WordByWord, check_output


def run(
    model: ModelPath,
    inputs: Annotated[
        list[str] | None, typer.Argument(metavar="FILE...", help="Test suites in SyntaxGym's JSON, or folders of them.")
    ] = None,
    as_json: Json = False,
    scores: Annotated[Path | None, typer.Option(metavar="FILE", help="Write each region's surprisal as TSV.")] = None,
    exclude: Exclude = None,
    *,
    settings: WordByWord,
    judges: Judges,
) -> None:
    """Count how often the surprisals of a sentence's regions stand as a test suite predicts."""
    from treelet_lm.evaluation.suites import evaluate_suites
    from treelet_lm.evaluation.tables import suite_table

    if scores:
        check_output(scores, [model, judges["kenlm"], *(inputs or ())])
    result = evaluate_suites(model, inputs, exclude=exclude, **judges, **settings)
    if scores:
        write_rows(scores, result.regions())
    summary = "Shares of items in which all predictions hold, and in which the first does. Skipped items: {skipped:,}."
    print(report_text(result.report, as_json, suite_table(result.report).text(), summary.format(**result.report)))
