"""The weight and the word penalty that give the best corpus BLEU, by a search over a grid."""

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from treelet_lm.evaluation.statistics import FOLDS
from treelet_lm.lines.decoder_output import detokenised
from treelet_lm.support.arrays import Array

if TYPE_CHECKING:
    from sacrebleu.metrics import BLEU

# How far a term may move the totals, beside how far the decoder's own totals lie apart.
_STRENGTHS = np.geomspace(0.01, 100, 41)
_ORDER = 4


class Segment(NamedTuple):
    texts: Sequence[str]
    terms: Array  # (3, texts): the decoder's total, the feature and the number of words
    references: Sequence[str]


def tuned(segments: Sequence[Segment], bleu: "BLEU") -> dict[str, Any]:
    """The best weight and penalty, and BLEU with neither, with both, and with those of the other folds."""
    grid = _grid(segments)
    by_fold = np.zeros((min(FOLDS, len(segments)), len(grid), 2 * _ORDER + 2), np.int64)
    for at, (texts, (totals, features, words), references) in enumerate(segments):
        rescored = totals + grid[:, :1] * features + grid[:, 1:] * words
        winners, which = np.unique(rescored.argmax(axis=1), return_inverse=True)
        by_fold[at % FOLDS] += np.array([_statistics(bleu, texts[one], references) for one in winners])[which]
    whole = by_fold.sum(axis=0)
    best = _best(bleu, whole)
    held_out = np.sum([fold[_best(bleu, whole - fold)] for fold in by_fold], axis=0)
    return {
        "weight": float(grid[best, 0]),
        "word_penalty": float(grid[best, 1]),
        "bleu_before": _score(bleu, whole[0]),
        "bleu_tuned": _score(bleu, whole[best]),
        "bleu_cross_validated": _score(bleu, held_out) if len(segments) > 1 else None,
    }


def _grid(segments: Sequence[Segment]) -> Array:
    """(points, 2): weights and penalties of two digits. The mildest come first, so that they win a tie."""
    spreads = np.array([np.ptp(segment.terms, axis=1) for segment in segments]).T
    of_totals, *of_terms = (np.median(one[one > 0]) if one.any() else 1.0 for one in spreads)
    points = product([0, *_STRENGTHS], [0, *_STRENGTHS, *-_STRENGTHS])
    scaled = np.array(sorted(points, key=lambda point: np.hypot(*point))) * of_totals / of_terms
    return np.strings.mod("%.2g", scaled).astype(float)


def _statistics(bleu: "BLEU", text: str, references: Sequence[str]) -> list[int]:
    """BLEU's matches and totals by order, and then the two lengths. They add up over segments."""
    score = bleu.corpus_score([detokenised(text)], [[detokenised(one)] for one in references])
    return [*score.counts, *score.totals, score.sys_len, score.ref_len]


def _score(bleu: "BLEU", statistics: Array) -> float:
    *counts, length, reference_length = statistics.tolist()
    return bleu.compute_bleu(counts[:_ORDER], counts[_ORDER:], length, reference_length, "exp").score


def _best(bleu: "BLEU", by_point: Array) -> int:
    return int(np.argmax([_score(bleu, statistics) for statistics in by_point]))
