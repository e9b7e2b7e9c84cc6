"""Tag the nouns of time NNT, or NNTS in the plural, wherever they stand.

Before: (S (NP (NNS Owls)) (VP (VBD slept) (NP (NN today)) (PP (IN for) (NP (NNS hours)))))
After:  (S (NP (NNS Owls)) (VP (VBD slept) (NP (NNT today)) (PP (IN for) (NP (NNTS hours)))))

They are those on a list, since parser output has no NP-TMP to go by. Proper nouns such as Monday count.
"""

import numpy as np

from treelet_lm.transforms.nodes import NOUNS, tags
from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import Trees


def apply(trees: Trees, lists: WordLists) -> Trees:
    is_listed = lists.places_in(lists.language.words.temporal_nouns, trees.words) >= 0
    nouns = np.flatnonzero(tags(trees, *NOUNS))
    choice = np.full(len(trees.label), -1, np.int32)
    choice[nouns[is_listed.take(trees.word.take(nouns))]] = 0
    return trees.relabelled(choice, ["NNT"], lambda tag, new: new + "S" if tag.endswith("S") else new)
