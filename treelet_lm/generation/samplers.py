"""Samples trees from a model, by following its generative story.

A sample that cannot be shown, or has the wrong length, is dropped whole and never repaired. So a tree's
chance among the accepted is its probability under the model, divided by the share of samples accepted.
"""

import functools
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.events.alphabet import ROOT_SYMBOL, STOP
from treelet_lm.events.config import YIELDS
from treelet_lm.events.contexts import Contexts
from treelet_lm.events.rules import FIRST_RULE, forest_of_rules
from treelet_lm.events.vocabulary import UNKNOWN
from treelet_lm.generation.draws import BACKED_OFF, OutcomeSampler
from treelet_lm.generation.unfinished_trees import (
    WANTED_SYMBOL,
    WANTED_WORD,
    UnfinishedTree,
    has_right_heads,
    nodes_of,
    phrase_contexts,
    rule_contexts,
    word_contexts,
)
from treelet_lm.scoring.labelling import labelled_trees
from treelet_lm.scoring.mixture import Mixture
from treelet_lm.scoring.scorer import Scorer
from treelet_lm.support.arrays import Array
from treelet_lm.support.strings import Strings
from treelet_lm.trees import PHRASE, Trees

_DEFAULT_RANGE = 100  # how many lengths are allowed when there is no max_words
_SIDE_BY_SIDE = 128  # samples that share each lookup
_PATIENCE = 400_000  # draws since the last accepted sample


class _Source(NamedTuple):
    """One kind of choice."""

    contexts_of: Callable[[Contexts, Sequence[UnfinishedTree]], tuple[Array, Array]]
    sampler: OutcomeSampler


# A story asks for one choice at a time, and is sent the outcome.
Story = Generator[tuple[_Source, UnfinishedTree], int, None]


class _Rejected(Exception):
    pass


class Sampler(ABC):
    """An endless, seeded stream of trees with `min_words` to `max_words` words."""

    def __init__(self, contexts: Contexts, seed: int | None, min_words: int, max_words: int | None) -> None:
        self.min_words = max(min_words, 1)
        self.max_words = self.min_words + _DEFAULT_RANGE - 1 if max_words is None else max_words
        if self.max_words < self.min_words:
            raise InputError(f"no sentence has at least {self.min_words} words and at most {self.max_words}")
        self.tried = self.accepted = 0
        self._contexts, self._rng, self._draws_in_vain = contexts, np.random.default_rng(seed), 0
        self._ready: list[UnfinishedTree] = []

    @property
    def share_accepted(self) -> float:
        """An estimate of the probability of all the trees that could be accepted."""
        return self.accepted / max(self.tried, 1)

    def batches(self, count: int) -> Iterator[Trees]:
        """The next `count` trees, as they are made."""
        alphabet, spellings = self._contexts.alphabet, self._contexts.vocabulary.lexicon.strings
        while count > 0:
            while not self._ready:
                self._ready = self._attempt()
            trees, self._ready = self._ready[:count], self._ready[count:]
            count -= len(trees)
            symbol, word, end = nodes_of(trees)
            used, leaves = np.unique(word[word != PHRASE], return_inverse=True)
            yield labelled_trees(alphabet, symbol, end, spellings.take(used), leaves)

    def _attempt(self) -> list[UnfinishedTree]:
        """One batch's accepted samples, in the order begun: the order of finishing favours short ones."""
        if self._draws_in_vain > _PATIENCE:
            raise InputError(
                f"gave up after {self.tried:,} samples, of which {self.accepted:,} had {self.min_words} to "
                f"{self.max_words} words, all of them known; ask for lengths like those that the model saw"
            )
        trees = self._sampled()
        accepted = [tree for tree in trees if tree and tree.leaves >= self.min_words]
        self.tried, self.accepted = self.tried + len(trees), self.accepted + len(accepted)
        self._draws_in_vain *= not accepted
        return accepted

    @abstractmethod
    def _sampled(self) -> list[UnfinishedTree | None]:
        """Some samples, with None for each that was rejected. It adds its draws to `_draws_in_vain`."""


class TreeSampler(Sampler):
    """For a model of chains."""

    def __init__(
        self, scorer: Scorer, seed: int | None = None, min_words: int = 1, max_words: int | None = None
    ) -> None:
        super().__init__(scorer.contexts, seed, min_words, max_words)
        self._scorer, self._is_tag = scorer, scorer.contexts.alphabet.is_tag.tolist()
        self._words = _Source(word_contexts, OutcomeSampler(scorer.words, UNKNOWN))
        if scorer.rules:
            self._prepare_yields(scorer.rules.strings)
        else:
            self._children = _Source(phrase_contexts, OutcomeSampler(scorer.children, STOP))

    def _sampled(self) -> list[UnfinishedTree | None]:
        orders = {"depth-first": self._depth_first, "head-outward": self._head_outward}
        tell = orders.get(self._contexts.config.order, self._siblings_first)
        trees = [UnfinishedTree(ROOT_SYMBOL) for _ in range(_SIDE_BY_SIDE)]
        stories, finished = [tell(tree) for tree in trees], set()
        questions = {index: next(story) for index, story in enumerate(stories)}
        while questions:
            self._draws_in_vain += len(questions)
            by_source = defaultdict(list)
            for index, (source, _) in questions.items():
                by_source[source].append(index)
            for source, asking in by_source.items():
                events, words = source.contexts_of(self._contexts, [questions[index][1] for index in asking])
                outcomes = source.sampler.draw(events, self._scorer.read(words), self._rng)
                for index, outcome in zip(asking, outcomes, strict=True):
                    try:
                        questions[index] = stories[index].send(outcome)
                    except StopIteration:
                        finished.add(index)
                        del questions[index]
                    except _Rejected:
                        del questions[index]
        return [tree if index in finished else None for index, tree in enumerate(trees)]

    def _depth_first(self, tree: UnfinishedTree) -> Story:
        depth = 1
        while depth:
            node = len(tree.symbol)
            yield from self._choose_child(self._children, tree, node, depth)
            if node == len(tree.symbol):
                depth -= 1
            elif self._is_tag[tree.symbol[node]]:
                yield from self._choose_word(tree, node)
            else:
                depth += 1

    def _siblings_first(self, tree: UnfinishedTree) -> Story:
        node = 0
        while node < len(tree.symbol):
            if self._is_tag[tree.symbol[node]]:
                yield from self._choose_word(tree, node)
            elif self._scorer.rules:
                yield from self._choose_yield(tree, node)
            else:
                yield from self._choose_children(self._children, tree, node)
            node += 1

    def _head_outward(self, tree: UnfinishedTree) -> Story:
        yield from self._choose_modifiers(tree, 0, on_left=False)
        if not has_right_heads(self._contexts, tree):
            raise _Rejected

    def _expand_from_head(self, tree: UnfinishedTree, node: int) -> Story:
        """The node stands as a leaf that has its head word."""
        if not self._is_tag[tree.symbol[node]]:
            tree.insert_head(node)
            self._settle(tree, node + 1, (yield self._children, tree))
            yield from self._expand_from_head(tree, node + 1)
            yield from self._choose_modifiers(tree, node, on_left=True)
            yield from self._choose_modifiers(tree, node, on_left=False)

    def _choose_modifiers(self, tree: UnfinishedTree, parent: int, on_left: bool) -> Story:
        while True:
            node = parent + 1 if on_left else tree.end(parent)
            tree.insert(node, WANTED_SYMBOL, tree.depth[parent] + 1)
            child = yield self._children, tree
            if child == STOP and tree.leaves > 1:
                tree.remove(node)
                return
            self._settle(tree, node, child)
            yield from self._choose_word(tree, node)
            yield from self._expand_from_head(tree, node)

    def _choose_word(self, tree: UnfinishedTree, node: int) -> Story:
        tree.word[node] = WANTED_WORD
        tree.word[node] = yield self._words, tree
        if tree.word[node] < self._contexts.vocabulary.first_word:
            raise _Rejected

    def _choose_child(self, source: _Source, tree: UnfinishedTree, node: int, depth: int) -> Story:
        """Put a child at `node`, unless its parent stops there."""
        tree.insert(node, WANTED_SYMBOL, depth)
        child = yield source, tree
        if child == STOP and depth <= tree.depth[node - 1]:
            tree.remove(node)
        else:
            self._settle(tree, node, child)

    def _choose_children(self, source: _Source, tree: UnfinishedTree, parent: int) -> Story:
        node, others = parent + 1, len(tree.symbol) - parent - 1
        while node + others == len(tree.symbol):
            yield from self._choose_child(source, tree, node, tree.depth[parent] + 1)
            node += 1

    def _choose_yield(self, tree: UnfinishedTree, parent: int) -> Story:
        tree.insert(parent + 1, WANTED_SYMBOL, tree.depth[parent] + 1)
        rule = yield self._yields, tree
        if rule == BACKED_OFF:
            # One product gives all the children, since the mix is of whole products.
            product = self._products[self._rng.choice(len(self._products), p=self._product_weights)]
            alone = UnfinishedTree(tree.symbol[parent])
            yield from self._choose_children(product, alone, 0)
            children = alone.symbol[1:].tolist()
        else:
            children = self._children_of(rule)
        for node, child in enumerate(children, parent + 1):
            if node > parent + 1:
                tree.insert(node, child, tree.depth[parent] + 1)
            self._settle(tree, node, child)

    def _settle(self, tree: UnfinishedTree, node: int, symbol: int) -> None:
        """The ids up to the root's are an empty phrase's stop, the unknown symbols, and a second root."""
        if symbol <= ROOT_SYMBOL or tree.leaves > self.max_words:
            raise _Rejected
        tree.symbol[node] = symbol

    def _prepare_yields(self, rules: Strings) -> None:
        scorer, symbols = self._scorer, len(self._is_tag)
        [name] = self._contexts.config.chains[YIELDS]
        yields = Mixture.of(self._contexts, YIELDS, {name: 1.0}, {name: scorer.yields})
        self._yields = _Source(phrase_contexts, OutcomeSampler(yields, BACKED_OFF))
        self._products = [
            _Source(rule_contexts, OutcomeSampler(replace(scorer.children, chains=[chain], gate=None), STOP))
            for chain in scorer.children.chains
        ]
        self._product_weights = [chain.weight for chain in scorer.children.chains]

        @functools.cache
        def children_of(rule: int) -> list[int]:
            forest = forest_of_rules(rules.take(np.array([rule - FIRST_RULE])), symbols)
            return forest.symbol[forest.children].tolist()

        self._children_of = children_of
