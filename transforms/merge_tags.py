"""Give each tag the name that the language says it counts as. A learned language merges tags that behave alike.

Before: (S (NP (NNTS Days)) (VP (AUX is) (VP (AUXG being) (NP (NN fun)))))
After:  (S (NP (NNS Days)) (VP (VBZ is) (VP (VBG being) (NP (NN fun)))))

Under a rich tag set an unknown word could have dozens of tags, and the parser would have to drop most of them.
"""

import numpy as np

from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import PHRASE, Trees


def apply(trees: Trees, lists: WordLists) -> Trees:
    counts_as = lists.language.heads.counts_as
    choice = np.where(trees.word == PHRASE, -1, 0)
    return trees.relabelled(choice, [""], lambda tag, _: counts_as.get(tag, tag))
