from pathlib import Path
from typing import Annotated

import typer

from treelet_lm.cli.judging import report_text, write_rows
from treelet_lm.cli.options import Encoding, Exclude, Jobs, Json, Kenlm, ModelPath, Quiet, WordByWord, check_output


def run(
    model: ModelPath,
    inputs: Annotated[
        list[str] | None, typer.Argument(metavar="FILE...", help="Test suites in SyntaxGym's JSON, or folders of them.")
    ] = None,
    kenlm: Kenlm = None,
    as_json: Json = False,
    scores: Annotated[Path | None, typer.Option(metavar="FILE", help="Write each region's surprisal as TSV.")] = None,
    exclude: Exclude = None,
    *,
    settings: WordByWord,
    encoding: Encoding = "utf-8",
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Count how often the surprisals of a sentence's regions stand as a test suite predicts."""
    from treelet_lm.evaluation.suites import evaluate_suites
    from treelet_lm.evaluation.tables import suite_table

    if scores:
        check_output(scores, [model, kenlm, *(inputs or ())])
    result = evaluate_suites(model, inputs, kenlm=kenlm, encoding=encoding, exclude=exclude, jobs=jobs, **settings)
    if scores:
        write_rows(scores, result.regions())
    summary = "Shares of items in which all predictions hold, and in which the first does. Skipped items: {skipped:,}."
    print(report_text(result.report, as_json, suite_table(result.report).text(), summary.format(**result.report)))
