"""Merge a VP with the single VP directly under it, unless it has a CC or CONJP child.

Before: (VP-MD (MD will) (VP-be (VB-be be) (VP-VBG (VBG going) (ADVP-RB (RB home)))))
After:  (VP-VBG (MD will) (VB-be be) (VBG going) (ADVP-RB (RB home)))

The lowest label survives, so a chain of auxiliaries is headed by its main verb.
"""

from dataclasses import replace

import numpy as np

from treelet_lm.transforms.nodes import are_coordinated, phrases
from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import Trees


def apply(trees: Trees, lists: WordLists) -> Trees:
    is_vp, label = phrases(trees, "VP"), trees.label.copy()
    removed = is_vp & (is_vp & ~are_coordinated(trees)).take(trees.parent)
    lower = np.flatnonzero(removed)
    removed[lower] = np.bincount(trees.parent[lower])[trees.parent[lower]] == 1
    lower = lower[removed[lower]]
    while (label[trees.parent[lower]] != label[lower]).any():  # a label climbs one step each time
        label[trees.parent[lower]] = label[lower]
    return replace(trees, label=label).without(removed)
