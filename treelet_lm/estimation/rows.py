"""Counting by sorting.

A row is a context's fields and then an outcome, packed from the top bit down into as many 64-bit words as
they need. The lowest bits of its last word hold its count. Equal rows stay apart if their sum would not fit.

The costly loops over rows are inlined once for each usual width, since they are twice as fast when it is a constant.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.jit.compiled import inline, lean
from treelet_lm.support.jit.simd import opaque, prefetch

_DIGIT_BITS = 14  # at most, in the radix sort
_CACHE_BITS = 16
U = np.uint64


class RowLayout(NamedTuple):
    bounds: Array  # int64: field i takes bits bounds[i] to bounds[i + 1], counted from the top
    words: int
    count_mask: int

    @staticmethod
    def for_sizes(sizes: list[int], count_bits: int = 12) -> "RowLayout":
        """For fields, the outcome last, whose values lie below these sizes. A count gets `count_bits` or more."""
        bounds = starts_of([max(1, (size - 1).bit_length()) for size in sizes])
        words = -(-(int(bounds[-1]) + count_bits) // 64)
        return RowLayout(bounds, words, (1 << min(62, 64 * words - int(bounds[-1]))) - 1)


def pack(events: Array, columns: Array, layout: RowLayout) -> Array:
    """Rows of count one from these columns of `events`, uint32 (fields, events)."""
    rows = np.zeros((events.shape[1], layout.words), U)
    rows[:, -1] = 1
    for column, (begin, end) in zip(columns, pairwise(layout.bounds), strict=True):
        _put_field(rows, begin, end, np.ascontiguousarray(events[column], np.uint32))
    return rows


@lean
def _put_field(rows: Array, begin: int, end: int, values: Array) -> None:
    """Write a value into bits `begin` to `end` of each row. They may lie in two of its words."""
    for row in range(len(rows)):
        rows[row, U(end - 1 >> 6)] |= U(values[row]) << U(-end & 63)
        if begin >> 6 < end - 1 >> 6:
            rows[row, U(begin >> 6)] |= U(values[row]) >> U(end & 63)


def unpack(rows: Array, layout: RowLayout) -> tuple[Array, Array]:
    """The rows' values, uint32 (fields, rows), and their counts."""
    values = np.empty((len(layout.bounds) - 1, len(rows)), np.uint32)
    for its_values, (begin, end) in zip(values, pairwise(layout.bounds), strict=True):
        _get_field(rows.reshape(-1), layout.words, begin, end, its_values)
    return values, (rows[:, -1] & U(layout.count_mask)).view(np.int64)


@lean
def _get_field(rows: Array, width: int, begin: int, end: int, values: Array) -> None:
    """The reverse of `_put_field`, for flat rows of `width` words."""
    for row in range(len(values)):
        values[row] = _bits(rows, U(row * width), begin, end)


def counted(rows: Array, layout: RowLayout) -> Array:
    """Sort the rows and add up equal ones, in place. Returns the start of `rows`, which they fill."""
    flat = ordered = rows.reshape(-1)
    if layout.words == 1:
        flat.sort()  # by vector instructions, which beat the radix sort
    else:
        bits, widest = int(layout.bounds[-1]), min(_DIGIT_BITS, len(rows).bit_length() + 1)
        passes, spare = -(-bits // widest), np.empty_like(flat)
        digits = np.linspace(bits, 0, passes + 1).round().astype(np.int64)
        _radix_sort(flat, spare, layout.words, digits, np.empty(1 << widest, np.uint32))
        ordered = spare if passes % 2 else flat
    return flat.reshape(rows.shape)[: _add_up(ordered, flat, U(layout.words), U(layout.count_mask))]


class RowCounter:
    """Gathers rows into sorted runs of about `capacity` at most.

    Rows pass through a small cache, where most of those that repeat are added up before they need be sorted.
    """

    def __init__(self, layout: RowLayout, capacity: int) -> None:
        self._layout, self._size = layout, 0
        self._cache = np.zeros((1 << _CACHE_BITS, layout.words), np.uint64)
        self._rows = np.empty((capacity + len(self._cache), layout.words), np.uint64)

    def add(self, events: Array, columns: Array) -> Iterator[Array]:
        """Takes what `pack` does, and yields the runs that fill up. Each is valid until the next."""
        rows, capacity = pack(events, columns, self._layout), len(self._rows) - len(self._cache)
        while len(rows):
            some, rows = np.split(rows, [capacity - self._size])
            flat = (array.reshape(-1) for array in (some, self._cache, self._rows[self._size :]))
            self._size += _through_cache(*flat, np.empty(len(some), np.uint32), self._layout)
            if 16 * self._size >= 15 * capacity:
                yield counted(self._rows[: self._size], self._layout)
                self._size = 0

    def finish(self) -> Array:
        """The last run."""
        cached = self._cache[self._cache[:, -1] != 0]
        self._rows[self._size : self._size + len(cached)] = cached
        return counted(self._rows[: self._size + len(cached)], self._layout)


@lean
def _through_cache(rows: Array, cache: Array, evicted: Array, slots: Array, layout: RowLayout) -> int:
    """Add each row to the one in its slot of `cache`, or let it take that one's place. Returns how many were evicted.

    The first three arrays hold flat rows, and a row of zeros is a free slot. `slots` is uint32 (rows,) working space.
    """
    if layout.words == 1:
        return _exchange(rows, cache, evicted, slots, U(layout.count_mask), U(1))
    if layout.words == 2:
        return _exchange(rows, cache, evicted, slots, U(layout.count_mask), U(2))
    return _exchange(rows, cache, evicted, slots, U(layout.count_mask), U(layout.words))


@inline
def _exchange(rows: Array, cache: Array, evicted: Array, slots: Array, mask: Any, width: Any) -> Any:
    """`_through_cache` for rows of `width` words, whose counts have this `mask`.

    One pass finds the slots. The next swaps each row with its slot's, merging the two if they are equal, and keeps
    what comes out. There are no branches.
    """
    last, size = width - U(1), U(0)
    for row in range(len(slots)):
        hashed = rows[U(row) * width + last] & ~mask
        for word in range(last):
            hashed = (hashed >> U(31) ^ hashed) * U(0xD6E8FEB86659FD93) + rows[U(row) * width + U(word)]
        slots[row] = ((hashed >> U(31) ^ hashed) * U(0x9E3779B97F4A7C15) >> U(64 - _CACHE_BITS)) * width
    for row in range(len(slots)):
        prefetch(cache, slots[U(min(row + 24, len(slots) - 1))])
        at, slot = U(row) * width, U(slots[row])
        ours, theirs = rows[at + last], cache[slot + last]
        differ = ((ours ^ theirs) | ((ours & mask) + (theirs & mask))) & ~mask
        for word in range(last):
            new, old = rows[at + U(word)], cache[slot + U(word)]
            evicted[size * width + U(word)], cache[slot + U(word)], differ = old, new, differ | new ^ old
        same = U(opaque(-np.int64(differ == 0)))
        cache[slot + last], evicted[size * width + last] = ours + (theirs & mask & same), theirs
        size += U(theirs & ~same != 0)
    return np.int64(size)


@inline
def _copy_row(target: Array, to: Any, source: Array, at: Any, width: Any) -> None:
    """Copy a row of `width` words between flat arrays, from `source[at]` to `target[to]`."""
    for word in range(width):
        target[U(to) + U(word)] = source[U(at) + U(word)]


@lean
def _radix_sort(rows: Array, spare: Array, width: int, digits: Array, places: Array) -> None:
    """Sort flat rows of `width` words, from the last digit to the first. Each pass moves them to the other array.

    `digits` are the bits where the digits end, falling, and lastly 0. `places` is uint32 (values of a digit,).
    """
    for step in range(len(digits) - 1):
        if width == 2:
            _deal(rows, spare, U(2), digits[step + 1], digits[step], places)
        else:
            _deal(rows, spare, U(width), digits[step + 1], digits[step], places)
        rows, spare = spare, rows


@inline
def _bits(rows: Array, at: Any, begin: int, end: int) -> Any:
    """Bits `begin` to `end` of the flat row at `rows[at]`, which may lie in two of its words."""
    bits, shift = rows[at + U(end - 1 >> 6)], U(-end & 63)
    bits = bits >> shift if begin >> 6 == end - 1 >> 6 else bits >> shift | rows[at + U(begin >> 6)] << U(64) - shift
    return bits & (U(1) << U(end - begin)) - U(1)


@inline
def _deal(rows: Array, target: Array, width: Any, begin: int, end: int, places: Array) -> None:
    """Copy the rows in the order of one digit, and otherwise as they lie."""
    count, start = U(len(rows)) // width, 0
    for value in range(1 << end - begin):
        places[value] = 0
    for row in range(count):
        places[_bits(rows, U(row) * width, begin, end)] += np.uint32(1)
    for value in range(1 << end - begin):
        places[value], start = start, start + places[value]
    for row in range(count):
        digit = _bits(rows, U(row) * width, begin, end)
        to = U(places[digit])
        places[digit] = to + U(1)
        _copy_row(target, to * width, rows, U(row) * width, width)
        prefetch(target, to * width + U(8))  # the next cache line; this saves a third of the time


@lean
def _add_up(rows: Array, target: Array, width: Any, mask: Any) -> int:
    """Merge equal neighbours among sorted flat rows of `width` words into `target`, and return how many are left.

    The two arrays may be one. There is no branch: each row is written over the last one kept, or after it.
    """
    last, kept = width - U(1), U(0)
    theirs = rows[last] if len(rows) else U(0)
    _copy_row(target, 0, rows, 0, width if len(rows) else U(0))
    for row in range(1, len(rows) // np.int64(width)):
        at = U(row) * width
        ours = rows[at + last]
        differ = ((ours ^ theirs) | ((ours & mask) + (theirs & mask))) & ~mask
        for word in range(last):
            differ |= rows[at + U(word)] ^ rows[at - width + U(word)]
        same = U(opaque(-np.int64(differ == 0)))
        kept += width & ~same
        _copy_row(target, kept, rows, at, last)
        target[kept + last] = theirs = ours + (theirs & mask & same)
    return int(kept // width) + 1 if len(rows) else 0
