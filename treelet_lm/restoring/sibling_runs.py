"""The places in a transformed tree where the treebank may have had brackets, and what can be seen from each.

A place is a run of siblings. A run of one stands for the phrases over that node's own words, which may be none, or
several that the transforms merged. A longer run stands for phrases that they flattened.
"""

import zlib
from typing import NamedTuple

import numpy as np

from treelet_lm.labels import category
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.trees import PHRASE, Trees

_LONGEST_RUN = 30
_NONE = -1  # as a node, it finds the entry that each array below has after its last node
_ODD = np.uint32(0x9E3779B1)

# Each word is one feature, which joins what its letters name. A capital is a node's whole label, and a small letter
# its category: p the parent, g the grandparent, f and l the run's first and last nodes, b and a the siblings before and
# after it, c and d those beyond them, i the first child of f, and j the last child of l. Then: w, x the run's first and
# last words, v, y the words around it, t, u their tags; n the run's length, r its categories; e, h the categories of
# the siblings before and after it.
_OF_RUNS = """n P pg FL bfla pbfla bFL FLa PFL pBf plA pbr pra pbra pcbf plad fA Bl pfn pban pwx pvw pxy ptu bij ija
    pef plh perh PbA PLa"""
_OF_TAGS = "n F Fw pFw PF bFa"


class Places(NamedTuple):
    """Each array is per place. Places are in preorder: by their first node, and then the longest first."""

    first: Array  # the run's first node
    last: Array


def runs_in(trees: Trees) -> Places:
    """All of a phrase's children are no place, since the phrase is one. All of a root's children are."""
    nodes = np.flatnonzero(trees.parent >= 0)
    listed = nodes[np.argsort(trees.parent[nodes], kind="stable")]  # the children of each phrase in turn
    rank = np.empty(len(trees.end), np.int64)
    rank[listed] = np.arange(len(listed))
    last_of_family = starts_of(np.bincount(trees.parent[nodes]))[trees.parent[nodes] + 1] - 1
    runs = np.minimum(last_of_family - rank[nodes] + 1, _LONGEST_RUN)
    first = nodes.repeat(runs)
    last = listed[rank[first] + np.cumsum(runs).repeat(runs) - 1 - np.arange(len(first))]
    parent = trees.parent[first]
    is_whole = (first == parent + 1) & (trees.end[last] == trees.end[parent]) & (trees.parent[parent] >= 0)
    wanted = (first == last) | ~is_whole
    return Places(first[wanted], last[wanted])


def brackets_at(places: Places, transformed: Trees, original: Trees) -> list[str]:
    """For each place, the labels of the original phrases over its words, outermost first, with spaces between them.

    Where several places have the same words, they take one label each from the top, and the lowest takes the rest.
    A phrase that crosses one of the transformed tree has no place.
    """
    spans = _spans(transformed, places.first, places.last)
    distinct, highest, count = np.unique(spans, return_index=True, return_counts=True)
    by_span, starts = np.argsort(spans, kind="stable"), starts_of(count)
    phrases = np.flatnonzero((original.word == PHRASE) & (original.parent >= 0))
    theirs = _spans(original, phrases, phrases)
    _, outermost, among = np.unique(theirs, return_index=True, return_inverse=True)
    depth = np.arange(len(phrases)) - outermost[among]
    at = np.minimum(np.searchsorted(distinct, theirs), len(highest) - 1)
    place, has_place = by_span[starts[at] + np.minimum(depth, count[at] - 1)], distinct[at] == theirs
    brackets = [""] * len(spans)
    for one, label in zip(place[has_place].tolist(), original.label[phrases[has_place]].tolist(), strict=True):
        brackets[one] = f"{brackets[one]} {original.labels[label]}".lstrip()
    return brackets


def _spans(trees: Trees, first: Array, last: Array) -> Array:
    before = starts_of(trees.word != PHRASE)
    return before[first] << 32 | before[trees.end[last]]


def features_of_runs(trees: Trees, places: Places) -> tuple[Array, Array]:
    """Each place's kind, which settles what it may hold, and its features: uint32 (places, features)."""
    seen = _seen_from(trees, places)
    is_node, is_word = places.first == places.last, trees.word[places.first] != PHRASE
    return np.where(is_node, seen["f"] + is_word, ~seen["p"]), _features(_OF_RUNS, seen)


def features_of_tags(trees: Trees) -> tuple[Array, Array]:
    """The same for each preterminal."""
    leaves = np.flatnonzero(trees.word != PHRASE)
    seen = _seen_from(trees, Places(leaves, leaves))
    return seen["f"], _features(_OF_TAGS, seen)


def _features(templates: str, seen: dict[str, Array]) -> Array:
    columns = np.empty((len(templates.split()), len(seen["f"])), np.uint32)
    for column, template in zip(columns, templates.split(), strict=True):
        column[:] = zlib.crc32(template.encode())
        for letter in template:
            column ^= seen[letter]
            column *= _ODD
            column ^= column >> np.uint32(15)
    return np.ascontiguousarray(columns.T)


def _hashes(names: list[str], of_node: Array) -> Array:
    return np.append(np.array([zlib.crc32(name.encode()) for name in names], np.uint32)[of_node], np.uint32(0))


def _seen_from(trees: Trees, places: Places) -> dict[str, Array]:
    """By letter, a uint32 for each place."""
    (first, last), nodes, end = places, np.arange(len(trees.end)), trees.end
    parent, is_phrase = np.append(trees.parent, _NONE), trees.word == PHRASE
    has_next = (parent[:-1] >= 0) & (parent[end] == parent[:-1])
    after, before, last_child = np.full((3, len(nodes) + 1), _NONE)
    after[nodes[has_next]], before[end[has_next]] = end[has_next], nodes[has_next]
    last_child[parent[nodes[~has_next & (parent[:-1] >= 0)]]] = nodes[~has_next & (parent[:-1] >= 0)]
    label, kind = (_hashes(names, trees.label) for names in (trees.labels, list(map(category, trees.labels))))
    related = {
        "p": parent[first],
        "g": parent[parent[first]],
        "f": first,
        "l": last,
        "b": before[first],
        "a": after[last],
        "c": before[before[first]],
        "d": after[after[last]],
        "i": np.where(is_phrase[first], first + 1, _NONE),
        "j": last_child[last],
    }
    seen = {letter: kind[node] for letter, node in related.items()}
    seen |= {letter.upper(): label[related[letter]] for letter in "pflba"}

    # A mark stands before each tree and after the last, so that no word of another sentence is seen.
    tokens = np.append(nodes[~is_phrase | (parent[:-1] < 0)], 0)
    start, stop = np.searchsorted(tokens[:-1], first), np.searchsorted(tokens[:-1], end[last])
    word = np.where(is_phrase, 0, trees.word + 1).astype(np.uint32)[tokens]
    seen |= {"w": word[start], "x": word[stop - 1], "v": word[start - 1], "y": word[stop]}
    seen |= {"t": kind[tokens[start - 1]], "u": kind[tokens[stop]]}

    # Sums of hashes over siblings stand for the categories among them, in any order.
    listed = np.argsort(parent[:-1], kind="stable")
    rank, sums = np.argsort(listed), np.append(np.uint32(0), np.cumsum(kind[listed], dtype=np.uint32))
    begin, finish = rank[first], rank[last] + 1
    seen |= {"n": np.minimum(finish - begin, 5).astype(np.uint32), "r": sums[finish] - sums[begin]}
    seen["e"] = sums[begin] - sums[rank[related["p"] + 1]]
    seen["h"] = sums[rank[last_child[related["p"]]] + 1] - sums[finish]
    return seen
