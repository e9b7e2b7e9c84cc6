"""Turn dependency trees into phrases that are marked with their heads. It stands in for all the other transforms.

Before: (root (nsubj (NOUN^Number=Plur Owls)) (VERB^VerbForm=Fin hunt) (obl (case (ADP^ at)) (NOUN^ night)))
After:  (S-verb (NOUN.Plur-noun.plur Owls) (VERB.Fin-verb hunt) (PP-at (ADP-at at) (NOUN-noun night)))

`language/learning_features.py` says how a word gets its tag and its head mark. A phrase is then a word with its
dependents, named after the word's part of speech, but for these changes:

- A function word heads a phrase around the word that it depends on.
- What follows an open-class dependent before a verb is a phrase again, and a verb phrase with a subject is a clause.
- In a language that mostly puts its heads last, a phrase instead has one dependent, and the rest is a phrase again.
  Little shows where such a phrase began, so the parser has many trees to pack, and short rules pack best.
- The punctuation that ends a sentence hangs from the root.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treelet_lm.labels import ROOT, category
from treelet_lm.language.learning_features import Scheme
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, kernel
from treelet_lm.support.strings import label_ids
from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import PHRASE, Trees

# Parts of speech are those of Universal Dependencies. Any other names a phrase of its own.
_PHRASE_OF_TAG = {
    **dict.fromkeys(("NOUN", "PROPN", "PRON", "NUM", "DET", "SYM"), "NP"),
    **dict.fromkeys(("VERB", "AUX"), "VP"),
    **dict.fromkeys(("PART", "INTJ", "PUNCT", "X"), "XP"),
    **{"ADJ": "ADJP", "ADV": "ADVP", "ADP": "PP", "SCONJ": "SBAR", "CCONJ": "CONJP"},
}
_PHRASE_OF_FUNCTION_WORD = {"case": "PP", "mark": "SBAR", "cc": "CONJP", "aux": "VP", "auxpass": "VP", "cop": "VP"}
_SUBJECTS = ("nsubj", "csubj", "expl", "nsubjpass", "csubjpass", "sbj", "sb", "subj")
_FIRST_CATEGORIES = ("S", "VP", "CONJP")
_CLAUSE, _VERB_PHRASE, _CONJUNCT = range(3)
_NONE = -1


class _Nodes(NamedTuple):
    """What is known of each node of the dependency trees."""

    end: Array  # int32
    is_leaf: Array  # bool
    names: Array  # int32: the category that a leaf, or a function word's phrase, gives to what it heads; or _NONE
    is_subject: Array  # bool
    is_closed: Array  # bool: a leaf of a closed class
    is_punctuation: Array  # bool: a leaf


def apply(trees: Trees, lists: WordLists) -> Trees:
    scheme, is_leaf = Scheme.of(lists.language.dependencies), trees.word != PHRASE
    parts = [category(label).partition("_")[0] for label in trees.labels]  # of a multiword token, the first
    relations = [label.partition(":")[0] for label in trees.labels]
    of_tags = [_PHRASE_OF_TAG.get(part, f"{part}P") for part in parts]
    categories = list(dict.fromkeys([*_FIRST_CATEGORIES, *_PHRASE_OF_FUNCTION_WORD.values(), *of_tags]))
    by_relation = [
        categories.index(_PHRASE_OF_FUNCTION_WORD[one]) if one in _PHRASE_OF_FUNCTION_WORD else _NONE
        for one in relations
    ]
    names = np.array([by_relation, [categories.index(name) for name in of_tags]], np.int32)
    nodes = _Nodes(
        trees.end,
        is_leaf,
        names[is_leaf.view(np.uint8), trees.label],
        np.isin(relations, _SUBJECTS)[trees.label],
        np.isin(parts, list(scheme.closed_tags))[trees.label],
        np.isin(parts, list(lists.language.heads.punctuation))[trees.label],
    )
    begin, stop, head, name = _phrases(nodes, trees.roots, scheme.heads_last)

    tags, marks, tag = _tagged(trees, scheme, lists)
    pairs, phrase = np.unique(name.astype(np.int64) * len(tags) + tag[head], return_inverse=True)
    phrases = [f"{categories[pair // len(tags)]}-{marks[pair % len(tags)]}" for pair in pairs.tolist()]
    labels, merged = label_ids([*tags, *phrases, ROOT])
    tag[trees.roots[:-1]] = len(merged) - 1

    kept = np.flatnonzero(tag >= 0)
    begin, stop = np.append(begin, kept), np.append(stop, trees.end[kept])
    order = np.argsort(begin, kind="stable")  # phrases were listed from the outside in
    place = np.searchsorted(begin[order], np.arange(len(trees.end) + 1))
    return replace(
        trees,
        labels=labels,
        label=merged[np.append(len(tags) + phrase, tag[kept])[order]],
        word=np.append(np.full(len(phrase), PHRASE, np.int32), trees.word[kept])[order],
        end=place[stop[order]].astype(np.int32),
        temporal=np.zeros(len(order), np.bool_),
        roots=place[trees.roots],
    )


def _tagged(trees: Trees, scheme: Scheme, lists: WordLists) -> tuple[list[str], list[str], Array]:
    """Tags, the head mark of each, and int32 per node: a leaf's index among them, or _NONE."""
    leaves = np.flatnonzero(trees.word != PHRASE)
    is_frequent = lists.places_in(scheme.frequent_words, trees.words, fold_case=False) >= 0
    is_frequent |= not scheme.frequent_words
    closed_words = tuple(sorted({pair.partition(" ")[2] for pair in scheme.closed_pairs}))
    closed = np.where(is_frequent, lists.places_in(closed_words, trees.words), _NONE)
    words = [None, "", *closed_words]  # a rare word, a frequent one, or one of these
    choices = len(words)
    choice = (is_frequent + (closed + 1))[trees.word[leaves]]
    pairs, index = np.unique(trees.label[leaves].astype(np.int64) * choices + choice, return_inverse=True)
    tagged = [scheme.tag_and_mark(trees.labels[pair // choices], words[pair % choices]) for pair in pairs.tolist()]
    tag = np.full(len(trees.end), _NONE, np.int32)
    tag[leaves] = index
    return [f"{name}-{mark}" for name, mark in tagged], [mark for _, mark in tagged], tag


@inline
def _head_of(nodes: _Nodes, phrase: int) -> int:
    """A phrase's own word. Where that was punctuation and is gone, its first dependent's stands in."""
    child = phrase + 1
    while not nodes.is_leaf[child]:
        child = nodes.end[child]
        if child == nodes.end[phrase]:
            phrase, child = phrase + 1, phrase + 2
    return child


@kernel
def _phrases(nodes: _Nodes, roots: Array, heads_last: bool) -> Array:
    """int32 (4, phrases): the old nodes at which each new phrase begins and stops, its head leaf, and its category.

    An old phrase's children are peeled from the outside in, and each stretch `first` to `last` that is left makes a
    new phrase.
    """
    found, children, count = np.empty((4, len(nodes.end)), np.int32), np.empty(len(nodes.end), np.int32), 0
    tree = 0
    for phrase in range(len(nodes.end)):
        if tree < len(roots) and phrase == roots[tree]:
            tree += 1
            continue
        if nodes.is_leaf[phrase]:
            continue
        head, child, first, last, middle = _head_of(nodes, phrase), phrase + 1, 0, -1, 0
        while child < nodes.end[phrase]:
            last += 1
            children[last], middle, child = child, last if child == head else middle, nodes.end[child]
        if phrase == roots[tree - 1] + 1:
            while last > middle and nodes.is_punctuation[_head_of(nodes, children[last])]:
                last -= 1
        while first < last:
            left, right, has_subject = first, last, False
            while left < middle and nodes.names[children[left]] == _NONE:
                left += 1
            while right > middle and nodes.names[children[right]] in (_NONE, _CONJUNCT):  # `and` joins what follows
                right -= 1
            chosen, inner_first, inner_last = middle, middle, middle
            if left < middle:
                chosen, inner_first, inner_last = left, left + 1, last
            elif right > middle:
                chosen, inner_first, inner_last = right, first, right - 1
            elif heads_last:
                inner_first, inner_last = (first, last - 1) if last > middle else (first + 1, last)
            elif nodes.names[head] == _VERB_PHRASE:
                left = first
                while left < middle and nodes.is_closed[_head_of(nodes, children[left])]:
                    left += 1
                if left < middle:
                    inner_first, inner_last = left + 1, last
            for place in range(first, last + 1):
                has_subject |= nodes.is_subject[children[place]] and not inner_first <= place <= inner_last
            name = nodes.names[head if chosen == middle else children[chosen]]
            found[0, count], found[1, count] = children[first], nodes.end[children[last]]
            found[2, count] = head if chosen == middle else _head_of(nodes, children[chosen])
            found[3, count] = _CLAUSE if has_subject and name == _VERB_PHRASE and not heads_last else name
            first, last, count = inner_first, inner_last, count + 1
    return found[:, :count]
