"""Trees that are still being generated, and the contexts of what each needs next.

A tree is always a well-formed tree: a phrase that is yet to be expanded stands as a leaf, and the choice at
hand as a marker that is no real outcome. So `Contexts.expand`, which scoring uses, gives the context of the
event with that outcome. No context reads anything generated later, so the stand-ins make no difference.
"""

from array import array
from collections.abc import Sequence

import numpy as np

from treelet_lm.events.alphabet import NOTHING
from treelet_lm.events.contexts import Contexts
from treelet_lm.events.forest import Forest, forest_of_trees
from treelet_lm.events.rules import rules_in
from treelet_lm.events.vocabulary import SENTENCE_END, UNKNOWN
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import kernel
from treelet_lm.trees import PHRASE

WANTED_SYMBOL, WANTED_WORD = NOTHING, SENTENCE_END


class UnfinishedTree:
    """Nodes in preorder."""

    def __init__(self, root: int) -> None:
        self.symbol, self.word, self.depth = array("i", [root]), array("i", [UNKNOWN]), array("i", [0])
        self.is_head = array("b", [False])  # under the head-outward order
        self.leaves = 1  # the finished tree has at least this many words

    def insert(self, node: int, symbol: int, depth: int) -> None:
        """Add a leaf, as the first child of the node before it if it is deeper than that."""
        if depth > self.depth[node - 1] and self.word[node - 1] != PHRASE:
            self.word[node - 1] = PHRASE
        else:
            self.leaves += 1
        self.symbol.insert(node, symbol)
        self.word.insert(node, UNKNOWN)
        self.depth.insert(node, depth)
        self.is_head.insert(node, False)

    def insert_head(self, parent: int) -> None:
        """Hand a leaf's word down to a child that is yet to be chosen."""
        word = self.word[parent]
        self.insert(parent + 1, WANTED_SYMBOL, self.depth[parent] + 1)
        self.word[parent + 1], self.is_head[parent + 1] = word, True

    def end(self, node: int) -> int:
        """The first node after its subtree."""
        later = (other for other in range(node + 1, len(self.depth)) if self.depth[other] <= self.depth[node])
        return next(later, len(self.depth))

    def remove(self, node: int) -> None:
        """Take back a leaf that has a sibling."""
        del self.symbol[node], self.word[node], self.depth[node], self.is_head[node]
        self.leaves -= 1


def nodes_of(trees: Sequence[UnfinishedTree]) -> tuple[Array, Array, Array]:
    """The trees end to end: each node's symbol, word and end, as in `Trees`."""
    columns = zip(*((tree.symbol, tree.word, tree.depth) for tree in trees), strict=True)
    symbol, word, depth = (np.frombuffer(bytearray().join(column), np.int32) for column in columns)
    return symbol, word, _ends(depth)


def word_contexts(contexts: Contexts, trees: Sequence[UnfinishedTree]) -> tuple[Array, Array]:
    """For trees that each hold one WANTED_WORD: an event for each, and the words of their forest."""
    forest, yields = _forest(contexts, trees)
    events = contexts.expand(forest, yields).words.written
    return events[:, events[-1] == WANTED_WORD], forest.words


def phrase_contexts(contexts: Contexts, trees: Sequence[UnfinishedTree]) -> tuple[Array, Array]:
    """For trees that each hold one WANTED_SYMBOL, which under whole yields is an only child."""
    forest, yields = _forest(contexts, trees)
    events = contexts.expand(forest, yields).phrases.written
    return events[:, events[-1] == WANTED_SYMBOL], forest.words


def rule_contexts(contexts: Contexts, trees: Sequence[UnfinishedTree]) -> tuple[Array, Array]:
    """For trees of one rule that ends in WANTED_SYMBOL: events of the products that yields back off to."""
    forest = _forest(contexts, trees)[0]
    rules, of_edge = rules_in(forest)
    events = contexts.expand_rules(rules).phrases.written
    return events[:, events[-1] == WANTED_SYMBOL][:, of_edge], forest.words


def has_right_heads(contexts: Contexts, tree: UnfinishedTree) -> bool:
    """Whether a finished tree's heads are those of the head rules, which alone give a tree its probability."""
    forest, places = _forest(contexts, [tree])
    return np.array_equal(places[1:], contexts.head_children(forest)[1:])  # the root has none


def _forest(contexts: Contexts, trees: Sequence[UnfinishedTree]) -> tuple[Forest, Array]:
    """With each edge's first child, to stand for its whole yield; or under head-outward, the place of its head."""
    forest = forest_of_trees(*nodes_of(trees))
    if contexts.config.head_outward:
        is_head = np.frombuffer(bytearray().join(tree.is_head for tree in trees), np.bool_)
        heads, places = np.flatnonzero(is_head[forest.children]), np.zeros(len(forest.first_child) - 1, np.int32)
        edges = np.searchsorted(forest.first_child, heads, "right") - 1
        places[edges] = heads - forest.first_child[edges]
        return forest, places
    return forest, forest.symbol[forest.children[forest.first_child[:-1]]]


@kernel
def _ends(depth: Array) -> Array:
    end = np.empty(len(depth), np.int32)
    for node in range(len(depth) - 1, -1, -1):
        after = node + 1
        while after < len(depth) and depth[after] > depth[node]:
            after = end[after]
        end[node] = after
    return end
