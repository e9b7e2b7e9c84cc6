"""Whole rules, for models that choose all of a phrase's children at once.

A rule is a string of symbols, the parent first, so that rules are numbered and looked up as words are.
"""

import numpy as np

from treelet_lm.events.forest import Forest, padded
from treelet_lm.support.arrays import Array, mix, slot_of
from treelet_lm.support.compiled import inline, kernel
from treelet_lm.support.strings import NEWLINE, Strings

FIRST_RULE = 2  # among the outcomes of the yield distribution, where 1 is any unseen rule
_WIDTH = 3  # bytes a symbol, of seven bits each; the top bit keeps them from being newlines


def rules_in(forest: Forest) -> tuple[Strings, Array]:
    """The forest's distinct rules, and each edge's index among them."""
    data, starts, of_edge = _spell(forest)
    return Strings.frozen(data, starts), of_edge


def forest_of_rules(rules: Strings, symbols: int) -> Forest:
    """Each rule as a tree of one edge, whose children are bare symbols."""
    parents, first_child, children = _read(rules)
    count = len(parents)
    return Forest(
        np.concatenate((parents, np.arange(symbols, dtype=np.int32))),
        np.zeros(count + symbols, np.int32),
        np.zeros(count + symbols, np.int32),
        np.minimum(np.arange(count + symbols + 1, dtype=np.int32), count),
        first_child,
        children + count,
        np.arange(count, dtype=np.int32),
        padded(np.empty(0, np.int32)),
    )


@inline
def _put(data: Array, at: int, symbol: int) -> int:
    """Write a symbol's bytes at `data[at]`, lowest first, and return where they end."""
    for place in range(_WIDTH):
        data[np.uint64(at + place)] = symbol >> 7 * place | 128
    return at + _WIDTH


@inline
def _get(data: Array, at: int) -> int:
    """The symbol that `_put` wrote at `data[at]`."""
    symbol = 0
    for place in range(_WIDTH):
        symbol |= (data[at + place] & 127) << 7 * place
    return symbol


@kernel
def _spell(forest: Forest) -> tuple[Array, Array, Array]:
    """Rules are told apart by a 64-bit hash, so that only the first of each need be spelled."""
    symbol, first_child, children = forest.symbol, forest.first_child, forest.children
    edges = len(first_child) - 1
    data = np.empty(_WIDTH * (edges + len(children)) + edges, np.uint8)
    starts, hashes, of_edge = (np.zeros(edges + 1, np.int64), np.empty(edges, np.uint64), np.empty(edges, np.int32))
    table = np.full(edges + edges // 2 + 1, -1, np.int32)
    count = at = 0
    for node in range(len(symbol)):
        for edge in range(forest.first_edge[node], forest.first_edge[node + 1]):
            hashed = mix(0, symbol[node])
            for listed in range(first_child[edge], first_child[edge + 1]):
                hashed = mix(hashed, symbol[np.uint32(children[np.uint32(listed)])])
            slot = slot_of(hashed, len(table))
            while table[slot] >= 0 and hashes[table[slot]] != hashed:
                slot = slot + 1 if slot + 1 < len(table) else 0
            if table[slot] < 0:
                at = _put(data, at, symbol[node])
                for listed in range(first_child[edge], first_child[edge + 1]):
                    at = _put(data, at, symbol[children[listed]])
                data[at], table[slot], hashes[count] = NEWLINE, count, hashed
                at, count = at + 1, count + 1
                starts[count] = at
            of_edge[edge] = table[slot]
    return data[:at].copy(), starts[: count + 1].copy(), of_edge


@kernel
def _read(rules: Strings) -> tuple[Array, Array, Array]:
    """int32: each rule's parent, where its children start (and lastly end), and all the children's symbols."""
    count = len(rules.starts) - 1
    parents, first_child = np.empty(count, np.int32), np.zeros(count + 1, np.int32)
    children = np.empty(len(rules.data) // _WIDTH, np.int32)
    listed = 0
    for rule in range(count):
        parents[rule] = _get(rules.data, rules.starts[rule])
        for at in range(rules.starts[rule] + _WIDTH, rules.starts[rule + 1] - 1, _WIDTH):
            children[listed] = _get(rules.data, at)
            listed += 1
        first_child[rule + 1] = listed
    return parents, first_child, children[:listed]
