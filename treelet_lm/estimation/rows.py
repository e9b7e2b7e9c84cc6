"""Counting by sorting.

A row is a context's fields and then an outcome, packed from the top bit down into as many 64-bit words as
they need. The lowest bits of its last word hold its count. Equal rows stay apart if their sum would not fit.

Loops over rows are inlined once for each usual width, since they are twice as fast when it is a constant.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.compiled import inline, kernel, lean
from treelet_lm.support.lanes import opaque, prefetch

_DIGIT_BITS = 14  # at most, in the radix sort
_CACHE_BITS = 16
_PACKED_AT_ONCE = 1024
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


@inline
def bits_of(rows: Array, row: int, begin: int, width: int) -> Any:
    """`width` bits of a row from bit `begin`."""
    word, shift = U(begin >> 6), begin & 63
    top = rows[U(row), word] << U(shift)
    if shift + width > 64:
        top |= rows[U(row), word + U(1)] >> U(64 - shift)
    return top >> U(64 - width)


def pack(events: Array, columns: Array, layout: RowLayout) -> Array:
    """Rows of count one from these columns of `events`, uint32 (fields, events)."""
    rows = np.empty((events.shape[1], layout.words), np.uint64)
    _pack(*_flat(events, columns), layout, rows, np.empty(_PACKED_AT_ONCE, np.uint64))
    return rows


def _flat(events: Array, columns: Array) -> tuple[Array, Array]:
    """The events as one flat array, and where these columns start in it. A slice of more events is not copied."""
    if events.strides[1] != events.itemsize or events.strides[0] < 0 or not events.size:
        events = np.ascontiguousarray(events)
    step = events.strides[0] // events.itemsize if events.size else 0
    return as_strided(events.view(np.uint32), (step * (len(events) - 1) + events.shape[1],), (4,)), step * columns


@lean
def _pack(values: Array, starts: Array, layout: RowLayout, rows: Array, word: Array) -> None:
    """Fill `rows`, uint64 (events, layout.words), from the arrays of `_flat`.

    Each word is put together for many events at once, which vectorises, in the working space `word`.
    """
    for first in range(0, len(rows), len(word)):
        size = min(len(word), len(rows) - first)
        for place in range(layout.words):
            for index in range(size):
                word[index] = place == layout.words - 1
            for field in range(len(starts)):
                column, spare = values[starts[field] + first :], 64 * (place + 1) - layout.bounds[field + 1]
                if 0 <= spare < 64:
                    for index in range(size):
                        word[index] |= U(column[index]) << U(spare)
                elif spare < 0 and layout.bounds[field] < 64 * (place + 1):
                    for index in range(size):
                        word[index] |= U(column[index]) >> U(-spare)
            for index in range(size):
                rows[U(first + index), U(place)] = word[index]


@kernel
def unpack(rows: Array, layout: RowLayout) -> tuple[Array, Array]:
    """The rows' values, uint32 (fields, rows), and their counts."""
    values, counts = np.empty((len(layout.bounds) - 1, len(rows)), np.uint32), np.empty(len(rows), np.int64)
    for field in range(len(values)):
        begin = layout.bounds[field]
        width = layout.bounds[field + 1] - begin
        for row in range(len(rows)):
            values[field, row] = bits_of(rows, row, begin, width)
    for row in range(len(rows)):
        counts[row] = rows[row, layout.words - 1] & U(layout.count_mask)
    return values, counts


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
    return flat.reshape(rows.shape)[: _add_up(ordered, flat, layout.words, layout.count_mask)]


class RowCounter:
    """Gathers rows into sorted runs of about `capacity` at most.

    Rows pass through a small cache, where most of those that repeat are added up before they need be sorted.
    """

    def __init__(self, layout: RowLayout, capacity: int) -> None:
        self._layout, self._size = layout, 0
        self._cache = np.zeros((1 << _CACHE_BITS, layout.words), np.uint64)
        self._rows = np.empty((capacity + len(self._cache), layout.words), np.uint64)

    def add(self, events: Array, columns: Array) -> Iterator[Array]:
        """Takes what `pack` does, and yields the runs that fill up."""
        capacity = len(self._rows) - len(self._cache)
        while events.shape[1]:
            some, events = events[:, : capacity - self._size], events[:, capacity - self._size :]
            room = slice(self._size, self._size + some.shape[1])
            self._size += _through_cache(*_flat(some, columns), self._layout, self._cache, self._rows[room])
            if 16 * self._size >= 15 * capacity:
                yield self._run()

    def finish(self) -> Array:
        cached = self._cache[self._cache[:, -1] != 0]
        self._rows[self._size : self._size + len(cached)] = cached
        self._size += len(cached)
        return self._run()

    def _run(self) -> Array:
        """The rows keep their memory, since copying them to fresh pages costs a third as much as sorting them."""
        rows, size = self._rows, len(counted(self._rows[: self._size], self._layout))
        self._rows, self._size = np.empty_like(rows), 0
        rows.resize((size, self._layout.words), refcheck=False)  # no view of them is left
        return rows


@kernel
def _through_cache(values: Array, starts: Array, layout: RowLayout, cache: Array, evicted: Array) -> int:
    """Pack as many events as `evicted` has room for, and return how many rows went there.

    Each row is added to the one in its slot of `cache`, or takes its place. Both are uint64 (rows, words), and a row
    of zeros is a free slot.
    """
    word, slots = np.empty(_PACKED_AT_ONCE, np.uint64), np.empty(_PACKED_AT_ONCE, np.uint32)
    packed, size, mask = np.empty((_PACKED_AT_ONCE, layout.words), np.uint64), 0, U(layout.count_mask)
    rows, held, out = packed.reshape(-1), cache.reshape(-1), evicted.reshape(-1)
    for first in range(0, len(evicted), _PACKED_AT_ONCE):
        _pack(values[first:], starts, layout, packed[: len(evicted) - first], word)
        own, rest = slots[: len(evicted) - first], out[size * layout.words :]
        if layout.words == 1:
            size += _exchange(rows, held, rest, own, mask, U(1))
        elif layout.words == 2:
            size += _exchange(rows, held, rest, own, mask, U(2))
        else:
            size += _exchange(rows, held, rest, own, mask, U(layout.words))
    return size


@inline
def _exchange(rows: Array, cache: Array, evicted: Array, slots: Array, mask: Any, width: Any) -> Any:
    """Pass flat rows of `width` words through the cache. `slots` is uint32 (rows,) working space.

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
def copy_row(target: Array, to: Any, source: Array, at: Any, width: Any) -> None:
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
def _digit(rows: Array, at: Any, begin: int, end: int) -> Any:
    """Bits `begin` to `end` of the row at `rows[at]`, which may lie in two of its words."""
    digit, shift = rows[at + U(end - 1 >> 6)], U(-end & 63)
    digit = digit >> shift if begin >> 6 == end - 1 >> 6 else digit >> shift | rows[at + U(begin >> 6)] << U(64) - shift
    return digit & (U(1) << U(end - begin)) - U(1)


@inline
def _deal(rows: Array, target: Array, width: Any, begin: int, end: int, places: Array) -> None:
    """Copy the rows in the order of one digit, and otherwise as they lie."""
    count, start = U(len(rows)) // width, 0
    for value in range(1 << end - begin):
        places[value] = 0
    for row in range(count):
        places[_digit(rows, U(row) * width, begin, end)] += np.uint32(1)
    for value in range(1 << end - begin):
        places[value], start = start, start + places[value]
    for row in range(count):
        digit = _digit(rows, U(row) * width, begin, end)
        to = U(places[digit])
        places[digit] = to + U(1)
        copy_row(target, to * width, rows, U(row) * width, width)
        prefetch(target, to * width + U(8))  # the next cache line; this saves a third of the time


@lean
def _add_up(rows: Array, target: Array, width: int, count_mask: int) -> int:
    """Merge equal neighbours among sorted flat rows of `width` words, into `target`. Returns how many are left.

    The two arrays may be one.
    """
    if width == 1:
        return _added_up(rows, target, U(1), U(count_mask))
    return (
        _added_up(rows, target, U(2), U(count_mask)) if width == 2 else _added_up(rows, target, U(width), U(count_mask))
    )


@inline
def _added_up(rows: Array, target: Array, width: Any, mask: Any) -> Any:
    """`_add_up`, with no branch: each row is written over the last one kept, or after it. `mask` is the counts'."""
    last, kept = width - U(1), U(0)
    theirs = rows[last] if len(rows) else U(0)
    copy_row(target, 0, rows, 0, width if len(rows) else U(0))
    for row in range(1, len(rows) // np.int64(width)):
        at = U(row) * width
        ours = rows[at + last]
        differ = ((ours ^ theirs) | ((ours & mask) + (theirs & mask))) & ~mask
        for word in range(last):
            differ |= rows[at + U(word)] ^ rows[at - width + U(word)]
        same = U(opaque(-np.int64(differ == 0)))
        kept += width & ~same
        copy_row(target, kept, rows, at, last)
        target[kept + last] = theirs = ours + (theirs & mask & same)
    return min(np.int64(kept // width) + 1, len(rows))
