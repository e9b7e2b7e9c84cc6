from typing import Annotated

from typer import Option

import treelet_lm
from treelet_lm.cli.options import By, InputFormat, Json, Judges, ModelPath, Scoring


def run(
    model: ModelPath,
    dev: Annotated[
        tuple[str, str], Option(metavar="GOOD BAD", help="Real and false sentences to tune the threshold on.")
    ],
    test: Annotated[
        tuple[str, str], Option(metavar="GOOD BAD", help="Those to judge. Lines of one number are a pair.")
    ],
    by: By = "fluency",
    as_json: Json = False,
    input_format: InputFormat = None,
    *,
    settings: Scoring,
    judges: Judges,
) -> None:
    """Tell real sentences from false ones by their fluency: with a tuned threshold, and in pairs."""
    from treelet_lm.evaluation.report_tables import classification_table, report_text

    report = treelet_lm.classify(model, dev, test, by=by, input_format=input_format, **judges, **settings)
    summary = "Judged {good:,} good and {bad:,} bad sentences, and {pairs:,} pairs, by {by}. Skipped: {skipped:,}."
    print(report_text(report, as_json, classification_table(report), summary.format(**report)))
