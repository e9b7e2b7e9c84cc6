"""Remove an NP directly under an NP, unless it is coordinated or in apposition.

Before: (NP (NP (NN grain) (NNS sales)) (PP (IN by) (NP (NP (NNP Ada)) (, ,) (NP (DT a) (NN farmer)))))
After:  (NP (NN grain) (NNS sales) (PP (IN by) (NP (NP (NNP Ada)) (, ,) (NP (DT a) (NN farmer)))))

It is coordinated if it has a CC or CONJP sibling, and in apposition if it is either NP of `NP , NP`.
The NML of revised treebanks counts as an NP.
"""

import numpy as np

from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import lean
from treelet_lm.transforms.nodes import conjunctions, has_child, phrases, tags
from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import Trees


def apply(trees: Trees, lists: WordLists) -> Trees:
    is_np = phrases(trees, "NP", "NML")
    removed = np.zeros_like(is_np)
    _mark(np.flatnonzero(is_np), trees.end, is_np, conjunctions(trees), tags(trees, ","), removed)
    return trees.without(removed)


@lean
def _mark(nps: Array, end: Array, is_np: Array, is_conjunction: Array, is_comma: Array, removed: Array) -> None:
    """Set `removed` for the children of the nodes in `nps` that are to go. The other arrays are per node."""
    for parent in nps:
        if has_child(end, parent, is_conjunction):
            continue
        child, appositive = parent + 1, -1
        while child < end[parent]:
            after = end[child]
            if is_np[child] and after + 1 < end[parent] and is_comma[after] and is_np[after + 1]:
                appositive = after + 1
            else:
                removed[child] = is_np[child] and child != appositive
            child = after
