"""The weight of one feature that gives the best corpus BLEU, by exact line search (Och 2003)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treelet_lm.evaluation.decoded import detokenised
from treelet_lm.support.arrays import Array

FOLDS = 10

_ORDER = 4


class Envelope(NamedTuple):
    """The hypotheses of one segment that win at some weight from 0 up."""

    weights: Array  # rising from 0: where each starts to win
    statistics: Array  # (winners, 10): BLEU's matches and totals by order, then the two lengths

    def at(self, weight: float) -> Array:
        return self.statistics[max(int(np.searchsorted(self.weights, weight)) - 1, 0)]


class Bleu:
    """sacreBLEU's default BLEU, from statistics that add up over segments."""

    def __init__(self, lowercase: bool) -> None:
        from sacrebleu.metrics import BLEU

        self._metric = BLEU(lowercase=lowercase, force=True)

    @property
    def signature(self) -> str:
        return str(self._metric.get_signature())

    def statistics(self, hypothesis: str, references: Sequence[str]) -> list[int]:
        score = self._metric.corpus_score([detokenised(hypothesis)], [[detokenised(one)] for one in references])
        return [*score.counts, *score.totals, score.sys_len, score.ref_len]

    def score(self, statistics: Array) -> float:
        *counts, length, reference_length = statistics.tolist()
        return self._metric.compute_bleu(counts[:_ORDER], counts[_ORDER:], length, reference_length, "exp").score


def winners(totals: Array, features: Array) -> tuple[list[float], list[int]]:
    """The upper envelope of the lines `total + weight * feature`: where each piece starts, and its line."""
    weights, best = [0.0], [int(np.argmax(totals))]
    while len(steeper := np.flatnonzero(features > features[best[-1]])):
        crossings = (totals[best[-1]] - totals[steeper]) / (features[steeper] - features[best[-1]])
        weights.append(max(float(crossings.min()), weights[-1]))
        best.append(int(steeper[np.argmin(crossings)]))
    return weights, best


def best_weight(envelopes: Sequence[Envelope], bleu: Bleu) -> float:
    """The middle of the range of weights with the best BLEU, or 0 if none beats the decoder."""
    weights = np.concatenate([envelope.weights[1:] for envelope in envelopes])
    changes = np.concatenate([np.diff(envelope.statistics, axis=0) for envelope in envelopes])
    order = np.argsort(weights)
    start = np.sum([envelope.statistics[0] for envelope in envelopes], axis=0)
    weights, statistics = weights[order], start + np.cumsum(changes[order], axis=0)
    ends = np.append(weights[1:], 2 * weights[-1:] + 1)
    chosen, best = 0.0, bleu.score(start)
    for low, high, summed in zip(weights.tolist(), ends.tolist(), statistics, strict=True):
        if high - low > 1e-9 * high and (score := bleu.score(summed)) > best:
            chosen, best = _short_number_within(low, high), score
    return chosen


def _short_number_within(low: float, high: float) -> float:
    """Near the middle, so that the weight as printed gives the same result."""
    rounded = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(3, 18))
    return next(number for number in rounded if low < number < high)


def bleu_at(envelopes: Sequence[Envelope], weight: float, bleu: Bleu) -> float:
    return bleu.score(np.sum([envelope.at(weight) for envelope in envelopes], axis=0))


def cross_validated_bleu(envelopes: Sequence[Envelope], bleu: Bleu) -> float | None:
    """Each segment is reranked with a weight that was tuned on the other folds."""
    folds = min(FOLDS, len(envelopes))
    if folds < 2:
        return None
    chosen = []
    for fold in range(folds):
        weight = best_weight([one for at, one in enumerate(envelopes) if at % folds != fold], bleu)
        chosen += [envelope.at(weight) for envelope in envelopes[fold::folds]]
    return bleu.score(np.sum(chosen, axis=0))
