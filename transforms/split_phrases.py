"""Name a phrase after its parent too, where the language lists that pair as counting for the phrase.

Before: (S (NP (NNS Owls)) (VP (VBP hunt) (PP (IN at) (NP (NN night)))))
After:  (S (NP (NNS Owls)) (VP (VBP hunt) (PP (IN at) (NP.PP (NN night)))))

Here `NP.PP` counts as `NP`. A learned language lists the few pairs whose children differ most from the rest, such as
a relative clause's from a main clause's. The new name is a category of its own to the parser and to every context.
"""

import numpy as np

from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import PHRASE, Trees


def apply(trees: Trees, lists: WordLists) -> Trees:
    listed = lists.language.heads.counts_as
    choice = np.where((trees.word == PHRASE) & (trees.parent >= 0), trees.label[trees.parent], -1)
    return trees.relabelled(
        choice, trees.labels, lambda label, parent: name if (name := f"{label}.{parent}") in listed else label
    )
