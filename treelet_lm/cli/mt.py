from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

import treelet_lm
from treelet_lm.cli.options import By, Json, JudgePath, ModelPath, PanelFlags, Scoring, check_outputs
from treelet_lm.errors import SettingError
from treelet_lm.reports.tables import save_table
from treelet_lm.support.files import replacing


def run(
    context: Context,
    model: ModelPath,
    reference: Annotated[
        str | None,
        Argument(metavar="[REFERENCE]", help="One segment a line. Without it, systems are compared with each other."),
    ] = None,
    more: Annotated[list[str] | None, Argument(metavar="-i HYPOTHESES", hidden=True)] = None,
    inputs: Annotated[
        list[str] | None,
        Option("-i", "--input", metavar="HYPOTHESES...", help="A file for each system.", show_default="standard input"),
    ] = None,
    by: By = "fluency",
    judge: JudgePath = None,
    as_json: Json = False,
    html: Annotated[Path | None, Option(help="Write a page with a plot and the least fluent segments.")] = None,
    scores: Annotated[Path | None, Option(help="Write each segment's scores as TSV.")] = None,
    *,
    settings: Scoring,
    panel: PanelFlags,
) -> None:
    """Say which MT system is more fluent, beside a reference or the others."""
    from treelet_lm.evaluation.mt import CAVEAT
    from treelet_lm.evaluation.report_tables import comparison_table, report_text, system_table

    rest = more or []  # an option takes one value, and the others arrive as arguments
    before = takewhile(lambda word: not word.startswith(("-i", "--input")), context.obj)
    if inputs and reference is not None and reference not in before:
        rest = [reference, *rest]
        reference = None
    if reference is None and not inputs:
        raise SettingError("give a reference, or systems to compare: mt MODEL [REFERENCE] -i SYSTEM...")
    hypotheses = [*(inputs or ()), *rest]
    check_outputs([html, scores], [model, judge, panel["kenlm"], reference, *hypotheses])
    if html and scores and html.resolve() == scores.resolve():
        raise SettingError("--html and --scores name the same file")
    result = treelet_lm.evaluate_mt(model, reference, hypotheses, by=by, judge=judge, **panel, **settings)
    if scores:
        save_table(scores, result.segments())
    if html:
        with replacing(html) as file:
            file.write(treelet_lm.mt_page(result).encode(errors="replace"))
    report = result.report
    parts: list[Any] = [
        f"{report['verdict']}\n{result.summary}",
        system_table(report),
        comparison_table(report),
        CAVEAT,
    ]
    if reference is not None:
        parts.append(f"BLEU: {report['bleu_signature']}\nchrF: {report['chrf_signature']}")
    print(report_text(report, as_json, *parts))
