"""Binary hypergraphs: the one form of chart that sums, samples and k-best lists are taken from."""

from typing import NamedTuple

import numpy as np

from treelet_lm.support.arrays import Array, grown
from treelet_lm.support.jit.compiled import inline, internal, kernel

NONE = -1  # an arc's missing tail


class Hypergraph(NamedTuple):
    """Items in top-down order: item 0 is the goal, and an arc's tails come after its head.

    A derivation picks one arc of the goal, and one of each tail in turn. Every item has an arc.
    """

    first_arc: Array  # int64 per item, and lastly the number of arcs
    left: Array  # int32 per arc: an item or NONE
    right: Array  # int32 per arc: an item or NONE
    weight: Array  # float64 per arc: a natural logarithm, which may be -inf


class Unweighted(NamedTuple):
    """A hypergraph whose weights are found later, or are not single numbers. `Hypergraph(*it, weight)` weighs it."""

    first_arc: Array
    left: Array
    right: Array


def part_of(graph: Hypergraph, goal: int, end: int) -> Hypergraph:
    """The items from `goal` to `end`, whose arcs have no other tails, numbered from zero. So are the arcs."""
    first, last = graph.first_arc[goal], graph.first_arc[end]
    left, right = (np.maximum(tails[first:last] - goal, NONE) for tails in (graph.left, graph.right))
    return Hypergraph(graph.first_arc[goal : end + 1] - first, left, right, graph.weight[first:last])


@kernel
def reached_part(head: Array, left: Array, right: Array, chosen: Array, goal: int) -> tuple[Unweighted, Array, Array]:
    """What the goal reaches by the `chosen` arcs, and the old numbers of its items and arcs.

    `head`, `left` and `right` are int32 per arc, and number the items in any order. `chosen` is int64, and top-down:
    an item's arcs come after all that have it for a tail. An item keeps its arcs in their old order.
    """
    count = head.max() + 1
    is_reached, number = np.zeros(count + 1, np.bool_), np.full(count + 1, NONE, np.int32)  # NONE is the last
    items, first_arc, is_kept = np.empty(count, np.int64), np.zeros(count + 1, np.int64), np.zeros(len(head), np.bool_)
    is_reached[goal], size = True, 0
    for arc in chosen:
        if is_reached[head[arc]]:
            if number[head[arc]] == NONE:
                number[head[arc]], items[size], size = size, head[arc], size + 1
            is_kept[arc] = is_reached[left[arc]] = is_reached[right[arc]] = True
            first_arc[number[head[arc]]] += 1
    for item in range(size):
        first_arc[item + 1] += first_arc[item]  # where its arcs end; listing them backwards leaves where they start
    arcs = np.empty(first_arc[size], np.int64)
    lefts, rights = np.empty(len(arcs), np.int32), np.empty(len(arcs), np.int32)
    for arc in range(len(head) - 1, -1, -1):
        if is_kept[arc]:
            at = first_arc[number[head[arc]]] = first_arc[number[head[arc]]] - 1
            arcs[at], lefts[at], rights[at] = arc, number[left[arc]], number[right[arc]]
    return Unweighted(first_arc[: size + 1].copy(), lefts, rights), items[:size], arcs


@inline
def score_through(graph: Hypergraph, scores: Array, arc: int) -> float:
    left, right = graph.left[arc], graph.right[arc]
    return graph.weight[arc] + (scores[left] if left >= 0 else 0.0) + (scores[right] if right >= 0 else 0.0)


@internal
def fill_inside(graph: Hypergraph, scores: Array, best_only: bool) -> None:
    """Write each item's log sum over its derivations, or its best derivation's score, into `scores`."""
    for item in range(len(graph.first_arc) - 2, -1, -1):
        begin, end = graph.first_arc[item], graph.first_arc[item + 1]
        best = -np.inf
        for arc in range(begin, end):
            best = max(best, score_through(graph, scores, arc))
        if not best_only and end - begin > 1 and best > -np.inf:
            total = 0.0
            for arc in range(begin, end):
                total += np.exp(score_through(graph, scores, arc) - best)
            best += np.log(total)
        scores[item] = best


@kernel
def inside(graph: Hypergraph, best_only: bool) -> Array:
    scores = np.empty(len(graph.first_arc) - 1)
    fill_inside(graph, scores, best_only)
    return scores


@kernel
def sample_derivation(graph: Hypergraph, scores: Array, rng: np.random.Generator) -> Array:
    """The arcs, in preorder, of a derivation drawn in proportion to its weight. `scores` are inside sums."""
    arcs, stack = np.empty(64, np.int64), np.zeros(64, np.int64)
    count, depth = 0, 1
    while depth:
        depth -= 1
        item = stack[depth]
        remaining, chosen = rng.random(), graph.first_arc[item]
        for arc in range(graph.first_arc[item], graph.first_arc[item + 1]):
            share = np.exp(score_through(graph, scores, arc) - scores[item])
            if share > 0:
                chosen, remaining = arc, remaining - share
                if remaining < 0:
                    break
        arcs, stack = grown(arcs, count + 1), grown(stack, depth + 2)
        arcs[count] = chosen
        count += 1
        for tail in (graph.right[chosen], graph.left[chosen]):
            if tail >= 0:
                stack[depth] = tail
                depth += 1
    return arcs[:count]
