"""Move the punctuation that ends a sentence out of its top phrase, and up to the root.

Before: (S (NP (NNS Owls)) (VP (VBP hunt)) (. .) ('' ''))
After:  (S (NP (NNS Owls)) (VP (VBP hunt))) (. .) ('' '')

A main clause then ends as every other clause does, so the two share their counts.
"""

from dataclasses import replace

import numpy as np

from treelet_lm.transforms.nodes import tags
from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import Trees


def apply(trees: Trees, lists: WordLists) -> Trees:
    is_punctuation, end = tags(trees, *lists.language.heads.punctuation), trees.end.copy()
    tops = np.flatnonzero(np.isin(trees.parent, trees.roots) & (end == end[trees.parent]))
    while len(tops):
        last = end[tops] - 1
        tops = tops[is_punctuation[last] & (trees.parent[last] == tops) & (last > tops + 1)]
        end[tops] -= 1
    return replace(trees, end=end)
