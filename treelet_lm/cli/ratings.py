from typing import Annotated

import typer

from treelet_lm.cli.judging import By, Judges, report_text
from treelet_lm.cli.options import Json, ModelPath, Scoring


def run(
    model: ModelPath,
    table: Annotated[str, typer.Argument(metavar="FILE", help="TSV or CSV, or - for standard input.")] = "-",
    *,
    column: Annotated[str, typer.Option(metavar="NAME", help="The sentences' column: its header, or its number.")],
    rating: Annotated[str, typer.Option(metavar="NAME", help="The ratings' column. A higher rating is better.")],
    by: By = "fluency",
    as_json: Json = False,
    settings: Scoring,
    judges: Judges,
) -> None:
    """Correlate the model's scores with people's ratings of the sentences in a table."""
    from treelet_lm.evaluation.ratings import evaluate_ratings
    from treelet_lm.evaluation.tables import rating_table

    report = evaluate_ratings(model, table, column, rating, by=by, **judges, **settings)
    summary = "Judged {sentences:,} sentences by {by}. Skipped rows: {skipped:,}."
    print(report_text(report, as_json, rating_table(report).text(), summary.format(**report)))
