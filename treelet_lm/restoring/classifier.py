"""A linear model for each kind of case, which chooses among the labels that were seen in that kind."""

import numpy as np

from treelet_lm.support.arrays import Array
from treelet_lm.support.linear import linear_weights

_SHARPNESS = 2  # from scores to log odds


class Classifier:
    """The empty label is special: it means that there is nothing to label."""

    def __init__(self, kind: Array, features: Array, labels: list[str]) -> None:
        """`kind` is uint32 per case, and `features` uint32 (cases, features)."""
        self._models: dict[int, tuple[Array, Array, Array]] = {}  # by kind: labels, features and their weights
        names, label = np.unique(labels, return_inverse=True)
        for one in np.unique(kind).tolist():
            choices, right = np.unique(label[kind == one], return_inverse=True)
            no_choice = features[0, :1], np.zeros((1, 1))
            known, weights = linear_weights(features[kind == one], right) if len(choices) > 1 else no_choice
            self._models[one] = names[choices], known, weights

    def predict(self, kind: Array, features: Array) -> tuple[list[str | None], Array]:
        """For each case, its likeliest label but for the empty one, and the probability that it has a label at all.

        The first is empty if its kind never had a label, and None if its kind was never seen.
        """
        best, chance = np.full(len(kind), None), np.zeros(len(kind))
        for one in self._models.keys() & np.unique(kind).tolist():
            (labels, known, weights), cases = self._models[one], np.flatnonzero(kind == one)
            at = np.searchsorted(known, features[cases]) % len(known)
            scores = np.einsum("cf,cfl->cl", known[at] == features[cases], weights[at], dtype=np.float64)
            odds = np.exp(_SHARPNESS * scores)
            shares = odds / odds.sum(axis=1, keepdims=True) * (labels != "")
            best[cases], chance[cases] = labels[shares.argmax(axis=1)].tolist(), shares.sum(axis=1)
        return best.tolist(), chance
