"""Trees that were made here, and not read from a file."""

import numpy as np

from treelet_lm.support.arrays import Array
from treelet_lm.support.strings import Strings
from treelet_lm.trees import Trees


def trees_of_nodes(labels: list[str], words: Strings, label: Array, word: Array, end: Array) -> Trees:
    """From int32 nodes in preorder, as `Trees` holds them. Each tree is a sentence of its own."""
    roots = [0]
    while roots[-1] < len(end):
        roots.append(int(end[roots[-1]]))
    return Trees(
        labels=labels,
        words=words,
        label=label,
        word=word,
        end=end,
        temporal=np.zeros(len(word), np.bool_),
        roots=np.array(roots),
        line=np.ones(len(roots) - 1, np.int64),
        rank=np.zeros(len(roots) - 1, np.int32),
    )
