"""From examples' features to weights: a linear SVM, whose margins are then scaled to log odds (Platt scaling)."""

import warnings
from typing import NamedTuple

import numpy as np

from treelet_lm.judge.features import Row, Weights, keys_of
from treelet_lm.support.arrays import Array, starts_of

FOLDS = 5

_COSTS = 3e-4 * 3.0 ** np.arange(7)  # the SVM's C: the lower, the more it is regularised
_LEAST_ROWS = 3  # that have a pattern, for it to get a weight
_MEASURE_SPREAD = 3  # so that the few measures are regularised less than the many patterns


class Examples:
    """Rows as a sparse matrix. A rare pattern counts for more than a common one, and measures are standardised.

    A good row and a bad one with the same line number are a pair.
    """

    def __init__(self, rows: list[Row], is_good: Array, numbers: Array) -> None:
        from scipy.sparse import csr_array, diags_array, hstack

        keys, columns = np.unique(np.concatenate([row.patterns for row in rows]), return_inverse=True)
        starts = starts_of([len(row.patterns) for row in rows]).astype(np.int32)
        counts = csr_array((np.ones(len(columns)), columns.astype(np.int32), starts))
        counts.sum_duplicates()
        having = np.bincount(counts.indices)
        kept = np.flatnonzero(having >= _LEAST_ROWS)
        rarity = np.log1p(len(rows) / having[kept]) / np.log1p(len(rows) / _LEAST_ROWS)
        measures = np.array([list(row.measures.values()) for row in rows], float)
        self.means, self.spreads = measures.mean(axis=0), measures.std(axis=0)
        scales = _MEASURE_SPREAD / np.where(self.spreads > 1e-9, self.spreads, np.inf)
        blocks = [counts[:, kept] @ diags_array(rarity), csr_array((measures - self.means) * scales)]
        self.matrix, self.is_good, self.numbers = hstack(blocks, "csr"), is_good, numbers
        self.keys, self.scales = np.append(keys[kept], keys_of(rows[0].measures)), np.append(rarity, scales)

    def separated(self, cost: float, is_used: Array | bool = True) -> tuple[Array, float]:
        """A weight for each column, and a bias, by which rows have a margin above 0 if they are good.

        The difference within a pair is an example too. It shows what sets the kinds apart, whatever the topic.
        """
        from scipy.sparse import vstack
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC

        good, bad = np.flatnonzero(self.is_good & is_used), np.flatnonzero(~self.is_good & is_used)
        _, first, second = np.intersect1d(self.numbers[good], self.numbers[bad], return_indices=True)
        differences = self.matrix[good[first]] - self.matrix[bad[second]]
        blocks = [self.matrix[good], differences[::2], self.matrix[bad], -differences[1::2]]
        labels = np.repeat([True, True, False, False], [block.shape[0] for block in blocks])
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svm = LinearSVC(C=cost, dual=True, tol=0.05, max_iter=200, random_state=0).fit(vstack(blocks), labels)
        return svm.coef_[0], svm.intercept_[0]

    def weights(self, cost: float) -> Weights:
        """For the features as they are found, without the scaling."""
        values, bias = self.separated(cost)
        values, order = values * self.scales, np.argsort(self.keys)
        return Weights(self.keys[order], values[order], bias - values[-len(self.means) :] @ self.means)


class Calibration(NamedTuple):
    """How the margins of held-out examples become log odds, and how good those are."""

    loss: float
    accuracy: float
    slope: float
    intercept: float

    @staticmethod
    def of(margins: Array, is_good: Array) -> "Calibration":
        from sklearn.linear_model import LogisticRegression

        spread = margins.std() or 1.0
        line = LogisticRegression().fit(margins[:, None] / spread, is_good)
        slope, intercept = line.coef_[0, 0] / spread, line.intercept_[0]
        if slope < 0:  # nothing was learned that carries over
            slope, intercept = 0.0, np.log(is_good.sum() / (~is_good).sum())
        odds = slope * margins + intercept
        loss = np.logaddexp(0, np.where(is_good, -odds, odds)).mean()
        return Calibration(float(loss), float(np.mean((odds > 0) == is_good)), float(slope), float(intercept))

    def applied(self, weights: Weights) -> Weights:
        return Weights(weights.keys, self.slope * weights.values, float(self.slope * weights.bias + self.intercept))


def folds_of(is_good: Array) -> Array:
    """Each kind is cut into stretches, so that a line stays with its twin of the other kind, and with its document."""
    folds = np.empty(len(is_good), int)
    for kind in (is_good, ~is_good):
        folds[kind] = np.arange(kind.sum()) * FOLDS // kind.sum()
    return folds


def cross_validated(examples: Examples) -> tuple[float, Calibration]:
    """The best cost. Higher ones are tried until they get worse."""
    folds, margins = folds_of(examples.is_good), np.empty(len(examples.is_good))
    tried: dict[float, Calibration] = {}
    for cost in _COSTS.tolist():
        for held_out in (folds == fold for fold in range(FOLDS)):
            values, bias = examples.separated(cost, ~held_out)
            margins[held_out] = examples.matrix[held_out] @ values + bias
        tried[cost] = Calibration.of(margins, examples.is_good)
        if tried[cost].slope and tried[cost].loss > min(tried.values()).loss:
            break
    return min(tried.items(), key=lambda pair: pair[1].loss)
