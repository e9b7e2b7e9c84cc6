"""Small array helpers that compiled code shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from treelet_lm.support.jit.compiled import inline, kernel

Array = NDArray[Any]


@inline
def mix(state: Any, value: Any) -> Any:
    """Fold an integer into a 64-bit hash. Model files depend on this function."""
    product = (np.uint64(state) ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(0x632BE5AB)
    return product ^ (product >> np.uint64(29))


@inline
def slot_of(hashed: Any, slots: int) -> Any:
    """The home of a 64-bit hash in a table of fewer than 2**32 slots."""
    return np.int64(((np.uint64(hashed) >> np.uint64(32)) * np.uint64(slots)) >> np.uint64(32))


@kernel
def grown(array: Array, needed: int) -> Array:
    """The array itself if it has `needed` rows, else a copy at least twice as long, whose new rows are unset."""
    if needed <= len(array):
        return array
    longer = np.empty((max(needed, 2 * len(array)),) + array.shape[1:], array.dtype)
    source, target = array.reshape(-1), longer.reshape(-1)
    for index in range(len(source)):
        target[index] = source[index]
    return longer


def starts_of(lengths: Any) -> Array:
    """Where consecutive pieces of these lengths start, and lastly where they end."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def ranges(begins: Array, lengths: Array) -> Array:
    """The numbers of several ranges, end to end."""
    starts = starts_of(lengths)
    return np.arange(starts[-1]) + np.repeat(begins - starts[:-1], lengths)


@kernel
def looked_up(table: Array, indices: Array) -> Array:
    """int32 (indices,): `table[indices]`, except that -1 stays -1.

    NumPy would first widen int32 indices, which takes longer than all the rest.
    """
    if not len(table):
        return np.full(len(indices), -1, np.int32)
    found = np.empty(len(indices), np.int32)
    for place, index in enumerate(indices):
        found[place] = table[np.uint32(max(index, 0))] | index >> 31
    return found
