"""Logistic regression over hashed features. A case chooses among the labels that were seen in cases of its kind."""

import numpy as np

from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.compiled import inline, lean

_WEIGHT_BITS = 21
_RATES = (0.15, 0.08, 0.03)  # of learning, in each pass
_NEGLIGIBLE = 0.003  # an error in a probability that is not worth a step
_ODD = 0x9E3779B1


class Classifier:
    """The empty label is special: it means that there is nothing to label."""

    def __init__(self, kind: Array, features: Array, labels: list[str]) -> None:
        """`kind` is uint32 per case, and `features` uint32 (cases, features)."""
        self._labels = sorted({"", *labels})
        label = np.fromiter(map({name: index for index, name in enumerate(self._labels)}.get, labels), np.int64)
        self._kinds, kind = np.unique(kind, return_inverse=True)
        choices, right = np.unique(kind * len(self._labels) + label, return_inverse=True)
        self._choices = choices % len(self._labels)  # for each kind in turn
        self._starts = starts_of(np.bincount(choices // len(self._labels)))
        self._weights = np.zeros((1 << _WEIGHT_BITS) + len(self._labels), np.float32)
        rng, uncertain = np.random.default_rng(0), np.flatnonzero(np.diff(self._starts)[kind] > 1)
        for rate in _RATES:
            order = rng.permutation(uncertain)
            _learn(self._weights, self._starts, kind[order], features[order], right[order], rate, self._scratch())

    def predict(self, kind: Array, features: Array) -> tuple[list[str | None], Array]:
        """For each case, its likeliest label but for the empty one, and the probability that it has a label at all.

        The first is empty if its kind never had a label, and None if its kind was never seen.
        """
        at = np.minimum(np.searchsorted(self._kinds, kind), len(self._kinds) - 1)
        best, chance = np.empty(len(at), np.int64), np.empty(len(at))
        _predict(self._weights, self._starts, self._choices, at, features, self._scratch(), best, chance)
        best[self._kinds[at] != kind] = len(self._labels)
        return np.array([*self._labels, None], object)[best].tolist(), chance

    def _scratch(self) -> Array:
        return np.empty(len(self._labels), np.float32)


@inline
def _first_weight(feature: int, kind: int) -> int:
    """A feature's weights for the choices of a kind lie side by side."""
    return ((feature + kind) * _ODD & 0xFFFFFFFF) >> 32 - _WEIGHT_BITS


@inline
def _softmax(weights: Array, features: Array, kind: int, probabilities: Array) -> None:
    """Fill `probabilities`, float32 (choices of this kind,), with the softmax of one case's summed weights."""
    for choice in range(len(probabilities)):
        probabilities[choice] = 0
    for feature in features:
        own = weights[_first_weight(feature, kind) :]
        for choice in range(len(probabilities)):
            probabilities[choice] += own[choice]
    highest, total = probabilities[0], np.float32(0)
    for score in probabilities:
        highest = max(highest, score)
    for choice in range(len(probabilities)):
        probabilities[choice] = np.exp(probabilities[choice] - highest)
        total += probabilities[choice]
    for choice in range(len(probabilities)):
        probabilities[choice] /= total


@lean
def _learn(
    weights: Array, starts: Array, kind: Array, features: Array, right: Array, rate: float, scratch: Array
) -> None:
    """One pass of stochastic gradient descent. `right` is each case's index among the choices of all kinds."""
    for case in range(len(kind)):
        error = scratch[: starts[kind[case] + 1] - starts[kind[case]]]
        _softmax(weights, features[case], kind[case], error)
        choice = right[case] - starts[kind[case]]
        error[choice] -= 1
        if error[choice] < -_NEGLIGIBLE:
            for feature in features[case]:
                own = weights[_first_weight(feature, kind[case]) :]
                for choice in range(len(error)):
                    own[choice] -= np.float32(rate) * error[choice]


@lean
def _predict(
    weights: Array,
    starts: Array,
    choices: Array,
    kind: Array,
    features: Array,
    scratch: Array,
    best: Array,
    chance: Array,
) -> None:
    """Fill `best` and `chance`, both (cases,), as `Classifier.predict` describes them. The empty label is 0.

    `choices[starts[k] : starts[k + 1]]` are the labels of kind k.
    """
    for case in range(len(kind)):
        labels = choices[starts[kind[case]] : starts[kind[case] + 1]]
        probabilities = scratch[: len(labels)]
        _softmax(weights, features[case], kind[case], probabilities)
        best[case], chance[case], highest = 0, 0.0, -1.0
        for choice, label in enumerate(labels):
            if label:
                chance[case] += probabilities[choice]
                if probabilities[choice] > highest:
                    best[case], highest = label, probabilities[choice]
