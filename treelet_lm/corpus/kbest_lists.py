"""Telling k-best lists from trees that merely stand together.

A block is the trees between two blank lines. It is a list if all its trees have the same words, and either
they have scores, or they are not all the same tree. A sentence that a corpus repeats is therefore kept.
"""

import numpy as np

from treelet_lm.corpus.bracket_scan import Records
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.trees import Trees


def sentence_starts(trees: Trees, records: Records, sound: Array, passage: Array) -> Array:
    """bool per record: it starts a sentence. `trees` are the `sound` records; `passage` is each one's."""
    starts = np.ones(len(sound), np.bool_)
    ends = np.flatnonzero(records.ends_block | (np.diff(passage, append=-1) != 0)) + 1
    begins = np.append(0, ends)[:-1]
    possible = (ends - begins > 1) & (records.ends_block[ends - 1] | records.scored[begins])
    trees_before = starts_of(sound)
    leaves, leaf_starts = trees.leaves()
    for begin, end in zip(begins[possible].tolist(), ends[possible].tolist(), strict=True):
        first, last = trees_before[begin], trees_before[end]
        if last - first < 2:  # the rest are failures, with which a parser may fill a list
            is_list = records.scored[begin] and records.ends_block[end - 1]
        else:
            is_list = _all_alike(leaves, leaf_starts[first : last + 1]) and (
                records.scored[begin] or not _are_one_tree(trees, trees.roots[first : last + 1])
            )
        starts[begin + 1 : end] = not is_list
    return starts


def _are_one_tree(trees: Trees, roots: Array) -> bool:
    spans = trees.end[roots[0] : roots[-1]] - np.arange(roots[0], roots[-1])
    return _all_alike(trees.label, roots) and _all_alike(spans, roots - roots[0])


def _all_alike(values: Array, starts: Array) -> bool:
    """Whether the pieces of `values` between these starts are equal."""
    length = starts[1] - starts[0]
    if (np.diff(starts) != length).any():
        return False
    rows = values[starts[0] : starts[-1]].reshape(-1, length)
    return bool((rows == rows[0]).all())
