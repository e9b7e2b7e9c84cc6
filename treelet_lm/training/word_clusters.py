"""Word classes by exchange clustering (Kneser and Ney 1993), for the views `class` and `group`.

Each word moves in turn to the class that gives a class bigram model the highest likelihood. Only the most
frequent words are clustered; the rest, and the unknown, are classed by their usual tag.
"""

from collections.abc import Iterable

import numpy as np

from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.jit.compiled import inline, kernel

CLASSES = {"class": 400, "group": 64}
SAMPLE_WORDS = 4_000_000

_MOST_WORDS = 60_000
_LEAST_COUNT = 4
_SWEEPS = 4
F = np.float32


def word_clusters(texts: Iterable[Array], usual_category: Array, classes: int) -> Array:
    """A class from 1 up for each word id. `texts` are word ids, with start markers between sentences."""
    text = np.concatenate(list(texts))
    counts = np.bincount(text, minlength=len(usual_category))
    frequent = np.argsort(-counts, kind="stable")[: min(_MOST_WORDS, np.count_nonzero(counts >= _LEAST_COUNT))]
    # The rare words of a category are clustered as one word.
    unit = len(frequent) + np.unique(usual_category, return_inverse=True)[1]
    unit[frequent] = np.arange(len(frequent))
    units, text = int(unit.max()) + 1, unit[text]
    neighbours = []
    for ours, theirs in ((text[:-1], text[1:]), (text[1:], text[:-1])):
        pairs, times = np.unique(ours * units + theirs, return_counts=True)
        neighbours.append((starts_of(np.bincount(pairs // units, minlength=units)), pairs % units, times.astype(F)))
    cluster = np.minimum(np.arange(units), classes - 1)
    bigrams = np.bincount(cluster[text[:-1]] * classes + cluster[text[1:]], minlength=classes**2)
    bigrams = bigrams.reshape(classes, classes).astype(F)
    _exchange(tuple(neighbours), np.array([bigrams.T, bigrams]), bigrams.sum(axis=1), cluster)
    return cluster[unit] + 1


@inline
def _log(number: np.float32) -> np.float32:
    """Good to five digits, and unlike the library's it vectorises."""
    bits = F(number).view(np.int32)
    mantissa = np.int32(bits & 0x7FFFFF | 127 << 23).view(F)
    ratio = (mantissa - F(1.4142135)) / (mantissa + F(1.4142135))
    series = ratio * (F(2) + ratio * ratio * (F(0.6666667) + F(0.41) * ratio * ratio))
    return (F(np.int32(bits >> 23)) - F(126.5)) * F(0.6931472) + series


@inline
def _add_gains(gains: Array, counts: Array, added: np.float32, sign: np.float32) -> None:
    """Add to `gains[c]` how much n log n - n grows when `added` joins n = `counts[c]`, times `sign`. Both are
    (classes,).

    That is the integral of log n, which is taken near the midpoint, or exactly from zero.
    """
    from_zero = _log(added) - F(1)
    for index in range(len(gains)):
        count = counts[index]
        growth = _log(count + F(0.45) * added) if count > 0 else from_zero
        gains[index] += sign * added * growth


@kernel
def _exchange(neighbours: tuple[tuple[Array, Array, Array], ...], bigrams: Array, sizes: Array, cluster: Array) -> None:
    """Move each word to its best class, _SWEEPS times over. This changes `cluster`, int64 (words,), and the counts.

    `bigrams[side, a, b]`, float32 (2, classes, classes), counts how often class b has class a after it (side 0) or
    before it (side 1), and `sizes` counts each class's tokens. `neighbours[side]` is a sparse matrix of the same for
    words: where each word's row starts, the other words, and their counts.
    """
    classes = len(sizes)
    beside, gains = np.zeros((2, classes), F), np.empty(classes, F)
    for _ in range(_SWEEPS):
        for word in range(len(cluster)):
            size = F(0)
            for side, (starts, others, times) in enumerate(neighbours):
                for index in range(starts[word], starts[word + 1]):
                    if others[index] != word:
                        beside[side, cluster[others[index]]] += times[index]
                    size += times[index] * F(0.5)
            for sign in (F(-1), F(1)):
                gains[:] = 0
                for side in range(2):
                    for other in range(classes):
                        if beside[side, other]:
                            bigrams[side, other, cluster[word]] += sign * beside[side, other]
                            bigrams[1 - side, cluster[word], other] += sign * beside[side, other]
                sizes[cluster[word]] += sign * size
                if sign < 0 and size:
                    for side in range(2):
                        for other in range(classes):
                            if beside[side, other]:
                                _add_gains(gains, bigrams[side, other], beside[side, other], F(1))
                    _add_gains(gains, sizes, size, F(-2))
                    cluster[word] = np.argmax(gains)
            beside[:] = 0
