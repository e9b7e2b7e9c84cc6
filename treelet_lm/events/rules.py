"""Whole rules, for models that choose all of a phrase's children at once.

A rule is a string of symbols, the parent first, so that rules are numbered and looked up as words are.
"""

import numpy as np

from treelet_lm.events.forest import Forest, padded
from treelet_lm.events.steps import new_memo, numbered
from treelet_lm.support.arrays import Array, mix
from treelet_lm.support.jit.compiled import inline, kernel
from treelet_lm.support.strings import NEWLINE, Strings

FIRST_RULE = 2  # among the outcomes of the yield distribution, where 1 is any unseen rule
_WIDTH = 3  # bytes a symbol, of seven bits each; the top bit keeps them from being newlines


def rules_in(forest: Forest) -> tuple[Strings, Array]:
    """The forest's distinct rules, and each edge's index among them."""
    data, starts, of_edge = _spell(forest, new_memo(len(forest.first_child)))
    return Strings.frozen(data, starts), of_edge


def forest_of_rules(rules: Strings, symbols: int) -> Forest:
    """Each rule as a tree of one edge, whose children are bare symbols."""
    digits = (rules.data[rules.data != NEWLINE] & 127).reshape(-1, _WIDTH)
    listed, count = (digits @ 128 ** np.arange(_WIDTH)).astype(np.int32), rules.size
    starts = (rules.starts - np.arange(count + 1)) // _WIDTH  # of each rule in `listed`
    return Forest(
        np.concatenate((listed[starts[:-1]], np.arange(symbols, dtype=np.int32))),
        np.zeros(count + symbols, np.int32),
        np.zeros(count + symbols, np.int32),
        np.minimum(np.arange(count + symbols + 1, dtype=np.int32), count),
        (starts - np.arange(count + 1)).astype(np.int32),
        np.delete(listed, starts[:-1]) + count,
        np.arange(count, dtype=np.int32),
        padded(np.empty(0, np.int32)),
    )


@inline
def _put(data: Array, at: int, symbol: int) -> int:
    """Write a symbol's bytes at `data[at]`, lowest first, and return where they end."""
    for place in range(_WIDTH):
        data[np.uint64(at + place)] = symbol >> 7 * place | 128
    return at + _WIDTH


@kernel
def _spell(forest: Forest, memo: Array) -> tuple[Array, Array, Array]:
    """Rules are told apart by a 64-bit hash, so that only the first of each need be spelled."""
    symbol, first_child, children = forest.symbol, forest.first_child, forest.children
    edges = len(first_child) - 1
    data = np.empty(_WIDTH * (edges + len(children)) + edges, np.uint8)
    starts, of_edge = np.zeros(edges + 1, np.int64), np.empty(edges, np.int32)
    count = at = 0
    for node in range(len(symbol)):
        for edge in range(forest.first_edge[node], forest.first_edge[node + 1]):
            hashed = mix(0, symbol[node])
            for listed in range(first_child[edge], first_child[edge + 1]):
                hashed = mix(hashed, symbol[np.uint32(children[np.uint32(listed)])])
            of_edge[edge] = numbered(memo, hashed, count)
            if of_edge[edge] == count:
                at = _put(data, at, symbol[node])
                for listed in range(first_child[edge], first_child[edge + 1]):
                    at = _put(data, at, symbol[children[listed]])
                data[at] = NEWLINE
                at, count = at + 1, count + 1
                starts[count] = at
    return data[:at].copy(), starts[: count + 1].copy(), of_edge
