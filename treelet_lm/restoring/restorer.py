"""Gives transformed trees the tags, labels and brackets of the treebank, or its heads and relations.

The transforms lose structure, so no rule undoes them. Classifiers learn to, from a model's examples. They know
nothing of any one transform, and so serve for a user's own too.
"""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treelet_lm.corpus.conll_writing import ANY_RELATION
from treelet_lm.corpus.tree_building import trees_of_nodes
from treelet_lm.labels import ROOT, category
from treelet_lm.restoring.classifier import Classifier
from treelet_lm.restoring.examples import Examples, with_few_words
from treelet_lm.restoring.sibling_runs import brackets_at, features_of_runs, features_of_tags, runs_in
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.strings import label_ids
from treelet_lm.trees import PHRASE, Trees


class Arcs(NamedTuple):
    """A dependency tree. Each list has an entry for each word."""

    tags: list[str]
    heads: list[int]  # words count from 1, and 0 is the root
    relations: list[str]


class _Guesses(NamedTuple):
    """The nodes of transformed trees in preorder, with a new node over each run of siblings that was a phrase."""

    end: Array  # as in `Trees`
    word: Array
    brackets: list[str]  # the likeliest labels over a node's words, if it has any
    chance: Array  # the probability that it has
    tags: list[str]  # per preterminal


class Restorer:
    def __init__(self, examples: Examples) -> None:
        original, transformed, _, self._are_dependencies = examples
        places, self._words = runs_in(transformed), original.words
        self._runs = Classifier(*features_of_runs(transformed, places), brackets_at(places, transformed, original))
        tags = [original.labels[label] for label in original.label[original.word != PHRASE].tolist()]
        self._tags = Classifier(*features_of_tags(transformed), tags)
        self._root_relation = original.labels[np.bincount(original.label[original.roots[:-1] + 1]).argmax()]

    def trees(self, transformed: Trees) -> Trees:
        guesses, names, words = self._guesses(transformed), [], []
        tags, sizes = iter(guesses.tags), []
        for brackets, chance, word in zip(guesses.brackets, guesses.chance, guesses.word.tolist(), strict=True):
            phrases = brackets.split() if chance > 0.5 else []
            names += phrases if word == PHRASE else [*phrases, next(tags)]
            words += [PHRASE] * len(phrases) + [word] * (word != PHRASE)
            sizes.append(len(phrases) + (word != PHRASE))
        labels, label = label_ids(names)
        end = starts_of(sizes)[guesses.end].repeat(sizes).astype(np.int32)
        restored = trees_of_nodes(labels, transformed.words, label, np.array(words, np.int32), end)
        return replace(restored, rank=transformed.rank)

    def arcs(self, transformed: Trees) -> list[Arcs]:
        """In each phrase, the child that is least likely to have had a relation of its own is the head."""
        guesses = self._guesses(transformed)
        end, chance = guesses.end.tolist(), guesses.chance.tolist()
        head_word = starts_of(guesses.word != PHRASE).tolist()  # to begin with, each node's first word
        heads, relations = [-1] * len(guesses.tags), [self._root_relation] * len(guesses.tags)
        for phrase in np.flatnonzero(guesses.word == PHRASE)[::-1].tolist():
            children = [phrase + 1]
            while end[children[-1]] < end[phrase]:
                children.append(end[children[-1]])
            children.remove(head := min(children, key=chance.__getitem__))
            head_word[phrase] = head_word[head]
            for child in children:
                named = [name for name in guesses.brackets[child].split() if name != self._root_relation]
                heads[head_word[child]], relations[head_word[child]] = head_word[head], [*named, ANY_RELATION][0]
        starts = transformed.leaves()[1].tolist()
        return [
            Arcs(
                guesses.tags[begin:stop],
                [max(head - begin + 1, 0) for head in heads[begin:stop]],
                relations[begin:stop],
            )
            for begin, stop in zip(starts, starts[1:], strict=False)
        ]

    def _guesses(self, trees: Trees) -> _Guesses:
        seen, places = with_few_words(trees, self._words), runs_in(trees)
        brackets, chance = self._runs.predict(*features_of_runs(seen, places))
        first, stop = places.first, trees.end[places.last]
        is_node, is_phrase = first == places.last, trees.word[first] == PHRASE
        for place in (place for place, labels in enumerate(brackets) if labels is None):
            # A kind of phrase that no example had keeps its bare category.
            keeps = is_node[place] and is_phrase[place] and not self._are_dependencies
            brackets[place], chance[place] = category(trees.labels[trees.label[first[place]]]) * int(keeps), keeps
        likely = np.flatnonzero(~is_node & (chance > 0.5))
        kept = np.union1d(np.flatnonzero(is_node), _uncrossed(likely, chance, first, stop, trees.parent))

        roots = trees.roots[:-1]
        at = np.searchsorted(first[kept], roots)
        labels = np.insert(np.array(brackets, object)[kept], at, ROOT).tolist()
        word = np.insert(np.where(is_node, trees.word[first], PHRASE)[kept], at, PHRASE)
        end = np.searchsorted(np.insert(first[kept], at, roots), np.insert(stop[kept], at, trees.roots[1:]))
        guessed = self._tags.predict(*features_of_tags(seen))[0]
        own = trees.label[trees.word != PHRASE].tolist()
        tags = [tag or category(trees.labels[label]) for tag, label in zip(guessed, own, strict=True)]
        return _Guesses(end, word, labels, np.insert(chance[kept], at, 1), tags)


def _uncrossed(places: Array, chance: Array, first: Array, stop: Array, parent: Array) -> Array:
    """Those of the places that cross no likelier one."""
    taken: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    kept = []
    for place in places[np.argsort(-chance[places], kind="stable")].tolist():
        begin, end = int(first[place]), int(stop[place])
        rivals = taken[parent[begin]]
        if not any(begin < start < end < finish or start < begin < finish < end for start, finish in rivals):
            rivals.append((begin, end))
            kept.append(place)
    return np.array(kept, np.int64)
