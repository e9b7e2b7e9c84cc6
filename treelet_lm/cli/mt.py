from itertools import takewhile
from pathlib import Path
from typing import Annotated

import typer

from treelet_lm.cli.judging import By, Judges, report_text, write_rows
from treelet_lm.cli.options import Json, ModelPath, Scoring, check_output
from treelet_lm.support.files import replacing


def run(
    context: typer.Context,
    model: ModelPath,
    reference: Annotated[str, typer.Argument(metavar="REFERENCE", help="The reference, one segment a line.")],
    more: Annotated[list[str] | None, typer.Argument(metavar="-i HYPOTHESES", hidden=True)] = None,
    inputs: Annotated[
        list[str] | None,
        typer.Option(
            "-i", "--input", metavar="HYPOTHESES...", help="A file for each system.", show_default="standard input"
        ),
    ] = None,
    by: By = "fluency",
    as_json: Json = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a page with a plot and the least fluent segments.")
    ] = None,
    scores: Annotated[Path | None, typer.Option(metavar="FILE", help="Write each segment's scores as TSV.")] = None,
    *,
    settings: Scoring,
    judges: Judges,
) -> None:
    """Count how often the reference outscores MT output. This measures fluency, not adequacy."""
    from treelet_lm.evaluation.mt import CAVEAT, evaluate_mt
    from treelet_lm.evaluation.mt_page import mt_page
    from treelet_lm.evaluation.tables import comparison_table, system_table

    if inputs and reference not in takewhile(lambda word: not word.startswith(("-i", "--input")), context.obj):
        raise typer.BadParameter(
            "the files after -i are systems, so the reference must come before it: mt MODEL REFERENCE -i SYSTEM..."
        )
    hypotheses = [*(inputs or ()), *(more or ())]  # an option takes one value, and the others arrive as arguments
    for output in filter(None, (html, scores)):
        check_output(output, [model, judges["kenlm"], reference, *hypotheses])
    if html and scores and html.resolve() == scores.resolve():
        raise typer.BadParameter("--html and --scores name the same file")
    result = evaluate_mt(model, reference, hypotheses, by=by, **judges, **settings)
    if scores:
        write_rows(scores, result.segments())
    if html:
        with replacing(html) as file:
            file.write(mt_page(result).encode(errors="replace"))
    report = result.report
    tables = [table.text() for table in (system_table(report), comparison_table(report)) if table.rows]
    overlaps = f"BLEU: {report['bleu_signature']}\nchrF: {report['chrf_signature']}"
    print(report_text(report, as_json, result.summary, *tables, CAVEAT, overlaps))
