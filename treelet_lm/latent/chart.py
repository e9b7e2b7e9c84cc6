"""The binarised trees over which hidden states are summed: given ones, or all those that the first pass left."""

from typing import NamedTuple

import numpy as np

from treelet_lm.latent.grammar import MOST_STATES
from treelet_lm.parsing.hypergraph import Unweighted, reached_part
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, kernel
from treelet_lm.support.jit.simd import lowest_bit


class Chart(NamedTuple):
    """A hypergraph with a stretch of items for each sentence.

    An arc is a rule. One with a single child has it on the right, and a word's has none. An item without arcs has
    yet to be expanded, and counts as certain.
    """

    goals: Array  # int64 per sentence: its first item; lastly the number of items
    graph: Unweighted
    symbol: Array  # int32 per item
    allowed: Array  # int64 per item: a bit for each state that it may take
    rule: Array  # int32 per arc, or UNSEEN
    plain: Array  # float32 per arc: the rule's probability in the plain grammar


def with_all_states(chart: Chart, states: Array) -> Chart:
    return chart._replace(
        allowed=(~np.uint64(0) >> (MOST_STATES - states).astype(np.uint64)).view(np.int64)[chart.symbol]
    )


@inline
def popped(bits: int) -> tuple[int, int]:
    """The lowest state of a set, and the set without it."""
    state = lowest_bit(bits)
    return state, bits ^ (1 << state)


@kernel
def inherited(symbol: Array, allowed: Array, heirs: Array) -> Array:
    """`allowed` under another grammar. `heirs`, int64 (symbols, MOST_STATES), are the states that each one becomes."""
    sets = np.zeros(len(allowed), np.int64)
    for item in range(len(allowed)):
        rest = allowed[item]
        while rest:
            state, rest = popped(rest)
            sets[item] |= heirs[symbol[item], state]
    return sets


def pruned(chart: Chart, share: Array, threshold: float) -> tuple[Chart, Array]:
    """One sentence's chart without the arcs whose share is below the threshold, unless they are their item's best.

    Also gives the old number of each item that is left.
    """
    first_arc, left, right = chart.graph
    head = np.arange(len(chart.symbol), dtype=np.int32).repeat(np.diff(first_arc))
    is_likely = share >= np.float64(threshold)
    best = np.flatnonzero(share == np.maximum.reduceat(share, first_arc[:-1])[head])
    is_likely[best[best.searchsorted(first_arc[:-1])]] = True  # of equals, the first
    graph, items, arcs = reached_part(head, left, right, np.flatnonzero(is_likely), 0)
    of_items, of_arcs = (chart.symbol[items], chart.allowed[items]), (chart.rule[arcs], chart.plain[arcs])
    return Chart(np.array([0, len(items)]), graph, *of_items, *of_arcs), items
