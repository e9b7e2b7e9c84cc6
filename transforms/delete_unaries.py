"""Remove each phrase that has a single child, except the root. The lowest symbol of a chain remains.

Before: (S (NP (PRP They)) (VP (VBD tried) (S (VP (TO to) (VB sleep)))))
After:  (S (PRP They) (VP (VBD tried) (VP (TO to) (VB sleep))))
"""

import numpy as np

from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import PHRASE, Trees


def apply(trees: Trees, lists: WordLists) -> Trees:
    ends_with_next_node = np.append(trees.end[:-1] == trees.end[1:], False)
    removed = (trees.word == PHRASE) & ends_with_next_node
    removed[trees.roots[:-1]] = False
    return trees.without(removed)
