"""The k best derivations of a hypergraph, found lazily (Huang and Chiang 2005, algorithm 3).

A derivation is a row of one table: an arc, and a row for each of its tails. Row i is item i's best. The
ranked derivations of an item form a linked list, and its candidates for the next place a skew heap.
"""

import numpy as np

from treelet_lm.parsing.hypergraph import NONE, Hypergraph, score_through
from treelet_lm.support.arrays import Array, grown
from treelet_lm.support.jit.compiled import inline, internal, kernel

_ITEM, _ARC, _LEFT, _RIGHT, _NEXT, _HEAP_LEFT, _HEAP_RIGHT = range(7)  # the table's columns
_UNKNOWN = -2  # in _NEXT: not looked for yet


@kernel
def best_derivations(graph: Hypergraph, k: int) -> tuple[Array, Array, Array]:
    """Up to k derivations, best first, as (scores, starts, arcs). Those that score -inf are left out.

    Derivation i is `arcs[starts[i] : starts[i + 1]]` in preorder: an arc, its left tail's, its right tail's.
    """
    items = len(graph.first_arc) - 1
    rows, scores = np.empty((items, 7), np.int32), np.empty(items)
    heaps, stack = np.empty(items, np.int32), np.empty(items + 1, np.int64)
    _rank_first(graph, rows, scores, heaps)
    used, found, last = items, 0, 0
    if k > 0 and items > 0 and scores[0] > -np.inf:
        found = 1
    depth = 0
    while 0 < found < k and rows[last, _NEXT] != NONE:
        if rows[last, _NEXT] != _UNKNOWN:
            last, found = rows[last, _NEXT], found + 1
            continue
        if depth == 0:
            stack[0], depth = last, 1
        depth, used, needed = _rank_next(graph, rows, scores, heaps, stack, depth, used)
        rows, scores = grown(rows, needed), grown(scores, needed)

    best, starts = np.empty(found), np.zeros(found + 1, np.int64)
    arcs = np.empty(0, np.int64)
    row = place = 0
    while place < found:
        end = _write_arcs(rows, row, stack, arcs, starts[place])
        if end > len(arcs):
            arcs = grown(arcs, end)
            continue
        best[place], starts[place + 1] = scores[row], end
        row, place = rows[row, _NEXT], place + 1
    return best, starts, arcs[: starts[found]]


@internal
def _rank_first(graph: Hypergraph, rows: Array, scores: Array, heaps: Array) -> None:
    """Bottom-up, give each item its best derivation, in the row of its own number."""
    for item in range(len(heaps) - 1, -1, -1):
        best, chosen = -np.inf, graph.first_arc[item]
        for arc in range(graph.first_arc[item], graph.first_arc[item + 1]):
            score = score_through(graph, scores, arc)
            if score > best:
                best, chosen = score, arc
        _set_row(rows, item, item, chosen, graph.left[chosen], graph.right[chosen])
        scores[item], heaps[item] = best, NONE


@internal
def _rank_next(
    graph: Hypergraph, rows: Array, scores: Array, heaps: Array, stack: Array, depth: int, used: int
) -> tuple[int, int, int]:
    """Find the successor of each row on the stack, or stop when the table is full.

    Returns the stack's depth, the rows used and the rows needed to go on.
    """
    while depth:
        row = stack[depth - 1]
        item, arc, left, right = rows[row, _ITEM], rows[row, _ARC], rows[row, _LEFT], rows[row, _RIGHT]
        # Ranks (i, j) lead to (i, j + 1), and to (i + 1, j) only at j = 0: no pair is reached twice.
        moves_left = left != NONE and right == graph.right[arc]
        if right != NONE and rows[right, _NEXT] == _UNKNOWN:
            stack[depth], depth = right, depth + 1
            continue
        if moves_left and rows[left, _NEXT] == _UNKNOWN:
            stack[depth], depth = left, depth + 1
            continue
        begin = graph.first_arc[item]
        end = graph.first_arc[item + 1] if row == item else begin  # the other arcs enter once
        if used + end - begin + 2 > min(len(rows), len(scores)):
            return depth, used, used + end - begin + 2
        first_new = used
        for other in range(begin, end):
            if other != arc:
                _set_row(rows, used, item, other, graph.left[other], graph.right[other])
                used += 1
        if right != NONE and rows[right, _NEXT] != NONE:
            _set_row(rows, used, item, arc, left, rows[right, _NEXT])
            used += 1
        if moves_left and rows[left, _NEXT] != NONE:
            _set_row(rows, used, item, arc, rows[left, _NEXT], right)
            used += 1
        heap = heaps[item]
        for new in range(first_new, used):
            left, right = rows[new, _LEFT], rows[new, _RIGHT]
            scores[new] = graph.weight[rows[new, _ARC]] + (scores[left] if left != NONE else 0.0)
            scores[new] += scores[right] if right != NONE else 0.0
            if scores[new] > -np.inf:
                heap = _merged(rows, scores, heap, np.int32(new))
        rows[row, _NEXT] = heap
        if heap != NONE:
            heaps[item] = _merged(rows, scores, rows[heap, _HEAP_LEFT], rows[heap, _HEAP_RIGHT])
        depth -= 1
    return depth, used, used


@inline
def _set_row(rows: Array, row: int, item: int, arc: int, left: int, right: int) -> None:
    rows[row, _ITEM], rows[row, _ARC], rows[row, _LEFT], rows[row, _RIGHT] = item, arc, left, right
    rows[row, _NEXT], rows[row, _HEAP_LEFT], rows[row, _HEAP_RIGHT] = _UNKNOWN, NONE, NONE


@inline
def _merged(rows: Array, scores: Array, one: int, other: int) -> int:
    """The root of two skew heaps made one."""
    if one == NONE or other == NONE:
        return max(one, other)
    if scores[other] > scores[one]:
        one, other = other, one
    root = one
    while other != NONE:
        better = rows[one, _HEAP_RIGHT]
        if better == NONE or scores[other] > scores[better]:
            better, other = other, better
        rows[one, _HEAP_RIGHT], rows[one, _HEAP_LEFT] = rows[one, _HEAP_LEFT], better
        one = better
    return root


@internal
def _write_arcs(rows: Array, row: int, stack: Array, arcs: Array, at: int) -> int:
    """Write as much of a derivation as fits in `arcs` from `at` on, and return where all of it would end."""
    stack[0], depth = row, 1
    while depth:
        depth -= 1
        row = stack[depth]
        if at < len(arcs):
            arcs[at] = rows[row, _ARC]
        at += 1
        for column in (_RIGHT, _LEFT):
            if rows[row, column] != NONE:
                stack[depth], depth = rows[row, column], depth + 1
    return at
