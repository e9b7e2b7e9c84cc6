"""Packed forests over a model's symbols. A tree is a forest with one edge a phrase."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treelet_lm.events.fields import HISTORY
from treelet_lm.events.vocabulary import SENTENCE_START
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import kernel


class Forest(NamedTuple):
    """Nodes come before their children. An edge is a whole rule, and a node without edges is a preterminal."""

    symbol: Array  # int32 per node
    start: Array  # int32 per node: the position of its first word in `words`
    stop: Array  # int32 per node: the position after its last word
    first_edge: Array  # int32 per node, and lastly the number of edges
    first_child: Array  # int32 per edge, and lastly the length of `children`
    children: Array  # int32: nodes
    roots: Array  # int32: nodes, in rising order
    words: Array  # int32: word ids, with HISTORY start markers before each sentence


def padded(ids: Array) -> Array:
    """One sentence's word ids as a forest holds them."""
    return np.concatenate((np.full(HISTORY, SENTENCE_START, np.int32), ids))


def joined(forests: list[Forest]) -> Forest:
    """End to end, each with its own roots."""
    if len(forests) == 1:
        return forests[0]
    sizes = np.array(
        [[len(one.symbol), len(one.first_child) - 1, len(one.children), len(one.words)] for one in forests]
    )
    nodes, edges, listed, words = np.vstack((np.zeros((1, 4), np.int32), sizes.cumsum(axis=0, dtype=np.int32))).T

    def shifted(pieces: Sequence[Array], by: Array) -> Array:
        return np.concatenate(pieces) + by[:-1].repeat(list(map(len, pieces)))

    def shifted_starts(pieces: Sequence[Array], by: Array) -> Array:
        return np.append(shifted([piece[:-1] for piece in pieces], by), by[-1])

    symbol, start, stop, first_edge, first_child, children, roots, ids = zip(*forests, strict=True)
    return Forest(
        np.concatenate(symbol),
        shifted(start, words),
        shifted(stop, words),
        shifted_starts(first_edge, edges),
        shifted_starts(first_child, listed),
        shifted(children, nodes),
        shifted(roots, nodes),
        np.concatenate(ids),
    )


@kernel
def forest_of_trees(symbol: Array, word: Array, end: Array) -> Forest:
    """From int32 nodes in preorder, where `word` is a word id, or negative for a phrase."""
    nodes = len(symbol)
    start, first_edge = np.empty(nodes, np.int32), np.empty(nodes + 1, np.int32)
    first_child, children = np.empty(nodes + 1, np.int32), np.empty(nodes, np.int32)
    trees = root = 0
    while root < nodes:
        trees, root = trees + 1, end[root]
    roots, words = np.empty(trees, np.int32), np.empty(nodes + HISTORY * trees, np.int32)
    trees = root = edges = listed = position = 0
    for node in range(nodes):
        if node == root:
            roots[trees] = node
            trees, root = trees + 1, end[node]
            for _ in range(HISTORY):
                words[position] = SENTENCE_START
                position += 1
        start[node], first_edge[node] = position, edges
        if word[node] >= 0:
            words[position] = word[node]
            position += 1
        else:
            first_child[edges] = listed
            edges += 1
            child = node + 1
            while child < end[node]:
                children[listed] = child
                listed, child = listed + 1, end[child]
    first_edge[nodes], first_child[edges] = edges, listed
    stop = np.empty(nodes, np.int32)
    for node in range(nodes):
        stop[node] = start[end[node] - 1] + 1
    return Forest(symbol, start, stop, first_edge, first_child[: edges + 1], children[:listed], roots, words[:position])
