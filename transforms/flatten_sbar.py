"""Remove an S directly under an SBAR.

Before: (SBAR (IN that) (S (NP (NNS owls)) (VP (VBP hunt))))
After:  (SBAR (IN that) (NP (NNS owls)) (VP (VBP hunt)))
"""

from treelet_lm.transforms.nodes import phrases
from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import Trees


def apply(trees: Trees, lists: WordLists) -> Trees:
    return trees.without(phrases(trees, "S") & phrases(trees, "SBAR").take(trees.parent))
