"""Mark each node with its head: the word itself, lower-cased, if it is closed-class, or else its tag.

Before: (S (NP (DT The) (NNS owls)) (VP (VBP are) (PP (IN at) (NP (NN home)))))
After:  (S-are (NP-NNS (DT-the The) (NNS owls)) (VP-are (VBP-are are) (PP-at (IN-at at) (NP-NN (NN home)))))

A word must be on the closed-class list, or a label could carry an unseen word for free. Its tag must be
closed-class too, so the verb `like` and the noun `being` stay open.
The language has the lists and the head rules.
"""

import numpy as np

from treelet_lm.labels import with_head
from treelet_lm.transforms.head_rules import head_words
from treelet_lm.transforms.nodes import bare_categories, tags
from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import PHRASE, Trees


def apply(trees: Trees, lists: WordLists) -> Trees:
    listed, heads = lists.language.words.closed_class, lists.language.heads
    closed = np.flatnonzero(tags(trees, *heads.punctuation, *heads.closed_tags))
    verbs = np.flatnonzero(tags(trees, *heads.verb_tags))
    place = lists.places_in(listed, trees.words)
    is_auxiliary = np.array([word in heads.auxiliaries for word in [*listed, ""]]).take(place)
    closed = np.append(closed, verbs[is_auxiliary.take(trees.word.take(verbs))])

    tag_names, tag_of_label = bare_categories(trees)
    mark = np.full(len(trees.label), -1, np.int32)  # an index into the listed words followed by the tags
    mark[closed] = place.take(trees.word.take(closed))
    head = head_words(trees, heads)
    by_word, by_tag = mark.take(head), (len(listed) + tag_of_label).take(trees.label.take(head))
    mark = np.where((by_word >= 0) | (trees.word != PHRASE), by_word, by_tag)
    mark[trees.roots[:-1]] = -1
    return trees.relabelled(mark, [*listed, *tag_names], with_head)
