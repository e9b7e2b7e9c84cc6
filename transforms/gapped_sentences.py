"""Mark +G on an S or SBAR that lacks its subject: one that has a VP child before any NP child.

Before: (S (NP (PRP They)) (VP (VBD tried) (S (VP (TO to) (VB sleep)))))
After:  (S (NP (PRP They)) (VP (VBD tried) (S+G (VP (TO to) (VB sleep)))))
"""

import numpy as np

from treelet_lm.transforms.nodes import phrases
from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import Trees


def apply(trees: Trees, lists: WordLists) -> Trees:
    children = np.flatnonzero(phrases(trees, "NP", "VP") & phrases(trees, "S", "SBAR").take(trees.parent))
    clauses, first = np.unique(trees.parent[children], return_index=True)
    choice = np.full(len(trees.label), -1, np.int32)
    choice[clauses[phrases(trees, "VP")[children[first]]]] = 0
    return trees.relabelled(choice, ["+G"], lambda label, mark: label + mark)
