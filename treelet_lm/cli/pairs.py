from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import treelet_lm
from treelet_lm.cli.options import By, Exclude, Json, JudgePath, ModelPath, PanelFlags, Scoring, check_outputs
from treelet_lm.reports.tables import save_table


def run(
    model: ModelPath,
    inputs: Annotated[
        list[str] | None,
        Argument(
            metavar="FILE", help="BLiMP's JSON lines, or TSV or CSV with a good and a bad column; or folders of them."
        ),
    ] = None,
    good: Annotated[str | None, Option(help="The good sentences' column: its header, or its number from 1.")] = None,
    bad: Annotated[str | None, Option(help="The bad sentences' column.")] = None,
    by: By = "log-prob",
    judge: JudgePath = None,
    as_json: Json = False,
    scores: Annotated[Path | None, Option(help="Write each pair's scores as TSV.")] = None,
    exclude: Exclude = None,
    *,
    settings: Scoring,
    panel: PanelFlags,
) -> None:
    """Count how often the good sentence of a minimal pair outscores the bad one."""
    from treelet_lm.evaluation.report_tables import group_table, report_text

    check_outputs([scores], [model, judge, panel["kenlm"], *(inputs or ())])
    settings |= panel | {"by": by, "judge": judge}
    result = treelet_lm.evaluate_pairs(model, inputs, good=good, bad=bad, exclude=exclude, **settings)
    if scores:
        save_table(scores, result.rows())
    report = result.report
    tables = [group_table(report, "groups", "group")]
    if len(report["categories"]) > 1:
        tables.append(group_table(report, "categories", "category"))
    summary = f"Compared by {report['by']}; a tie counts half. Skipped pairs: {report['skipped']:,}."
    summary += f"\nPairs that differ in a word that the model does not know: {report['differ_in_unknown_word']:,}."
    print(report_text(report, as_json, *tables, summary))
