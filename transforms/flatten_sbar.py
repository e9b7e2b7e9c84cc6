"""Remove an S directly under an SBAR.

Before: (SBAR (IN that) (S (NP (NNS owls)) (VP (VBP hunt))))
After:  (SBAR (IN that) (NP (NNS owls)) (VP (VBP hunt)))
"""

import numpy as np

from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import lean
from treelet_lm.transforms.nodes import phrases
from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import Trees


def apply(trees: Trees, lists: WordLists) -> Trees:
    is_s = phrases(trees, "S")
    removed = np.zeros_like(is_s)
    _mark(np.flatnonzero(phrases(trees, "SBAR")), trees.end, is_s, removed)
    return trees.without(removed)


@lean
def _mark(sbars: Array, end: Array, is_s: Array, removed: Array) -> None:
    for parent in sbars:
        child = parent + 1
        while child < end[parent]:
            removed[child] = is_s[child]
            child = end[child]
