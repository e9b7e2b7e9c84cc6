"""Remove an NP directly under an NP, unless it is coordinated or in apposition.

Before: (NP (NP (NN grain) (NNS sales)) (PP (IN by) (NP (NP (NNP Ada)) (, ,) (NP (DT a) (NN farmer)))))
After:  (NP (NN grain) (NNS sales) (PP (IN by) (NP (NP (NNP Ada)) (, ,) (NP (DT a) (NN farmer)))))

It is coordinated if it has a CC or CONJP sibling, and in apposition if it is either NP of `NP , NP`.
The NML of revised treebanks counts as an NP.
"""

import numpy as np

from treelet_lm.transforms.nodes import are_coordinated, phrases, tags
from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import Trees


def apply(trees: Trees, lists: WordLists) -> Trees:
    is_np = phrases(trees, "NP", "NML")
    removed = is_np & (is_np & ~are_coordinated(trees)).take(trees.parent)
    first = np.flatnonzero(removed)
    first = first[trees.end[first] + 1 < trees.end[trees.parent[first]]]  # with room for a comma and a second
    first = first[tags(trees, ",")[trees.end[first]] & is_np[trees.end[first] + 1]]
    removed[first] = removed[trees.end[first] + 1] = False
    return trees.without(removed)
