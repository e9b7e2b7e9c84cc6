"""Mark each VP with its parent's bare category.

Before: (S-VBP (NP-NNS (NNS Owls)) (VP-VBP (VP-VBP (VBP hunt)) (CC-and and) (VP-VBP (VBP hoot))))
After:  (S-VBP (NP-NNS (NNS Owls)) (VP-VBP^S (VP-VBP^VP (VBP hunt)) (CC-and and) (VP-VBP^VP (VBP hoot))))
"""

import numpy as np

from treelet_lm.transforms.nodes import bare_categories, phrases
from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import Trees


def apply(trees: Trees, lists: WordLists) -> Trees:
    categories, category_of_label = bare_categories(trees)
    vps = np.flatnonzero(phrases(trees, "VP"))
    choice = np.full(len(trees.label), -1, np.int32)
    choice[vps] = category_of_label[trees.label[trees.parent[vps]]]
    return trees.relabelled(choice, categories, lambda label, parent: f"{label}^{parent}")
