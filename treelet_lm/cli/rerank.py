import math
from typing import Annotated

import typer

from treelet_lm.cli.judging import Judges, MeasureName, report_text
from treelet_lm.cli.options import ModelPath, Scoring
from treelet_lm.support.reporting import log


def run(
    model: ModelPath,
    nbest: Annotated[str, typer.Argument(metavar="NBEST", help="A Moses n-best list, or - for standard input.")] = "-",
    weight: Annotated[
        float | None,
        typer.Option(
            metavar="W", help="Add W times the feature to each total, and sort again.", show_default="1 with --best"
        ),
    ] = None,
    best: Annotated[bool, typer.Option("--best", help="Print only the words of each best hypothesis.")] = False,
    tune: Annotated[
        list[str] | None,
        typer.Option(metavar="REFERENCE", help="Find the weight with the best BLEU. Repeat for more references."),
    ] = None,
    by: Annotated[MeasureName, typer.Option(help="The feature.")] = "fluency",
    as_json: Annotated[bool, typer.Option("--json", help="Print the result of --tune as JSON.")] = False,
    *,
    settings: Scoring,
    judges: Judges,
) -> None:
    """Add the model's score to a Moses n-best list, print its best hypotheses, or tune the weight."""
    from treelet_lm.evaluation.rerank import DEFAULT_WEIGHT, best_lines, rerank, tune_weight
    from treelet_lm.evaluation.tables import tuning_table

    if weight is not None and (tune or not math.isfinite(weight)):
        raise typer.BadParameter(
            "--tune finds the weight, so leave out --weight" if tune else "--weight must be finite"
        )
    if as_json and (best or not tune):
        raise typer.BadParameter("--json prints the result of --tune, without --best")
    if judges["kenlm"] and best and not tune:
        raise typer.BadParameter("--best chooses by our model alone, so leave out --kenlm")
    settings |= judges | {"by": by}
    if tune:
        report, lists = tune_weight(model, nbest, tune, **settings)
        text = report_text(report, as_json, tuning_table(report).text(), f"BLEU: {report['bleu_signature']}")
        if best:
            log.info(text)
        lines = best_lines(lists, report["weight"]) if best else iter([text])
    elif best:
        if weight is None:
            log.info("Using the weight %g. --tune finds the one that suits your decoder.", DEFAULT_WEIGHT)
        lines = best_lines(rerank(model, nbest, **settings), DEFAULT_WEIGHT if weight is None else weight)
    else:
        lines = (line for scored in rerank(model, nbest, **settings) for line in scored.lines(weight))
    for line in lines:
        print(line)
