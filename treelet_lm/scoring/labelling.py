"""From trees in a model's ids back to trees with labels."""

import numpy as np

from treelet_lm.corpus.tree_building import trees_of_nodes
from treelet_lm.events.alphabet import Alphabet
from treelet_lm.support.arrays import Array
from treelet_lm.support.strings import Strings
from treelet_lm.trees import PHRASE, Trees


def labelled_trees(alphabet: Alphabet, symbol: Array, end: Array, words: Strings, leaves: Array) -> Trees:
    """From nodes in preorder, and each leaf's index into `words`. Each tree is a sentence of its own."""
    word = np.full(len(symbol), PHRASE, np.int32)
    word[alphabet.is_tag[symbol]] = leaves
    used = np.flatnonzero(np.bincount(symbol))
    labels: dict[str, int] = {}
    label_of = np.empty(used[-1] + 1, np.int32)
    label_of[used] = [labels.setdefault(alphabet.labels[one], len(labels)) for one in used.tolist()]
    return trees_of_nodes(list(labels), words, label_of[symbol], word, end)
