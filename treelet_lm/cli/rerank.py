import math
from typing import Annotated

from typer import Argument, Option

import treelet_lm
from treelet_lm.cli.options import JudgePath, MeasureName, ModelPath, PanelFlags, Scoring
from treelet_lm.errors import SettingError
from treelet_lm.support.progress import log


def run(
    model: ModelPath,
    nbest: Annotated[str, Argument(metavar="NBEST", help="A Moses n-best list, or - for standard input.")] = "-",
    weight: Annotated[
        float | None,
        Option(
            metavar="W", help="Add W times the feature to each total, and sort again.", show_default="1 with --best"
        ),
    ] = None,
    word_penalty: Annotated[
        float | None,
        Option(
            metavar="P",
            help="Add P to each total for each of its words.",
            show_default="0; with --best alone, a word's mean cost",
        ),
    ] = None,
    best: Annotated[bool, Option("--best", help="Print only the words of each best hypothesis.")] = False,
    tune: Annotated[
        list[str] | None,
        Option(metavar="REFERENCE", help="Find the W and P with the best BLEU. Repeat for more references."),
    ] = None,
    by: Annotated[MeasureName, Option(help="The feature.")] = "log-prob",
    judge: JudgePath = None,
    as_json: Annotated[bool, Option("--json", help="Print the result of --tune as JSON.")] = False,
    *,
    settings: Scoring,
    panel: PanelFlags,
) -> None:
    """Add the model's score to a Moses n-best list, print its best hypotheses, or tune its weight."""
    from treelet_lm.evaluation.report_tables import report_text, tuning_table
    from treelet_lm.evaluation.rerank import DEFAULT_WEIGHT

    given = {name: value for name, value in (("weight", weight), ("word_penalty", word_penalty)) if value is not None}
    if given and tune:
        raise SettingError("--tune finds both, so leave out --weight and --word-penalty")
    if not all(map(math.isfinite, given.values())):
        raise SettingError("--weight and --word-penalty must be finite")
    if as_json and (best or not tune):
        raise SettingError("--json prints the result of --tune, without --best")
    if panel["kenlm"] and best and not tune:
        raise SettingError("--best chooses by our model alone, so leave out --kenlm")
    settings |= panel | {"by": by, "judge": judge}
    if tune:
        report, lists = treelet_lm.tune_weight(model, nbest, tune, **settings)
        text = report_text(report, as_json, tuning_table(report), f"BLEU: {report['bleu_signature']}")
        if best:
            log.info(text)
        lines = treelet_lm.best_lines(lists, report["weight"], report["word_penalty"]) if best else iter([text])
    elif best:
        if weight is None:
            log.info("Using the weight %g. --tune finds the weight and penalty that suit your decoder.", DEFAULT_WEIGHT)
        lines = treelet_lm.best_lines(treelet_lm.rerank(model, nbest, **settings), **given)
    else:
        lines = (line for scored in treelet_lm.rerank(model, nbest, **settings) for line in scored.lines(**given))
    for line in lines:
        print(line)
