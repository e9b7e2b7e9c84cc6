from itertools import takewhile
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

import treelet_lm
from treelet_lm.cli.options import By, Json, Judges, ModelPath, Scoring, check_outputs
from treelet_lm.errors import SettingError
from treelet_lm.reports.tables import save_table
from treelet_lm.support.files import replacing


def run(
    context: Context,
    model: ModelPath,
    reference: Annotated[str, Argument(metavar="REFERENCE", help="The reference, one segment a line.")],
    more: Annotated[list[str] | None, Argument(metavar="-i HYPOTHESES", hidden=True)] = None,
    inputs: Annotated[
        list[str] | None,
        Option("-i", "--input", metavar="HYPOTHESES...", help="A file for each system.", show_default="standard input"),
    ] = None,
    by: By = "fluency",
    as_json: Json = False,
    html: Annotated[Path | None, Option(help="Write a page with a plot and the least fluent segments.")] = None,
    scores: Annotated[Path | None, Option(help="Write each segment's scores as TSV.")] = None,
    *,
    settings: Scoring,
    judges: Judges,
) -> None:
    """Count how often the reference outscores MT output. This measures fluency, not adequacy."""
    from treelet_lm.evaluation.mt import CAVEAT
    from treelet_lm.evaluation.report_tables import comparison_table, report_text, system_table

    if inputs and reference not in takewhile(lambda word: not word.startswith(("-i", "--input")), context.obj):
        raise SettingError(
            "the files after -i are systems, so the reference must come before it: mt MODEL REFERENCE -i SYSTEM..."
        )
    hypotheses = [*(inputs or ()), *(more or ())]  # an option takes one value, and the others arrive as arguments
    check_outputs([html, scores], [model, judges["kenlm"], reference, *hypotheses])
    if html and scores and html.resolve() == scores.resolve():
        raise SettingError("--html and --scores name the same file")
    result = treelet_lm.evaluate_mt(model, reference, hypotheses, by=by, **judges, **settings)
    if scores:
        save_table(scores, result.segments())
    if html:
        with replacing(html) as file:
            file.write(treelet_lm.mt_page(result).encode(errors="replace"))
    report = result.report
    overlaps = f"BLEU: {report['bleu_signature']}\nchrF: {report['chrf_signature']}"
    print(
        report_text(report, as_json, result.summary, system_table(report), comparison_table(report), CAVEAT, overlaps)
    )
