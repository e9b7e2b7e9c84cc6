"""Merge a VP with the single VP directly under it, unless it has a CC or CONJP child.

Before: (VP-MD (MD will) (VP-be (VB-be be) (VP-VBG (VBG going) (ADVP-RB (RB home)))))
After:  (VP-VBG (MD will) (VB-be be) (VBG going) (ADVP-RB (RB home)))

The lowest label survives, so a chain of auxiliaries is headed by its main verb.
"""

from dataclasses import replace

import numpy as np

from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import lean
from treelet_lm.transforms.nodes import conjunctions, phrases
from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import Trees


def apply(trees: Trees, lists: WordLists) -> Trees:
    is_vp = phrases(trees, "VP")
    label, removed = trees.label.copy(), np.zeros_like(is_vp)
    _merge(np.flatnonzero(is_vp), trees.end, is_vp, conjunctions(trees), label, removed)
    return replace(trees, label=label).without(removed)


@lean
def _merge(vps: Array, end: Array, is_vp: Array, is_conjunction: Array, label: Array, removed: Array) -> None:
    """Give each node in `vps` the `label` of a child that it merges with, and set `removed` for that child."""
    for parent in vps[::-1]:  # from the bottom up, so that a label climbs the whole chain
        child, lower, count, coordinated = parent + 1, -1, 0, False
        while child < end[parent]:
            if is_vp[child]:
                lower, count = child, count + 1
            coordinated |= is_conjunction[child]
            child = end[child]
        if count == 1 and not coordinated:
            label[parent], removed[lower] = label[lower], True
