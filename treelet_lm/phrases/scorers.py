"""How strongly two adjacent words attract, from their counts and the number of words in all."""

from collections.abc import Callable

import numpy as np

from treelet_lm.support.arrays import Array

Scorer = Callable[[Array, Array, Array, int, int], Array]


def npmi(pair: Array, left: Array, right: Array, total: int, min_count: int) -> Array:
    """log(N n(v,w) / (n(v) n(w))) / log(N / n(v,w)), from -1 to 1 (Bouma 2009)."""
    return np.log(total / left * (pair / right)) / np.log(total / pair)


def word2vec(pair: Array, left: Array, right: Array, total: int, min_count: int) -> Array:
    """N (n(v,w) - min_count) / (n(v) n(w)), from 0 up (Mikolov et al. 2013)."""
    return (pair - min_count) / left / right * total


SCORERS = {"npmi": npmi, "word2vec": word2vec}
THRESHOLDS = {"npmi": 0.5, "word2vec": 100.0}  # the defaults
