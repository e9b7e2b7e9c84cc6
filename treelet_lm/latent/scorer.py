"""Scores trees and sentences under a latent grammar, and parses with it. Logarithms are natural."""

from dataclasses import dataclass

import numpy as np

from treelet_lm.events.contexts import Contexts
from treelet_lm.events.forest import Forest
from treelet_lm.latent.binarising import binarised_lattice, binarised_trees
from treelet_lm.latent.chart import Chart, inherited, pruned, with_all_states
from treelet_lm.latent.coarse_to_fine import Levels
from treelet_lm.latent.inside_outside import NOTHING, summed
from treelet_lm.parsing.hypergraph import Hypergraph
from treelet_lm.parsing.kbest import best_derivations
from treelet_lm.parsing.packing import subtree_ends
from treelet_lm.parsing.parser import Parser, Thresholds
from treelet_lm.scoring.pruning import CAUTION, lower_beams, starting_beam
from treelet_lm.scoring.sums import Parses
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.trees import PHRASE

_LEAST_SHARE = 1e-30


@dataclass(frozen=True)
class LatentScorer:
    """It stands where other models have a `Scorer`. No score here includes the spelling of unknown words."""

    contexts: Contexts
    levels: Levels

    def sums(self, forest: Forest, shared: bool = False) -> Array:
        """For a forest of trees: each one's log probability, which is the sum over all its hidden states."""
        return self._tree_logs(*self._nodes_of(forest))

    def node_logs(self, forest: Forest) -> Array:
        """For one tree: the log probability of each node's children or word, given those of the nodes before it."""
        chart, item_of = self._chart_of(*self._nodes_of(forest))
        grammar = self.levels.grammars[-1]
        prefixes = (chart.graph._replace(first_arc=np.minimum(chart.graph.first_arc, end)) for end in item_of[1:])
        return np.diff([summed(grammar, chart._replace(graph=prefix), NOTHING)[0] for prefix in prefixes], prepend=0.0)

    def sentence_log(self, parser: Parser, words: Array, beam: float, k: int | None = None) -> float:
        """The inside sum over every tree that pruning leaves, or over the k best, and all their hidden states."""
        if k:
            return float(np.logaddexp.reduce(self.best_parses(parser, words, k, beam).log_probability))
        grammar = self.levels.grammars[-1]
        chart = self._pruned(parser, words, beam)[0]
        return float(summed(grammar, with_all_states(chart, grammar.layout.states), NOTHING)[0])

    def best_parses(self, parser: Parser, words: Array, k: int, beam: float) -> Parses:
        """The k trees with the highest product of their rules' posterior probabilities, the most probable first.

        That product picks better trees than their probability does (Petrov and Klein 2007). It has no hidden states,
        so no tree comes twice. A chart with too few trees is made again, wider.
        """
        for lower in lower_beams(beam):
            chart, stop = self._pruned(parser, words, lower)
            wanted = NOTHING._replace(share=np.zeros(len(chart.rule), np.float32))
            summed(self.levels.grammars[-1], chart, wanted)
            weight = np.log(np.maximum(wanted.share, _LEAST_SHARE), dtype=np.float64)
            _, starts, arcs = best_derivations(Hypergraph(*chart.graph, weight), k)
            if len(starts) > k:
                break
        alphabet, items = self.contexts.alphabet, np.searchsorted(chart.graph.first_arc, arcs, "right") - 1
        is_node = chart.symbol[items] < len(alphabet)
        items, roots = items[is_node], starts_of(is_node)[starts]
        symbol, stop = chart.symbol[items], stop[items]
        word = np.where(alphabet.is_tag[symbol], words[stop - 1], np.int32(PHRASE))
        logs = self._tree_logs(symbol, word, subtree_ends(word != PHRASE, stop))
        order = np.argsort(-logs, kind="stable")
        nodes = np.concatenate([np.arange(roots[tree], roots[tree + 1]) for tree in order.tolist()])
        return Parses(logs[order], symbol[nodes], subtree_ends(word[nodes] != PHRASE, stop[nodes]))

    def _pruned(self, parser: Parser, words: Array, beam: float) -> tuple[Chart, Array]:
        """The first pass's lattice, less what each coarser grammar in turn finds unlikely.

        Its allowed states are those of the last grammar. Also gives the position after each item's last word.
        """
        threshold = starting_beam(beam / CAUTION, len(words))
        lattice = parser.lattice(words, Thresholds.of(threshold))
        shape, stop = binarised_lattice(*lattice[:4], words, len(self.contexts.alphabet))
        chart = with_all_states(self.levels.rules.chart(shape), self.levels.grammars[0].layout.states)
        for grammar, heirs in zip(self.levels.grammars, self.levels.heirs, strict=False):
            share, likely = np.zeros(len(chart.rule), np.float32), np.empty_like(chart.allowed)
            summed(grammar, chart, NOTHING._replace(share=share, likely=likely, threshold=threshold))
            chart, items = pruned(chart._replace(allowed=inherited(chart.symbol, likely, heirs)), share, threshold)
            stop = stop[items]
        return chart, stop

    def _nodes_of(self, forest: Forest) -> tuple[Array, Array, Array]:
        is_tag = np.diff(forest.first_edge) == 0
        word = np.where(is_tag, forest.words[forest.start], np.int32(PHRASE))
        return forest.symbol, word, subtree_ends(is_tag, forest.stop)

    def _chart_of(self, symbol: Array, word: Array, end: Array) -> tuple[Chart, Array]:
        shape, item_of = binarised_trees(symbol, word, end, len(self.contexts.alphabet))
        return with_all_states(self.levels.rules.chart(shape), self.levels.grammars[-1].layout.states), item_of

    def _tree_logs(self, symbol: Array, word: Array, end: Array) -> Array:
        return summed(self.levels.grammars[-1], self._chart_of(symbol, word, end)[0], NOTHING)
