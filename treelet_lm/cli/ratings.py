from typing import Annotated

from typer import Argument, Option

import treelet_lm
from treelet_lm.cli.options import By, Json, JudgePath, ModelPath, PanelFlags, Scoring


def run(
    model: ModelPath,
    table: Annotated[str, Argument(metavar="FILE", help="TSV or CSV, or - for standard input.")] = "-",
    *,
    column: Annotated[str, Option(help="The sentences' column: its header, or its number.")],
    rating: Annotated[str, Option(help="The ratings' column. A higher rating is better.")],
    by: By = "fluency",
    judge: JudgePath = None,
    as_json: Json = False,
    settings: Scoring,
    panel: PanelFlags,
) -> None:
    """Correlate the model's scores with people's ratings of the sentences in a table."""
    from treelet_lm.evaluation.report_tables import rating_table, report_text

    report = treelet_lm.evaluate_ratings(model, table, column, rating, by=by, judge=judge, **panel, **settings)
    summary = "Judged {sentences:,} sentences by {by}. Skipped rows: {skipped:,}."
    print(report_text(report, as_json, rating_table(report), summary.format(**report)))
