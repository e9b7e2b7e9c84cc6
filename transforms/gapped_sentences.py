"""Mark +G on an S or SBAR that lacks its subject: one that has a VP child before any NP child.

Before: (S (NP (PRP They)) (VP (VBD tried) (S (VP (TO to) (VB sleep)))))
After:  (S (NP (PRP They)) (VP (VBD tried) (S+G (VP (TO to) (VB sleep)))))
"""

import numpy as np

from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import lean
from treelet_lm.transforms.nodes import phrases
from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import Trees


def apply(trees: Trees, lists: WordLists) -> Trees:
    clauses = np.flatnonzero(phrases(trees, "S", "SBAR"))
    choice = np.full(len(trees.label), -1, np.int32)
    _mark(clauses, trees.end, phrases(trees, "NP"), phrases(trees, "VP"), choice)
    return trees.relabelled(choice, ["+G"], lambda label, mark: label + mark)


@lean
def _mark(clauses: Array, end: Array, is_np: Array, is_vp: Array, choice: Array) -> None:
    for clause in clauses:
        child = clause + 1
        while child < end[clause] and not is_np[child] and not is_vp[child]:
            child = end[child]
        if child < end[clause] and is_vp[child]:
            choice[clause] = 0
