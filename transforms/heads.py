"""Mark each node with its head: the word itself, lower-cased, if it is closed-class, or else its tag.

Before: (S (NP (DT The) (NNS owls)) (VP (VBP are) (PP (IN at) (NP (NN home)))))
After:  (S-are (NP-NNS (DT-the The) (NNS owls)) (VP-are (VBP-are are) (PP-at (IN-at at) (NP-NN (NN home)))))

A word must be on the closed-class list, or a label could carry an unseen word for free. Its tag must be
closed-class too, so the verb `like` and the noun `being` stay open. The rules are in head_rules.py.
"""

import numpy as np

from treelet_lm.labels import with_head
from treelet_lm.transforms.head_rules import head_words
from treelet_lm.transforms.nodes import PUNCTUATION, bare_categories, tags
from treelet_lm.transforms.word_lists import WordLists, places_in
from treelet_lm.trees import PHRASE, Trees

CLOSED_TAGS = "IN WDT PDT WP WP$ TO WRB RP DT SYM EX POS PRP AUX AUXG CC"
VERB_TAGS = "VB VBD VBG VBN VBP VBZ"
BE_DO_HAVE = "be am is are was were been being 'm 're 's ai do does did done doing have has had having 've 'd"


def apply(trees: Trees, lists: WordLists) -> Trees:
    listed = lists.closed_class
    place = np.append(places_in(listed, trees.words), np.int32(-1)).take(trees.word)
    is_be_do_have = np.isin([*listed, ""], BE_DO_HAVE.split()).take(place) & tags(trees, *VERB_TAGS.split())
    is_closed = is_be_do_have | ((place >= 0) & tags(trees, *PUNCTUATION, *CLOSED_TAGS.split()))

    tag_names, tag_of_label = bare_categories(trees)
    mark = np.where(is_closed, place, (len(listed) + tag_of_label).take(trees.label)).take(head_words(trees))
    mark[(trees.word != PHRASE) & ~is_closed] = -1
    mark[trees.roots[:-1]] = -1
    return trees.relabelled(mark, [*listed, *tag_names], with_head)
