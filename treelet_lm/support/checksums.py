"""Checksums by block, for mapped arrays of 32-bit words that are too large to check before they are first read.

A block's checksum is the sum, modulo 2**32, of a hash of each word with its place. So it can be gathered from
pieces of any size, and a change to any one word changes it. Model files depend on all of this.
"""

from typing import Any

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, internal, kernel

BLOCK_BITS = 10  # 4 KB, the least that is ever read from a disk
U, W = np.uint64, np.uint32


class DamagedBlock(InputError):
    """Raised from compiled code, which does not know the file's name."""


@inline
def _checksum(words: Array, first: int) -> Any:
    """Of words that lie in one block, where `words[0]` is word `first` of the whole array."""
    total, key = W(0), W(first * 0x9E3779B1)
    for index in range(len(words)):
        key = W(key + W(0x9E3779B1))
        hashed = W(W(words[index] ^ key) * W(0x85EBCA6B))
        hashed = W(W(hashed ^ hashed >> W(15)) * W(0xC2B2AE35))
        total = W(total + W(hashed ^ hashed >> W(16)))
    return total


@kernel
def block_sums(words: Array, first: int) -> Array:
    """uint32: what a piece of an array, from its word `first` on, adds to the checksum of each block that it meets."""
    skipped = first >> BLOCK_BITS
    sums = np.empty(((first + len(words) - 1) >> BLOCK_BITS) + 1 - skipped, W)
    for block in range(len(sums)):
        begin = max(((skipped + block) << BLOCK_BITS) - first, 0)
        sums[block] = _checksum(words[begin : ((skipped + block + 1) << BLOCK_BITS) - first], first + begin)
    return sums


def all_unchecked(sums: Array) -> Array:
    """uint32 (blocks,): each block's checksum until it has been checked, and then zero. A sum of 0 counts as 1."""
    return np.maximum(sums, W(1))


@inline
def check_span(words: Array, unchecked: Array | None, first: int, last: int) -> None:
    """Raise `DamagedBlock` unless the blocks of these two words are sound. For None, this compiles to nothing."""
    if unchecked is None:
        return
    if unchecked[U(first >> BLOCK_BITS)] | unchecked[U(last >> BLOCK_BITS)]:
        _check_blocks(words, unchecked, first >> BLOCK_BITS, last >> BLOCK_BITS)


@internal
def _check_blocks(words: Array, unchecked: Array, first: int, last: int) -> None:
    """Check the blocks from `first` to `last` inclusive that are still unchecked, and mark them as checked."""
    for block in range(first, last + 1):
        begin, expected = block << BLOCK_BITS, unchecked[block]
        if expected and expected != max(_checksum(words[begin : begin + (1 << BLOCK_BITS)], begin), W(1)):
            raise DamagedBlock("a block of the model's counts fails its checksum; copy or train the model again")
        unchecked[block] = 0
