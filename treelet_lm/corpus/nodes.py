"""From the arrays that a reader or a parser fills to `Trees`."""

import numpy as np

from treelet_lm.support.arrays import Array
from treelet_lm.support.strings import Strings
from treelet_lm.trees import Trees


def trees_of_nodes(
    labels: list[str], words: Strings, label: Array, word: Array, end: Array, roots: Array | None = None
) -> Trees:
    """From int32 nodes in preorder, as `Trees` holds them. Each tree is a sentence of its own, on line 1."""
    if roots is None:
        found = [0]
        while found[-1] < len(end):
            found.append(int(end[found[-1]]))
        roots = np.array(found)
    line, rank = np.ones(len(roots) - 1, np.int64), np.zeros(len(roots) - 1, np.int32)
    return Trees(labels, words, label, word, end, np.zeros(len(end), np.bool_), roots, line, rank)
