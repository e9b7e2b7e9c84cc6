"""Finding nodes by bare category, so that a rule holds whatever earlier transforms added to the labels."""

import numpy as np

from treelet_lm.labels import category
from treelet_lm.support.arrays import Array
from treelet_lm.support.strings import label_ids
from treelet_lm.trees import PHRASE, Trees

NOUNS = ("NN", "NNS", "NNP", "NNPS")


def phrases(trees: Trees, *categories: str) -> Array:
    """bool per node: it is a phrase of one of these categories, and so may be removed."""
    return trees.has_category(*categories) & (trees.word == PHRASE)


def tags(trees: Trees, *categories: str) -> Array:
    """bool per node: it is a preterminal of one of these categories, and so has a word."""
    return trees.has_category(*categories) & (trees.word != PHRASE)


def are_coordinated(trees: Trees) -> Array:
    """bool per node: one of its children joins conjuncts."""
    found = np.zeros(len(trees.label), np.bool_)
    found[trees.parent[tags(trees, "CC") | phrases(trees, "CONJP")]] = True
    return found


def bare_categories(trees: Trees) -> tuple[list[str], Array]:
    """The distinct categories, and for each of `trees.labels` its index among them."""
    return label_ids(map(category, trees.labels))
