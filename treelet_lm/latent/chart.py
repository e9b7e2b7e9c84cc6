"""The binarised trees over which hidden states are summed: given ones, or all those that the first pass left."""

from typing import NamedTuple

import numpy as np

from treelet_lm.latent.grammar import MOST_STATES
from treelet_lm.parsing.hypergraph import NONE
from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import inline, kernel
from treelet_lm.support.lanes import lowest_bit


class Chart(NamedTuple):
    """A hypergraph in top-down order, like `Hypergraph`, with a stretch of items for each sentence.

    An arc is a rule. One with a single child has it on the right, and a word's has none. An item without arcs has
    yet to be expanded, and counts as certain.
    """

    goals: Array  # int64 per sentence: its first item; lastly the number of items
    first_arc: Array  # int64 per item, and lastly the number of arcs
    symbol: Array  # int32 per item
    allowed: Array  # int64 per item: a bit for each state that it may take
    left: Array  # int32 per arc: an item or NONE
    right: Array  # int32 per arc: an item or NONE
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


@kernel
def likely_part(chart: Chart, share: Array, threshold: float) -> tuple[Array, Array, Array, Array, Array]:
    """What one sentence's goal reaches by arcs whose share is at least the threshold, or is their item's best.

    Returns those items and arcs, and the `first_arc`, `left` and `right` of the chart that they make.
    """
    count, arc_count = len(chart.symbol), len(chart.left)
    number, items, first_arc = np.zeros(count, np.int32), np.empty(count, np.int64), np.zeros(count + 1, np.int64)
    arcs, left, right = np.empty(arc_count, np.int64), np.empty(arc_count, np.int32), np.empty(arc_count, np.int32)
    number[0], kept, listed = 1, 0, 0
    for item in range(count):
        if not number[item]:  # until an item's turn comes, this only says whether it was reached
            continue
        best = chart.first_arc[item]
        for arc in range(best, chart.first_arc[item + 1]):
            best = arc if share[arc] > share[best] else best
        for arc in range(chart.first_arc[item], chart.first_arc[item + 1]):
            if arc == best or share[arc] >= threshold:
                arcs[listed], listed = arc, listed + 1
                for tail in (chart.left[arc], chart.right[arc]):
                    if tail != NONE:
                        number[tail] = 1
        number[item], items[kept], first_arc[kept + 1] = kept, item, listed
        kept += 1
    for place in range(listed):
        one, other = chart.left[arcs[place]], chart.right[arcs[place]]
        left[place], right[place] = NONE if one == NONE else number[one], NONE if other == NONE else number[other]
    return items[:kept], arcs[:listed], first_arc[: kept + 1], left[:listed], right[:listed]


def pruned(chart: Chart, share: Array, threshold: float) -> tuple[Chart, Array]:
    """The chart without its unlikely arcs, and the old number of each item that is left."""
    items, arcs, first_arc, left, right = likely_part(chart, share, threshold)
    of_items, of_arcs = (chart.symbol[items], chart.allowed[items]), (chart.rule[arcs], chart.plain[arcs])
    return Chart(np.array([0, len(items)]), first_arc, *of_items, left, right, *of_arcs), items
