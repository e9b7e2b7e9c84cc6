"""The one scorer: gives a forest's edges their probabilities under the full model."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from treelet_lm.estimation.gate import Gate
from treelet_lm.estimation.kneser_ney import Table
from treelet_lm.events.config import CHILDREN, WORDS, YIELDS
from treelet_lm.events.contexts import Contexts
from treelet_lm.events.expansion import INSTANCE, NO_EDGE, Expansion, Uses
from treelet_lm.events.forest import Forest
from treelet_lm.events.rules import FIRST_RULE, rules_in
from treelet_lm.events.steps import PHRASE_EVENT
from treelet_lm.parsing.hypergraph import NONE, Hypergraph, inside
from treelet_lm.scoring.mixture import NO_READINGS, LookedUp, Mixture, in_blocks
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import kernel
from treelet_lm.support.strings import Lexicon, Strings

if TYPE_CHECKING:
    from treelet_lm.neural.network import Network

Tables = Mapping[str, Mapping[str, Table]]  # by distribution, then by chain


class Scored(NamedTuple):
    """A forest under the full model. Logarithms are natural, and leave out the spelling of unknown words."""

    expansion: Expansion
    phrase_logs: Array  # per phrase event
    word_logs: Array  # per word event
    graph: Hypergraph  # its derivations are the forest's trees
    edge: Array  # int32 per arc: the forest's edge, or NO_EDGE for an arc that only holds more children or a head word
    roots: Array  # int32: the item of each of the forest's roots

    def sums(self) -> Array:
        """For each root, the log of the sum over its trees."""
        return inside(self.graph, False)[self.roots]


class TreeScorer(Protocol):
    """What every kind of model can do."""

    @property
    def contexts(self) -> Contexts: ...

    def sums(self, forest: Forest, shared: bool) -> Array:
        """For a forest of trees: each one's log probability. `shared` says that they have much in common."""


class Scorer:
    """A model's distributions under one of its named mixes."""

    def __init__(
        self,
        contexts: Contexts,
        tables: Tables,
        rules: Lexicon | None,
        mix: str,
        gates: Mapping[str, Gate],
        network: "Network | None" = None,
    ) -> None:
        contexts = replace(contexts, mix=mix)  # each inherited field splits the forest, so unused ones are left out
        self.contexts, self.rules, self.network = contexts, rules, network
        weights = contexts.config.mixes[mix]
        self.words, self.children = (
            Mixture.of(contexts, kind, weights[kind], tables[kind], gates.get(kind), network)
            for kind in (WORDS, CHILDREN)
        )
        has_arcs_for_events = contexts.config.depth_first and self.children.chains  # see arc_estimates.py
        self.arc_estimator = self.children.of_counts() if has_arcs_for_events else None
        if rules:
            [(name, fields)] = contexts.config.chains[YIELDS].items()
            self.yields = tables[YIELDS][name]
            self._yield_columns = contexts.columns(YIELDS, fields)
            self._known_products = np.zeros(rules.strings.size + 1)  # 0 until needed; the last stays so

    def read(self, words: Array) -> Array:
        """The network's readings of a forest's words, if there is a network."""
        return self.network.read(words) if self.network else NO_READINGS

    def score(self, forest: Forest, shared: bool, looked_up: LookedUp | None = None) -> Scored:
        """With `shared`, an event that several edges have in common is looked up once."""
        expansion, phrase_logs, word_logs = self._logs(forest, shared, looked_up)
        graph, edge, items = _binarised(expansion.uses, phrase_logs, word_logs)
        return Scored(expansion, phrase_logs, word_logs, graph, edge, items[expansion.uses.roots])

    def sums(self, forest: Forest, shared: bool) -> Array:
        if shared:
            return self.score(forest, shared).sums()
        expansion, phrase_logs, word_logs = self._logs(forest, shared, None)
        return _products(expansion.uses, phrase_logs, word_logs)[expansion.uses.roots]

    def _logs(self, forest: Forest, shared: bool, looked_up: LookedUp | None) -> tuple[Expansion, Array, Array]:
        readings = self.read(forest.words)
        if self.rules:
            rules, of_edge = rules_in(forest)
            expansion = self.contexts.expand(forest, of_edge, shared)
            phrase_logs = self._yield_logs(expansion.phrases.written, rules, self.rules, shared)
        else:
            expansion = self.contexts.expand(forest, shared=shared)
            phrase_logs = self.children.log_probabilities(expansion.phrases.written, readings, looked_up)
        return expansion, phrase_logs, self.words.log_probabilities(expansion.words.written, readings)

    def child_products(self, rules: Strings, shared: bool = False) -> Array:
        """What a whole yield backs off to: for each rule, the log of the mixed products over its children."""
        expansion = self.contexts.expand_rules(rules, shared)
        events, outcomes = expansion.phrases.written, self.children.outcomes
        used = expansion.uses.terms >> 2
        products = []
        for table, columns, weight in self.children.chains:
            seen, left = in_blocks(partial(table.interpolated, columns=columns), events)
            logs = np.log(seen + left / outcomes, dtype=np.float64).take(used)
            products.append(np.log(weight) + np.add.reduceat(logs, expansion.uses.first_term[:-1]))
        return np.logaddexp.reduce(products)

    def _yield_logs(self, events: Array, rules: Strings, known: Lexicon, shared: bool) -> Array:
        """`events` come with an index into `rules` for their outcome, and leave with the model's id."""
        ids = known.find(rules)
        products = self._known_products[ids]
        if len(missing := np.flatnonzero(products == 0)):
            products[missing] = self.child_products(rules.take(missing), shared)
            self._known_products[ids[ids >= 0]] = products[ids >= 0]
        backoff, events[-1] = products.take(events[-1]), (ids + FIRST_RULE).take(events[-1])
        look_up = partial(self.yields.interpolated, columns=self._yield_columns, shortest=1)
        seen, left = in_blocks(look_up, events).astype(np.float64)
        backoff += np.log(left)
        # The product over a very long yield underflows, but then its logarithm stands alone.
        return np.log(seen + np.exp(backoff), out=backoff, where=seen > 0)


@kernel
def _products(uses: Uses, phrase_logs: Array, word_logs: Array) -> Array:
    """For trees, where each instance has one use: the log of the product of each instance's terms."""
    logs = np.concatenate((phrase_logs, word_logs, np.empty(len(uses.edge))))
    starts = np.array([0, len(phrase_logs), len(phrase_logs) + len(word_logs)])  # by the kind of term
    for use in range(len(uses.edge) - 1, -1, -1):
        total = 0.0
        for term in uses.terms[uses.first_term[use] : uses.first_term[use + 1]]:
            total += logs[np.uint64(starts[term & 3] + (term >> 2))]
        logs[starts[INSTANCE] + use] = total
    return logs[starts[INSTANCE] :]


@kernel
def _binarised(uses: Uses, phrase_logs: Array, word_logs: Array) -> tuple[Hypergraph, Array, Array]:
    """The hypergraph, each arc's edge, and each instance's item. An arc's weight is the sum over its use's events.

    An arc has two tails at most, so an instance is followed by an item for each further phrase among its children.
    """
    first_use, edge, first_term, terms, _ = uses
    instances = len(first_use) - 1
    item_of = np.zeros(instances + 1, np.int32)
    for instance in range(instances):
        item_of[instance + 1] = item_of[instance] + 1
        for use in range(first_use[instance], first_use[instance + 1]):
            tails = 0
            for term in terms[first_term[use] : first_term[use + 1]]:
                tails += term & 3 == INSTANCE
            item_of[instance + 1] += max(tails - 2, 0)
    arcs = len(edge) + item_of[instances] - instances
    first_arc, weight = np.empty(item_of[instances] + 1, np.int64), np.zeros(arcs)
    left, right = np.full(arcs, NONE, np.int32), np.full(arcs, NONE, np.int32)
    arc_edge = np.full(arcs, NO_EDGE, np.int32)
    free_arc = 0
    for instance in range(instances):
        own_arc = first_arc[item_of[instance]] = free_arc
        free_arc, free_item = free_arc + first_use[instance + 1] - first_use[instance], item_of[instance] + 1
        for use in range(first_use[instance], first_use[instance + 1]):
            arc, total = own_arc, 0.0
            for term in terms[first_term[use] : first_term[use + 1]]:
                index = np.uint32(term >> 2)
                if term & 3 != INSTANCE:
                    total += phrase_logs[index] if term & 3 == PHRASE_EVENT else word_logs[index]
                elif left[arc] == NONE:
                    left[arc] = item_of[index]
                else:
                    if right[arc] != NONE:
                        first_arc[free_item], left[free_arc], right[arc] = free_arc, right[arc], free_item
                        arc, free_arc, free_item = free_arc, free_arc + 1, free_item + 1
                    right[arc] = item_of[index]
            weight[own_arc], arc_edge[own_arc] = total, edge[use]
            own_arc += 1
    first_arc[-1] = arcs
    return Hypergraph(first_arc, left, right, weight), arc_edge, item_of
