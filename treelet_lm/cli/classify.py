from typing import Annotated

import typer

from treelet_lm.cli.judging import By, Judges, report_text
from treelet_lm.cli.options import InputFormat, Json, ModelPath, Scoring


def run(
    model: ModelPath,
    dev: Annotated[
        tuple[str, str], typer.Option(metavar="GOOD BAD", help="Real and false sentences to tune the threshold on.")
    ],
    test: Annotated[
        tuple[str, str], typer.Option(metavar="GOOD BAD", help="Those to judge. Lines of one number are a pair.")
    ],
    by: By = "fluency",
    as_json: Json = False,
    input_format: InputFormat = None,
    *,
    settings: Scoring,
    judges: Judges,
) -> None:
    """Tell real sentences from false ones by their fluency: with a tuned threshold, and in pairs."""
    from treelet_lm.evaluation.classify import classify
    from treelet_lm.evaluation.tables import classification_table

    report = classify(model, dev, test, by=by, input_format=input_format, **judges, **settings)
    summary = "Judged {good:,} good and {bad:,} bad sentences, and {pairs:,} pairs, by {by}. Skipped: {skipped:,}."
    print(report_text(report, as_json, classification_table(report).text(), summary.format(**report)))
