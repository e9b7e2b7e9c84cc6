"""The built-in parser: a sentence's word ids in, a lattice of its likely trees out."""

from typing import NamedTuple

import numpy as np

from treelet_lm.events.alphabet import ROOT_SYMBOL
from treelet_lm.parsing.coarse import cell_of, coarse_pass
from treelet_lm.parsing.fine import AT, NO_RECORD, fine_pass
from treelet_lm.parsing.grammar import ROOT_KIND, Grammar
from treelet_lm.parsing.hypergraph import NONE, Hypergraph
from treelet_lm.parsing.lattice import Lattice, lattice_of
from treelet_lm.parsing.tagging import Tagger, candidates_for
from treelet_lm.support.arrays import Array

MAX_WORDS = 500

_MOST_VALUES, _MOST_ARCS = 1 << 25, 1 << 22  # past these, pruning tightens instead
_NO_DRAWS = np.empty(0)


class Thresholds(NamedTuple):
    """Posterior probabilities below which each pass drops a part of the chart."""

    kinds: float  # for a kind of phrase in a cell
    symbols: float  # for a symbol to be tried anywhere in the sentence; and in a cell, beside the best of its kind
    arcs: float  # of the lattice
    rules: float = 0.0  # of the forest

    @staticmethod
    def of(beam: float) -> "Thresholds":
        """In these proportions, more time in any one pass buys about as much probability as in another."""
        return Thresholds(kinds=2 * beam, symbols=min(4 * beam, 0.1), arcs=beam / 5, rules=8 * beam)


class Parser(NamedTuple):
    grammar: Grammar
    tagger: Tagger

    def lattice(self, words: Array, thresholds: Thresholds, draws: Array = _NO_DRAWS) -> Lattice:
        """Given uniform random `draws`, arcs below their threshold enter a lottery instead of being dropped."""
        tags, threshold = candidates_for(self.tagger, words), thresholds.kinds
        for _ in range(6):
            kept = coarse_pass(self.grammar, tags, threshold)
            room = min(_MOST_VALUES, 4096 + 768 * int(np.bitwise_count(kept.extended).sum()))
            chart, fitted = fine_pass(self.grammar, tags, kept, thresholds.symbols, room)
            while not fitted and room < _MOST_VALUES:
                room = min(_MOST_VALUES, 3 * room)
                chart, fitted = fine_pass(self.grammar, tags, kept, thresholds.symbols, room)
            root = int(chart.finished[cell_of(0, len(words), len(words)), ROOT_KIND])
            if fitted and root != NO_RECORD and 0 < chart.values[chart.records[root, AT]] < np.inf:
                break
            threshold = threshold / 30 if fitted else max(10 * threshold, 1e-9)
        else:
            return _flat(tags.symbol[:, 0])
        threshold, room = thresholds.arcs, 1 << 15
        while threshold < 10:
            lattice = lattice_of(self.grammar, chart, root, threshold, draws, room)
            if len(lattice.symbol):
                return lattice
            room, threshold = (4 * room, threshold) if room < _MOST_ARCS else (room, max(10 * threshold, 1e-9))
        return _flat(tags.symbol[:, 0])


def _flat(tags: Array) -> Lattice:
    """The last resort: the root directly over each word's likeliest tag, which the model can always score."""
    length, places = len(tags), np.arange(len(tags))

    def by_item(root: int, unfinished: Array, words: Array) -> Array:
        return np.concatenate(([root], unfinished[::-1], words)).astype(np.int32)

    nothing, items = np.full(length, NONE), 2 * length + 1
    left = by_item(1, np.where(places > 0, length + 1 - places, NONE), nothing)
    graph = Hypergraph(np.arange(items + 1), left, by_item(NONE, length + 1 + places, nothing), np.zeros(items))
    spans = by_item(0, 0 * places, places), by_item(length, places + 1, places + 1)
    return Lattice(graph, by_item(ROOT_SYMBOL, 0 * places, tags), *spans, np.zeros(items))
