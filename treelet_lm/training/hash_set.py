"""Tells new things from those seen before, by their 64-bit hashes alone."""

from typing import Any

import numpy as np

from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import lean
from treelet_lm.support.lanes import prefetch

_FULLEST = 0.75


class HashSet:
    def __init__(self) -> None:
        self._table, self._size = np.zeros(1, np.uint64), 0

    def add(self, hashes: Array) -> Array:
        """bool per hash: this is its first appearance."""
        if self._size + len(hashes) > _FULLEST * len(self._table):
            old, self._table = self._table, np.zeros(2 * (self._size + len(hashes)), np.uint64)
            _add(self._table, old, np.empty(len(old), np.bool_))
        is_new = np.empty(len(hashes), np.bool_)
        _add(self._table, np.maximum(hashes, np.uint64(1)), is_new)
        self._size += int(np.count_nonzero(is_new))
        return is_new


@lean
def _add(table: Array, hashes: Array, is_new: Array) -> None:
    """Enter `hashes` in `table`, both uint64, by linear probing, and say in `is_new` which were not there.

    Zero marks a free slot, so a hash of zero is never entered.
    """
    slots = np.uint64(len(table))
    for index in range(len(hashes)):
        prefetch(table, hashes[min(index + 16, len(hashes) - 1)] % slots)
        hashed = hashes[index]
        slot: Any = np.int64(hashed % slots)
        while hashed and table[slot] and table[slot] != hashed:
            slot = slot + 1 if slot + 1 < len(table) else 0
        is_new[index] = table[slot] == 0
        table[slot] |= hashed
