"""The sum over each sentence's trees, with the model's own parser: all at once, or word by word."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from treelet_lm.latent.scorer import LatentScorer
from treelet_lm.model.columns import Columns
from treelet_lm.model.lines import Lines
from treelet_lm.model.settings import PARSING_BEAM, Settings
from treelet_lm.scoring.methods import Estimate, forest_sums, kbest_sum, sampled_sum
from treelet_lm.support.arrays import Array

if TYPE_CHECKING:
    from treelet_lm.model.model import Model


def own_columns(model: "Model", settings: Settings, lines: Lines) -> Columns:
    if settings.method == "incremental":
        return lines.columns(np.array([logs.sum() for logs in word_logs(model, settings, lines)]))
    scorer, parser, sentences = model.scorer(settings.mix), model.contents.parser, lines.of_parsable(lines.encoded.ids)
    sums: Iterable[Estimate]
    if settings.method == "sample":
        sums = (sampled_sum(scorer, parser, ids, settings.k, settings.seed) for ids in sentences)
    elif isinstance(scorer, LatentScorer):
        beam, k = (PARSING_BEAM, settings.k) if settings.method == "kbest" else (settings.chosen_beam, None)
        sums = (Estimate(scorer.sentence_log(parser, ids, beam, k)) for ids in sentences)
    elif settings.method == "kbest":
        sums = (kbest_sum(scorer, parser, ids, settings.k) for ids in sentences)
    else:
        sums = forest_sums(scorer, parser, sentences, settings.chosen_beam)
    logs, errors = np.array(list(sums), np.float64).reshape(-1, 2).T
    return lines.columns(logs + lines.spelling(), errors)


def word_logs(model: "Model", settings: Settings, lines: Lines) -> list[Array]:
    """For each sentence to score, (words + 1, 2): the syntactic and the lexical part of each word and of the end.

    The lexical part includes an unknown word's spelling. Logarithms are natural.
    """
    sentences = model.chart(settings).read_sentences(lines.of_parsable(lines.encoded.ids))
    for logs, spelling in zip(sentences, lines.of_parsable(lines.encoded.spelling), strict=True):
        logs[:-1, 1] += spelling
    if settings.kenlm:
        ngrams = model.ngrams(settings.kenlm)
        for logs, theirs in zip(sentences, ngrams.logs(lines, ngrams.seen(lines)), strict=True):
            total = interpolated(logs.sum(axis=1), theirs, settings)
            logs[:, 0] = interpolated(logs[:, 0], 0.0, settings)  # an n-gram model spends nothing on syntax
            logs[:, 1] = total - logs[:, 0]
    return sentences


def interpolated(ours: Any, theirs: Any, settings: Settings) -> Any:
    """log((1 - W) * exp(ours) + W * exp(theirs)), of numbers or arrays."""
    weight = settings.interpolate or 0.0
    with np.errstate(divide="ignore"):
        return np.logaddexp(ours + np.log1p(-weight), theirs + np.log(weight))
