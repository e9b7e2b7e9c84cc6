"""Trees and lattices as binary rules: `A -> B C D` becomes `A -> @A D` and `@A -> B C`. No tree has two such forms.

The symbol @A, an unfinished A, is numbered A plus the size of the alphabet.
"""

from typing import NamedTuple

import numpy as np

from treelet_lm.events.steps import new_memo, numbered
from treelet_lm.parsing.hypergraph import NONE, Hypergraph, Unweighted
from treelet_lm.support.arrays import Array, grown, mix
from treelet_lm.support.jit.compiled import kernel

ITEM_BITS = 21


class Binarised(NamedTuple):
    """The shape of a `Chart`, with the same meanings."""

    goals: Array
    graph: Unweighted
    symbol: Array
    word: Array  # int32 per item: a tag's word id, and anything for a phrase


@kernel
def binarised_trees(symbol: Array, word: Array, end: Array, symbols: int) -> tuple[Binarised, Array]:
    """From int32 nodes in preorder. Also gives each node's item, which those of its unfinished stages follow."""
    item_of, children = np.zeros(len(symbol) + 1, np.int64), np.zeros(len(symbol), np.int32)
    goals, trees, root = np.empty(len(symbol) + 1, np.int64), 0, 0
    for node in range(len(symbol)):
        if node == root:
            goals[trees], trees, root = item_of[node], trees + 1, end[node]
        child = node + 1
        while child < end[node]:
            children[node], child = children[node] + 1, end[child]
        item_of[node + 1] = item_of[node] + max(children[node] - 1, 1)
    items = goals[trees] = item_of[-1]
    first_arc, labels, words = np.empty(items + 1, np.int64), np.empty(items, np.int32), np.empty(items, np.int32)
    left, right = np.empty(items, np.int32), np.empty(items, np.int32)
    first_arc[items] = items
    for node in range(len(symbol)):
        for item in range(item_of[node], item_of[node + 1]):
            first_arc[item], labels[item] = item, symbol[node] + symbols * (item > item_of[node])
            left[item], right[item], words[item] = item + 1 if children[node] > 1 else NONE, NONE, word[node]
        child, item = node + 1, item_of[node + 1] - 1
        if children[node] > 1:
            left[item], child = item_of[child], end[child]
        while child < end[node]:
            right[item], item, child = item_of[child], item - 1, end[child]
    return Binarised(goals[: trees + 1], Unweighted(first_arc, left, right), labels, words), item_of


def binarised_lattice(
    graph: Hypergraph, symbol: Array, begin: Array, end: Array, words: Array, symbols: int
) -> tuple[Binarised, Array]:
    """From the fields of a `Lattice`. Also gives the position after each item's last word.

    The lattice tells unfinished phrases apart by their last child. Here they are one, which can only add trees.
    """
    arcs, items, labels = _merged_arcs(graph, symbol, begin, end, symbols, new_memo(len(symbol)))
    arcs.sort()
    arcs = arcs[np.append(True, arcs[1:] != arcs[:-1])]
    left, right = ((arcs >> shift & (1 << ITEM_BITS) - 1).astype(np.int32) - 1 for shift in (ITEM_BITS, 0))
    merged = Unweighted(np.searchsorted(arcs, np.arange(len(items) + 1) << 2 * ITEM_BITS), left, right)
    return Binarised(np.array([0, len(items)]), merged, labels, words[begin[items]]), end[items]


@kernel
def _merged_arcs(
    graph: Hypergraph, symbol: Array, begin: Array, end: Array, symbols: int, memo: Array
) -> tuple[Array, Array, Array]:
    """Arcs with repeats, each as head, left + 1 and right + 1 in one int64; and each item's lattice item and symbol."""
    count, first_arc = len(symbol), graph.first_arc
    phrase, goes_on = np.zeros(count, np.int32), np.zeros(count, np.bool_)
    number = np.empty(count, np.int64)
    items, labels, used = np.empty(count, np.int64), np.empty(count, np.int32), 0
    for item in range(count):
        is_long, number[item], phrase[item] = False, NONE, symbol[item] if symbol[item] else phrase[item]
        for arc in range(first_arc[item], first_arc[item + 1]):
            earlier = graph.left[arc]
            if earlier != NONE:
                is_long, phrase[earlier] = True, phrase[item]
                goes_on[earlier] |= symbol[item] == 0
        if symbol[item]:
            number[item], items[used], labels[used], used = used, item, symbol[item], used + 1
        elif is_long and goes_on[item]:
            number[item] = numbered(memo, mix(mix(mix(0, phrase[item]), begin[item]), end[item]), used)
            if number[item] == used:
                items[used], labels[used], used = item, phrase[item] + symbols, used + 1

    arcs, listed = np.empty(2 * len(graph.left), np.int64), 0
    for item in range(count):
        head = number[item] << 2 * ITEM_BITS
        for way in range(0 if number[item] == NONE else first_arc[item + 1] - first_arc[item] if symbol[item] else 1):
            children = np.int64(graph.left[first_arc[item] + way]) if symbol[item] else item
            if children == NONE:  # a word
                arcs = grown(arcs, listed + 1)
                arcs[listed], listed = head, listed + 1
                continue
            for arc in range(first_arc[children], first_arc[children + 1]):
                earlier, last = graph.left[arc], head | number[graph.right[arc]] + 1
                if listed + count + len(graph.left) > len(arcs):
                    arcs = grown(arcs, listed + count + len(graph.left))
                if earlier == NONE:
                    arcs[listed], listed = last, listed + (symbol[item] != 0)
                    continue
                if number[earlier] != NONE:
                    arcs[listed], listed = last | number[earlier] + 1 << ITEM_BITS, listed + 1
                for opening in range(first_arc[earlier], first_arc[earlier + 1]):
                    if graph.left[opening] == NONE:
                        arcs[listed], listed = last | number[graph.right[opening]] + 1 << ITEM_BITS, listed + 1
    return arcs[:listed], items[:used], labels[:used]
