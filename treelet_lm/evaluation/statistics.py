"""Comparing scores: wins and ties, thresholds, and the bootstrap."""

import numpy as np

from treelet_lm.support.arrays import Array

WIN, TIE, LOSS = 1.0, 0.5, 0.0
RESAMPLES = 1000
FOLDS = 10  # of cross-validation

# Both models add in single precision, so the same terms in another order can differ by this much.
_ROUNDING = 1e-6


def outcomes(first: Array, second: Array) -> Array:
    """WIN where `first` is the higher, LOSS where `second` is, else TIE."""
    tied = np.isclose(first, second, rtol=_ROUNDING, atol=_ROUNDING)
    return np.where(tied, TIE, np.where(first > second, WIN, LOSS))


def threshold_accuracy(good: Array, bad: Array, threshold: float) -> float:
    """The share of all sentences that are judged rightly, if those above the threshold are called good."""
    return float((good > threshold).sum() + (bad <= threshold).sum()) / (len(good) + len(bad))


def matthews(good: Array, bad: Array, threshold: float | Array) -> Array:
    """The Matthews correlation coefficient at each threshold. It is 0 where all sentences get one verdict."""
    missed, rejected = (np.searchsorted(np.sort(one), threshold, "right").astype(float) for one in (good, bad))
    size, below = len(good) + len(bad), missed + rejected
    spread = np.sqrt(below * (size - below) * len(good) * len(bad))
    return (rejected * len(good) - missed * len(bad)) / np.maximum(spread, 1)


def best_threshold(good: Array, bad: Array, by_matthews: bool = False) -> float:
    """The one with the best accuracy or MCC, halfway between two scores. Of several as good, the middle one."""
    scores = np.unique(np.concatenate((good, bad)))
    cuts = np.concatenate(([scores[0] - 1], (scores[:-1] + scores[1:]) / 2, [scores[-1] + 1]))
    if by_matthews:
        gain = matthews(good, bad, cuts)
    else:
        gain = np.searchsorted(np.sort(bad), cuts, "right") - np.searchsorted(np.sort(good), cuts, "right")
    best = np.flatnonzero(gain == gain.max())
    return float(cuts[best[len(best) // 2]])


def resampled_means(rows: Array, seed: int) -> Array:
    """(rows, RESAMPLES): each row's mean over columns drawn with replacement, the same for all rows."""
    rng, size = np.random.default_rng(seed), rows.shape[1]
    draws = (np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(RESAMPLES))
    return np.array([rows @ times for times in draws]).T / size


def interval(resampled: Array) -> list[float]:
    """The central 95%."""
    return np.percentile(resampled, [2.5, 97.5]).tolist()


def p_value(difference: float, resampled: Array) -> float:
    """Two-sided, by the paired bootstrap: how often a difference shifted to zero is as large as that seen."""
    as_large = np.abs(resampled - difference) >= abs(difference) - 1e-12
    return float(as_large.sum() + 1) / (len(resampled) + 1)
