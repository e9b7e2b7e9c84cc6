"""Samples trees from a latent grammar, by the steps that `grammar.py` lists."""

import functools

import numpy as np

from treelet_lm.events.alphabet import ROOT_SYMBOL
from treelet_lm.events.vocabulary import UNKNOWN
from treelet_lm.generation.samplers import Sampler
from treelet_lm.generation.unfinished_trees import UnfinishedTree
from treelet_lm.latent.counts import places_of
from treelet_lm.latent.grammar import CELL, NO_CHILD
from treelet_lm.latent.rules import word_of
from treelet_lm.latent.scorer import LatentScorer
from treelet_lm.support.arrays import Array

_AT_ONCE = 16
_DEEPEST = 2000  # a tree that gets this deep has no end in sight
_FROM_PRIOR = -1  # in place of a state

Child = tuple[int, int]  # a symbol and its state


class LatentSampler(Sampler):
    def __init__(self, scorer: LatentScorer, seed: int | None, min_words: int, max_words: int | None) -> None:
        super().__init__(scorer.contexts, seed, min_words, max_words)
        self._rules, self._grammar = scorer.levels.rules, scorer.levels.grammars[-1]
        self._symbols = self._rules.symbols()
        self._rule, self._group, self._pair = places_of(self._symbols, self._grammar.layout)
        self._first_rule = np.searchsorted(self._symbols[0], np.arange(len(self._rules.is_tag) + 1))
        self._cells_of = functools.cache(self._cumulative_cells)

    def _sampled(self) -> list[UnfinishedTree | None]:
        return [self._draft() for _ in range(_AT_ONCE)]

    def _draft(self) -> UnfinishedTree | None:
        tree, size = UnfinishedTree(ROOT_SYMBOL), len(self._contexts.alphabet)
        waiting = [(ROOT_SYMBOL, 0, 0)]
        while waiting:
            symbol, state, depth = waiting.pop()
            self._draws_in_vain += 1
            if depth and symbol < size:
                tree.insert(len(tree.symbol), symbol, depth)
            if (depth and symbol <= ROOT_SYMBOL) or max(tree.leaves, len(waiting)) > self.max_words or depth > _DEEPEST:
                return None
            word, children = self._expanded(symbol, state)
            if not children:
                tree.word[-1] = word
                if word < self._contexts.vocabulary.first_word:
                    return None
            waiting += [(child, its_state, depth + (child < size)) for child, its_state in reversed(children)]
        return tree

    def _expanded(self, symbol: int, state: int) -> tuple[int, list[Child]]:
        """A tag's word and no children, or anything and a phrase's children."""
        grammar, random = self._grammar, self._rng.random
        if state == _FROM_PRIOR or random() < grammar.redrawn[symbol, state]:
            state = self._drawn(grammar.prior[symbol].cumsum(dtype=np.float64))
        if random() < grammar.loose[symbol, state]:
            word, left, right = self._plain(symbol)
            states = _FROM_PRIOR, _FROM_PRIOR
        else:
            cells, cumulative = self._cells_of(symbol, state)
            cell = cells[self._drawn(cumulative)]
            word, left, right = self._parts(self._rule[cell])
            states = divmod(int(self._pair[cell]), int(grammar.layout.states[right]))
        return word, [child for child in zip((left, right), states, strict=True) if child[0] != NO_CHILD]

    def _plain(self, symbol: int) -> tuple[int, int, int]:
        rules, (first, end) = self._rules, self._first_rule[symbol : symbol + 2]
        if (rule := first + self._drawn(np.append(rules.seen[first:end], rules.spare[symbol]).cumsum())) < end:
            return self._parts(rule)
        if rules.is_tag[symbol]:
            return UNKNOWN + self._drawn(rules.as_word[symbol, rules.word_class[UNKNOWN:]].cumsum()), NO_CHILD, NO_CHILD
        lefts = rules.as_left_child(np.array([symbol]), np.arange(len(rules.is_tag)))
        return 0, self._drawn(lefts.cumsum()), self._drawn(rules.as_child.cumsum())

    def _parts(self, rule: int) -> tuple[int, int, int]:
        return int(word_of(self._rules.keys[rule])), int(self._symbols[1, rule]), int(self._symbols[2, rule])

    def _cumulative_cells(self, symbol: int, state: int) -> tuple[Array, Array]:
        first, end = np.searchsorted(self._rule, self._first_rule[symbol : symbol + 2])
        cells = first + np.flatnonzero(self._group[first:end] == state // CELL)
        return cells, self._grammar.cells[cells + 1, state % CELL].cumsum(dtype=np.float64)

    def _drawn(self, cumulative: Array) -> int:
        return int(cumulative.searchsorted(self._rng.random() * float(cumulative[-1]), "right"))
