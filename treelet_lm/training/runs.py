"""Runs: the sorted rows of one chain for a part of the corpus, in memory or in a file.

Rows fall into buckets by their first field. A run knows where its buckets start, so a range of them can be
merged from all runs by one worker.
"""

import os
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.estimation.rows import RowLayout, bits_of, copy_row, counted, is_before
from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import inline, kernel, lean

_BUCKETS = 160
_ROWS_MERGED_AT_ONCE = 1 << 17  # a block this size is sorted within the processor's cache
_LEAST_WINDOW, _GOOD_WINDOW = 64, 4096  # rows of one run


class Rows(NamedTuple):
    """Consecutive sorted rows."""

    store: Array | str  # an array, or the path of a file
    at: int  # where they start: a row of the array, or a byte of the file
    size: int

    def after(self, skipped: int, size: int, layout: RowLayout) -> "Rows":
        return Rows(self.store, self.at + skipped * (8 * layout.words if isinstance(self.store, str) else 1), size)

    def read_into(self, target: Array) -> None:
        """A file is opened for each read, so that any number can be merged."""
        if not isinstance(self.store, str):
            target[:] = self.store[self.at : self.at + len(target)]
            return
        with open(self.store, "rb", buffering=0) as file:
            file.seek(self.at)
            if file.readinto(target.data) != target.nbytes:
                raise InputError(f"{os.path.dirname(self.store)}: working files were changed; train again")


class Run(NamedTuple):
    rows: Rows
    starts: Array  # int32: where each bucket starts, and lastly the number of rows

    def buckets(self, first: int, end: int, layout: RowLayout) -> Rows:
        begin = int(self.starts[first])
        return self.rows.after(begin, int(self.starts[end]) - begin, layout)


def bucket_starts(rows: Array, layout: RowLayout) -> Array:
    """Ids go from frequent to rare, so each low value has a bucket of its own."""
    width = int(layout.bounds[1])
    edges = np.unique(np.geomspace(1, 1 << width, _BUCKETS).round().astype(np.uint64))
    return _starts(rows, width, np.append(np.uint64(0), edges))


@kernel
def _starts(rows: Array, width: int, edges: Array) -> Array:
    """int32 (edges,): the first of the sorted rows whose first field, of `width` bits, reaches each edge."""
    starts = np.empty(len(edges), np.int32)
    for bucket in range(len(edges)):
        low, high = 0, len(rows)
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if bits_of(rows, middle, 0, width) < edges[bucket] else (low, middle)
        starts[bucket] = low
    return starts


def merged_blocks(runs: list[Rows], layout: RowLayout, memory: int) -> Iterator[Array]:
    """All the rows, in sorted blocks, each valid until the next. Sorting a block is faster than a heap."""
    runs = [run for run in runs if run.size]
    if not runs:
        return
    most = memory // (8 * (3 * layout.words + 1))
    total = min(max(_ROWS_MERGED_AT_ONCE, _GOOD_WINDOW * len(runs)), most)
    width = max(total // len(runs), _LEAST_WINDOW)
    windows = np.empty((len(runs) * width, layout.words), np.uint64)
    block = np.empty_like(windows)
    first = np.arange(len(runs)) * width
    begin, end, unread = first.copy(), first.copy(), np.array([run.size for run in runs])
    while unread.any() or (begin < end).any():
        for index in np.flatnonzero((unread > 0) & (2 * (end - begin) <= width)).tolist():
            run, start, left = runs[index], index * width, int(unread[index])
            held = int(end[index] - begin[index])
            windows[start : start + held] = windows[begin[index] : end[index]]
            size = min(width - held, left)
            run.after(run.size - left, size, layout).read_into(windows[start + held : start + held + size])
            begin[index], end[index], unread[index] = start, start + held + size, left - size
        rows = block[: _take_safe_rows(windows, begin, end, unread, block)]
        yield counted(rows, layout) if len(runs) > 1 else rows


@inline
def _first_after(rows: Array, low: int, high: int, bound: int) -> int:
    """The first of the sorted `rows[low:high]` that comes after `rows[bound]`, or else `high`."""
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if is_before(rows, bound, rows, middle) else (middle + 1, high)
    return low


@lean
def _take_safe_rows(windows: Array, begin: Array, end: Array, unread: Array, block: Array) -> int:
    """Move to `block` the rows that no unread row comes before, and return how many they are.

    Run i has `windows[begin[i] : end[i]]` in memory and `unread[i]` rows still to read. `begin` moves past what is
    taken.
    """
    bound = least = -1
    for run in range(len(unread)):
        if unread[run] and (bound < 0 or is_before(windows, end[run] - 1, windows, bound)):
            bound, least = end[run] - 1, run
    size = 0
    for run in range(len(unread)):
        # Equal rows with unequal counts may lie in any order, so the bound's own run gives all it has.
        stop = end[run] if bound < 0 or run == least else _first_after(windows, begin[run], end[run], bound)
        for row in range(begin[run], stop):
            copy_row(block, size, windows, row)
            size += 1
        begin[run] = stop
    return size
