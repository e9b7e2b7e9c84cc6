"""The sum over each sentence's trees, with the model's own parser."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from treelet_lm.model.columns import Columns
from treelet_lm.model.lines import Lines
from treelet_lm.model.settings import Settings
from treelet_lm.scoring.methods import Estimate, forest_sums, kbest_sum, sampled_sum

if TYPE_CHECKING:
    from treelet_lm.model.model import Model


def own_columns(model: "Model", settings: Settings, lines: Lines) -> Columns:
    scorer, parser, sentences = model.scorer(settings.mix), model.contents.parser, lines.of_parsable(lines.encoded.ids)
    sums: Iterable[Estimate]
    if settings.method == "sample":
        sums = (sampled_sum(scorer, parser, ids, settings.k, settings.seed) for ids in sentences)
    elif settings.method == "kbest":
        sums = (kbest_sum(scorer, parser, ids, settings.k) for ids in sentences)
    else:
        sums = forest_sums(scorer, parser, sentences, settings.beam)
    logs, errors = np.array(list(sums), np.float64).reshape(-1, 2).T
    return lines.columns(logs + lines.spelling(), errors)
