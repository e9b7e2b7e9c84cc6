from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import treelet_lm
from treelet_lm.cli.options import By, InputFormat, Json, JudgePath, ModelPath, PanelFlags, Scoring, check_outputs

Files = tuple[str, str] | None


def run(
    model: ModelPath,
    train: Annotated[Files, Option(metavar="GOOD BAD", help="Real and false sentences to learn a judge from.")] = None,
    dev: Annotated[
        Files, Option(metavar="GOOD BAD", help="Those to tune the threshold on. A judge needs none.")
    ] = None,
    test: Annotated[Files, Option(metavar="GOOD BAD", help="Those to judge. Lines of one number are a pair.")] = None,
    features: Annotated[
        Literal["treelet", "rerank", "tsg", "lsvm"] | None,
        Option(help="What the judge looks at: our features, or a baseline's.", show_default="treelet"),
    ] = None,
    save: Annotated[Path | None, Option(metavar="JUDGE", help="Write the judge to this file.")] = None,
    by: By = "fluency",
    judge: JudgePath = None,
    as_json: Json = False,
    input_format: InputFormat = None,
    *,
    settings: Scoring,
    panel: PanelFlags,
) -> None:
    """Tell real sentences from false ones, by a learned judge or by a threshold on their fluency."""
    from treelet_lm.evaluation.report_tables import classification_table, feature_table, report_text

    check_outputs([save], [model, panel["kenlm"], *(train or ()), *(dev or ()), *(test or ())])
    settings |= panel | {"by": by, "judge": judge, "input_format": input_format}
    report = treelet_lm.classify(model, dev, test, train=train, features=features, save=save, **settings)
    summary = "Judged {good:,} good and {bad:,} bad sentences, and {pairs:,} pairs, by {by}. Skipped: {skipped:,}."
    summary = summary.format(**report) if test else f"Saved the judge as {save}."
    print(report_text(report, as_json, classification_table(report), summary, feature_table(report)))
