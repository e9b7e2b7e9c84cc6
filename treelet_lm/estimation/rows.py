"""Counting by sorting.

A row is a context's fields and then an outcome, packed from the top bit down into as many 64-bit words as
they need. The lowest bits of its last word hold its count. Equal rows stay apart if their sum would not fit.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.compiled import inline, kernel, lean
from treelet_lm.support.lanes import prefetch

_LEAST_COUNT_BITS = 12
_FEW = 20  # ties among this few rows are sorted by insertion
_CACHE_BITS = 16
U = np.uint64


class RowLayout(NamedTuple):
    bounds: Array  # int64: field i takes bits bounds[i] to bounds[i + 1], counted from the top
    words: int
    count_mask: int

    @staticmethod
    def for_sizes(sizes: list[int]) -> "RowLayout":
        """For fields, the outcome last, whose values lie below these sizes."""
        bounds = starts_of([max(1, (size - 1).bit_length()) for size in sizes])
        words = -(-(int(bounds[-1]) + _LEAST_COUNT_BITS) // 64)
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
    return _pack(np.ascontiguousarray(events).view(np.uint32), columns, layout)


@kernel
def _pack(events: Array, columns: Array, layout: RowLayout) -> Array:
    """uint64 (events, layout.words). Each word of the rows is put together for many events at once, which vectorises.
    """
    count = events.shape[1]
    rows, word = np.empty((count, layout.words), np.uint64), np.empty(1024, np.uint64)
    for first in range(0, count, len(word)):
        size = min(len(word), count - first)
        for place in range(layout.words):
            for index in range(size):
                word[index] = place == layout.words - 1
            for field in range(len(columns)):
                values = events[columns[field], first : first + size]
                spare = 64 * (place + 1) - layout.bounds[field + 1]
                if 0 <= spare < 64:
                    for index in range(size):
                        word[index] |= U(values[index]) << U(spare)
                elif spare < 0 and layout.bounds[field] < 64 * (place + 1):
                    for index in range(size):
                        word[index] |= U(values[index]) >> U(-spare)
            for index in range(size):
                rows[U(first + index), U(place)] = word[index]
    return rows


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
    """Sort the rows and add up equal ones. `rows` is overwritten.

    NumPy sorts single words far faster than anything else, so each round sorts the next bits of the rows
    that still tie, with the row's number below them.
    """
    if layout.words == 1:
        rows.reshape(-1).sort()
        return rows[: _add_up(rows, layout.count_mask)]
    ties = np.array([[0, len(rows)]] if len(rows) > 1 else [], np.int64).reshape(-1, 2)
    done, key_bits = 0, int(layout.bounds[-1])
    spare = np.empty_like(rows)
    while len(ties) and done < key_bits:
        size = int((ties[:, 1] - ties[:, 0]).sum())
        index_bits = size.bit_length()
        width = min(key_bits - done, 64 - index_bits - (len(ties) - 1).bit_length())
        keys = np.empty(size, np.uint64)
        _fill_keys(rows, ties, done, width, index_bits, keys, spare if done else spare[:0])
        keys.sort()
        if not done:
            rows, spare = spare, rows
        done += width
        next_ties = np.empty((size // _FEW + 1, 2), np.int64)
        ties = next_ties[: _place(rows, spare, ties, keys, index_bits, done < key_bits, next_ties)]
    return rows[: _add_up(rows, layout.count_mask)]


class RowCounter:
    """Gathers rows into sorted runs of about `capacity` at most. A run is valid until the next call.

    Rows pass through a small cache, where most of those that repeat are added up before they need be sorted.
    """

    def __init__(self, layout: RowLayout, capacity: int) -> None:
        self._layout, self._size = layout, 0
        self._cache = np.zeros((1 << _CACHE_BITS, layout.words), np.uint64)
        self._rows = np.empty((capacity + len(self._cache), layout.words), np.uint64)

    def add(self, rows: Array) -> Iterator[Array]:
        """Yields the runs that fill up. `rows` is overwritten."""
        capacity = len(self._rows) - len(self._cache)
        while len(rows):
            some, rows = rows[: capacity - self._size], rows[capacity - self._size :]
            self._size += _through_cache(some, self._cache, self._layout.count_mask, self._rows[self._size :])
            if 16 * self._size >= 15 * capacity:
                size, self._size = self._size, 0
                yield counted(self._rows[:size], self._layout)

    def finish(self) -> Array:
        cached = self._cache[self._cache[:, -1] != 0]
        self._rows[self._size : self._size + len(cached)] = cached
        return counted(self._rows[: self._size + len(cached)], self._layout)


@kernel
def _through_cache(rows: Array, cache: Array, count_mask: int, evicted: Array) -> int:
    """Each row is added to the one in its slot of `cache`, or takes its place. Returns how many went to `evicted`.

    All three are uint64 (rows, words), and a row of zeros is a free slot.
    """
    flat, slots = (rows.reshape(-1), cache.reshape(-1), evicted.reshape(-1)), np.empty(len(rows), np.uint32)
    if rows.shape[1] == 2:  # the usual width is twice as fast as a constant
        return _exchange(flat[0], flat[1], flat[2], slots, U(count_mask), U(2))
    return _exchange(flat[0], flat[1], flat[2], slots, U(count_mask), U(rows.shape[1]))


@inline
def _exchange(rows: Array, cache: Array, evicted: Array, slots: Array, mask: Any, width: Any) -> Any:
    """`_through_cache` on flat arrays with `width` words a row, without branches. `slots` is uint32 (rows,) working
    space.

    One pass finds the slots. The next swaps each row with its slot's, merging the two if they are equal. The last
    gathers the rows that came out.
    """
    last, size = width - U(1), U(0)
    for row in range(len(slots)):
        hashed = rows[U(row) * width + last] & ~mask
        for word in range(last):
            hashed = (hashed >> U(31) ^ hashed) * U(0xD6E8FEB86659FD93) + rows[U(row) * width + U(word)]
        slots[row] = ((hashed >> U(31) ^ hashed) * U(0x9E3779B97F4A7C15) >> U(64 - _CACHE_BITS)) * width
    for row in range(len(slots)):
        prefetch(cache, slots[U(min(row + 16, len(slots) - 1))])
        at, slot = U(row) * width, U(slots[row])
        ours, theirs = rows[at + last], cache[slot + last]
        differ = ((ours ^ theirs) | ((ours & mask) + (theirs & mask))) & ~mask
        for word in range(last):
            differ |= rows[at + U(word)] ^ cache[slot + U(word)]
            rows[at + U(word)], cache[slot + U(word)] = cache[slot + U(word)], rows[at + U(word)]
        same = U(0) - U(differ == 0)
        cache[slot + last], rows[at + last] = ours + (theirs & mask & same), theirs & ~same
    for row in range(len(slots)):
        for word in range(width):
            evicted[size * width + U(word)] = rows[U(row) * width + U(word)]
        size += U(rows[U(row) * width + last] != 0)
    return np.int64(size)


@inline
def copy_row(target: Array, to: int, source: Array, row: int) -> None:
    """`target[to] = source[row]`."""
    # The usual widths are spelled out: a loop this short costs more than the copy.
    target[U(to), 0] = source[U(row), 0]
    if source.shape[1] > 1:
        target[U(to), 1] = source[U(row), 1]
        word = 2
        while word < source.shape[1]:
            target[U(to), U(word)] = source[U(row), U(word)]
            word += 1


@lean
def _fill_keys(rows: Array, ties: Array, done: int, width: int, index_bits: int, keys: Array, copies: Array) -> None:
    """For each row that still ties, a sort key: its group's number, its next `width` bits from bit `done`, and its
    index.

    `ties` is int64 (groups, 2): where each group begins and ends. The rows also go to `copies`, unless that is empty.
    """
    index = 0
    for tie in range(len(ties)):
        for row in range(ties[tie, 0], ties[tie, 1]):
            keys[U(index)] = ((U(tie) << U(width) | bits_of(rows, row, done, width)) << U(index_bits)) | U(index)
            if len(copies):
                copy_row(copies, index, rows, row)
            index += 1


@inline
def is_before(rows: Array, row: int, others: Array, other: int) -> bool:
    """Whether `rows[row]` sorts before `others[other]`, with the count as the last field."""
    word = U(0)
    while word + U(1) < rows.shape[1] and rows[U(row), word] == others[U(other), word]:
        word += U(1)
    return rows[U(row), word] < others[U(other), word]


@lean
def _place(
    rows: Array, copies: Array, ties: Array, keys: Array, index_bits: int, bits_remain: bool, next_ties: Array
) -> int:
    """Put the copies back in `rows` in the order of the sorted keys. The arrays are those of `_fill_keys`.

    Small groups that still tie are sorted by insertion. Large ones are listed in `next_ties`, and their number is
    returned.
    """
    mask, shift = (U(1) << U(index_bits)) - U(1), U(index_bits)
    index = found = 0
    for tie in range(len(ties)):
        begin = ties[tie, 0]
        for row in range(ties[tie, 0], ties[tie, 1]):
            prefetch(copies, (keys[U(min(index + 24, len(keys) - 1))] & mask) * U(rows.shape[1]))
            source, to = np.int64(keys[U(index)] & mask), row
            if bits_remain and row - begin <= _FEW:
                while to > begin and is_before(copies, source, rows, to - 1):
                    copy_row(rows, to, rows, to - 1)
                    to -= 1
            copy_row(rows, to, copies, source)
            index += 1
            if index == len(keys) or keys[U(index)] >> shift != keys[U(index - 1)] >> shift:
                if row - begin > _FEW:
                    next_ties[found, 0], next_ties[found, 1] = begin, row + 1
                    found += 1
                begin = row + 1
    return found


@lean
def _add_up(rows: Array, count_mask: int) -> int:
    """Merge equal neighbours among sorted rows, in place, and return how many rows are left."""
    mask, last = U(count_mask), U(rows.shape[1] - 1)
    kept = 0
    for row in range(1, len(rows)):
        ours, theirs = rows[U(row), last], rows[U(kept), last]
        differ = ((ours ^ theirs) | ((ours & mask) + (theirs & mask))) & ~mask
        word = U(0)
        while word < last:
            differ |= rows[U(row), word] ^ rows[U(kept), word]
            word += U(1)
        kept += differ != 0
        copy_row(rows, kept, rows, row)
        rows[U(kept), last] = ours if differ else theirs + (ours & mask)
    return min(kept + 1, len(rows))
