"""Finding nodes by bare category, so that a rule holds whatever earlier transforms added to the labels."""

import functools

import numpy as np

from treelet_lm.labels import category
from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import inline, lean
from treelet_lm.trees import PHRASE, Trees

NOUNS = ("NN", "NNS", "NNP", "NNPS")


def phrases(trees: Trees, *categories: str) -> Array:
    """bool per node: it is a phrase of one of these categories, and so may be removed."""
    return _nodes(trees, categories, is_phrase=True)


def tags(trees: Trees, *categories: str) -> Array:
    """bool per node: it is a preterminal of one of these categories, and so has a word."""
    return _nodes(trees, categories, is_phrase=False)


def conjunctions(trees: Trees) -> Array:
    """bool per node: it joins conjuncts."""
    return tags(trees, "CC") | phrases(trees, "CONJP")


@inline
def has_child(end: Array, parent: int, is_wanted: Array) -> bool:
    child = parent + 1
    while child < end[parent] and not is_wanted[child]:
        child = end[child]
    return child < end[parent]


def bare_categories(trees: Trees) -> tuple[list[str], Array]:
    """The distinct categories, and for each of `trees.labels` its index among them."""
    return _categories_of(tuple(trees.labels))


@functools.lru_cache(maxsize=16)
def _categories_of(labels: tuple[str, ...]) -> tuple[list[str], Array]:
    """The transforms ask this of the same labels many times."""
    found = list(map(category, labels))
    ids = {name: index for index, name in enumerate(dict.fromkeys(found))}
    return list(ids), np.fromiter(map(ids.__getitem__, found), np.int32, len(found))


def _nodes(trees: Trees, categories: tuple[str, ...], is_phrase: bool) -> Array:
    names, of_label = bare_categories(trees)
    wanted = np.array([name in categories for name in names], np.bool_).take(of_label)
    found = np.zeros(len(trees.label), np.bool_)
    if wanted.any():
        _find(trees.label, trees.word, wanted, is_phrase, found)
    return found


@lean
def _find(label: Array, word: Array, wanted: Array, is_phrase: bool, found: Array) -> None:
    # Two loops, since only the second can be vectorised.
    for node in range(len(found)):
        found[node] = wanted[np.uint32(label[node])]
    for node in range(len(found)):
        found[node] &= (word[node] == PHRASE) == is_phrase
