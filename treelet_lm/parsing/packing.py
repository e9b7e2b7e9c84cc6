"""Turns a lattice into what the model scores: a forest of whole rules, or a list of trees."""

from typing import NamedTuple

import numpy as np

from treelet_lm.events.fields import HISTORY
from treelet_lm.events.forest import Forest, forest_of_trees, padded
from treelet_lm.parsing.hypergraph import NONE, Hypergraph, fill_inside
from treelet_lm.parsing.lattice import Lattice
from treelet_lm.support.arrays import Array, grown
from treelet_lm.support.jit.compiled import inline, kernel

U = np.uint64


class _Search(NamedTuple):
    """A walk from a phrase's last child back to its first, with a row for each step."""

    arc: Array  # int64: the next arc to try
    item: Array  # int64
    mass: Array  # float64: the posterior probability of the children so far
    is_best: Array  # bool: they are those of the phrase's best rule


class Posteriors(NamedTuple):
    """How a lattice's probability is spread over it, under some weights of its arcs."""

    mass: Array  # float64 per item: its posterior probability
    share: Array  # float64 per arc: its part of that of its item
    best: Array  # int64 per item: the arc with the largest share


def packed_forest(lattice: Lattice, words: Array, likely: Posteriors, threshold: float, most: int) -> Forest | None:
    """Each node's best rule, and those whose posterior probability reaches `threshold`; None if over `most` do."""
    first_edge, first_child, children = _rules(lattice.graph, likely, len(words), threshold, most)
    if not len(children):
        return None
    start, stop, roots = lattice.begin + HISTORY, lattice.end + HISTORY, np.zeros(1, np.int32)
    return Forest(lattice.symbol, start, stop, first_edge, first_child, children, roots, padded(words))


@kernel
def posteriors_of(graph: Hypergraph) -> Posteriors:
    """By an inside pass, and then by dealing each item's mass to the tails of its arcs, top-down."""
    items = len(graph.first_arc) - 1
    scores, mass, best = np.empty(items), np.zeros(items), np.empty(items, np.int64)
    share = np.empty(len(graph.weight))
    fill_inside(graph, scores, False)
    mass[0] = 1
    for item in range(len(mass)):
        best[item] = graph.first_arc[item]
        for arc in range(graph.first_arc[item], graph.first_arc[item + 1]):
            left, right = graph.left[arc], graph.right[arc]
            below = (scores[left] if left != NONE else 0) + (scores[right] if right != NONE else 0)
            share[arc] = np.exp(graph.weight[arc] + below - scores[item])
            best[item] = arc if share[arc] > share[best[item]] else best[item]
            for tail in (left, right):
                if tail != NONE:
                    mass[tail] += mass[item] * share[arc]
    return Posteriors(mass, share, best)


@inline
def _next_rule(graph: Hypergraph, share: Array, best: Array, threshold: float, search: _Search, step: int) -> int:
    """Walk on to the next whole rule, and return its number of children, or -1 when there are no more."""
    while step >= 0:
        at = U(step)
        arc, item = search.arc[at], U(search.item[at])
        if arc == graph.first_arc[item + U(1)]:
            step -= 1
            continue
        search.arc[at] += 1
        mass, is_best = search.mass[at] * share[U(arc)], search.is_best[at] and arc == best[item]
        if mass >= threshold or is_best:
            earlier = graph.left[U(arc)]
            if earlier == NONE:
                break
            step, at = step + 1, at + U(1)
            search.arc[at], search.item[at] = graph.first_arc[U(earlier)], earlier
            search.mass[at], search.is_best[at] = mass, is_best
    return step


@kernel
def _rules(graph: Hypergraph, likely: Posteriors, length: int, threshold: float, most: int) -> tuple[Array, ...]:
    """A forest's `first_edge`, `first_child` and `children`, with a node for each item. No children if it gave up."""
    (mass, share, best), items, steps = likely, len(likely.mass), length + 3
    search = _Search(np.empty(steps, np.int64), np.empty(steps, np.int64), np.empty(steps), np.empty(steps, np.bool_))
    first_edge, first_child = np.zeros(items + 1, np.int32), np.zeros(4096, np.int32)
    children, needed = np.empty(16384, np.int32), np.zeros(items, np.bool_)
    needed[0], edges, listed = True, 0, 0
    for item in range(items):
        search.arc[0], search.item[0] = graph.first_arc[item], item
        search.mass[0], search.is_best[0] = mass[item], True
        count = _next_rule(graph, share, best, threshold, search, 0) if needed[item] else -1
        while count > 0:
            most -= not search.is_best[count]
            if most < 0:
                return first_edge, first_child, children[:0]
            if edges + 2 > len(first_child) or listed + count > len(children):
                first_child, children = grown(first_child, edges + 2), grown(children, listed + count)
            for step in range(count, 0, -1):
                children[listed] = graph.right[search.arc[step] - 1]
                needed[children[listed]] = True
                listed += 1
            edges += 1
            first_child[edges] = listed
            count = _next_rule(graph, share, best, threshold, search, count)
        first_edge[item + 1] = edges
    return first_edge, first_child[: edges + 1], children[:listed]


def derived_trees(lattice: Lattice, arcs: Array, words: Array, is_tag: Array) -> Forest:
    """The trees of derivations whose arcs lie end to end in preorder."""
    items = np.repeat(np.arange(len(lattice.symbol)), np.diff(lattice.graph.first_arc))[arcs]
    items = items[lattice.symbol[items] > 0]
    symbol = lattice.symbol[items]
    word = np.where(is_tag[symbol], words[lattice.begin[items]], np.int32(-1))
    return forest_of_trees(symbol, word, subtree_ends(is_tag[symbol], lattice.end[items]))


@kernel
def subtree_ends(is_tag: Array, stop: Array) -> Array:
    """`Trees.end` for nodes in preorder, from the position after each one's last word."""
    end, stack = np.empty(len(stop), np.int32), np.empty(len(stop), np.int32)
    depth = 0
    for node in range(len(stop)):
        stack[depth] = node
        depth += 1
        while is_tag[node] and depth and stop[stack[depth - 1]] == stop[node]:
            depth -= 1
            end[stack[depth]] = node + 1
    return end
