from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import treelet_lm
from treelet_lm.cli.options import Exclude, Json, ModelPath, PanelFlags, WordByWord, check_outputs
from treelet_lm.reports.tables import save_table


def run(
    model: ModelPath,
    inputs: Annotated[
        list[str] | None, Argument(metavar="FILE...", help="Test suites in SyntaxGym's JSON, or folders of them.")
    ] = None,
    as_json: Json = False,
    scores: Annotated[Path | None, Option(help="Write each region's surprisal as TSV.")] = None,
    exclude: Exclude = None,
    *,
    settings: WordByWord,
    panel: PanelFlags,
) -> None:
    """Count how often the surprisals of a sentence's regions stand as a test suite predicts."""
    from treelet_lm.evaluation.report_tables import report_text, suite_table

    check_outputs([scores], [model, panel["kenlm"], *(inputs or ())])
    result = treelet_lm.evaluate_suites(model, inputs, exclude=exclude, **panel, **settings)
    if scores:
        save_table(scores, result.regions())
    summary = "Shares of items in which all predictions hold, and in which the first does. Skipped items: {skipped:,}."
    print(report_text(result.report, as_json, suite_table(result.report), summary.format(**result.report)))
