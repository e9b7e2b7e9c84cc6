"""Runs: the sorted rows of one chain for a part of the corpus, in memory or in a file.

Rows fall into buckets by their first field. A run knows where its buckets start, so a range of them can be
merged from all runs by one worker.
"""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.estimation.rows import RowLayout, bits_of, copy_row
from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import inline, kernel, lean
from treelet_lm.support.lanes import opaque

_BUCKETS = 160
_ROWS_MERGED_AT_ONCE = 1 << 16  # a block this size is merged within the processor's cache
_LEAST_WINDOW, _GOOD_WINDOW = 64, 4096  # rows of one run
U = np.uint64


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
    """All the rows, in sorted blocks, each valid until the next. Equal rows are not added up."""
    runs = [run for run in runs if run.size]
    if not runs:
        return
    most = memory // (8 * 3 * layout.words)
    total = min(max(_ROWS_MERGED_AT_ONCE, _GOOD_WINDOW * len(runs)), most)
    width = max(total // len(runs), _LEAST_WINDOW)
    windows = np.empty((len(runs) * width, layout.words), np.uint64)
    blocks, cuts = np.empty((2, *windows.shape), np.uint64), np.zeros(len(runs) + 1, np.int64)
    first, mask = np.arange(len(runs)) * width, U(layout.count_mask)
    begin, end, unread = first.copy(), first.copy(), np.array([run.size for run in runs])
    while unread.any() or (begin < end).any():
        for index in np.flatnonzero((unread > 0) & (2 * (end - begin) <= width)).tolist():
            run, start, left = runs[index], index * width, int(unread[index])
            held = int(end[index] - begin[index])
            windows[start : start + held] = windows[begin[index] : end[index]]
            size = min(width - held, left)
            run.after(run.size - left, size, layout).read_into(windows[start + held : start + held + size])
            begin[index], end[index], unread[index] = start, start + held + size, left - size
        _take_safe_rows(windows.reshape(-1), layout.words, mask, begin, end, unread, blocks[0].reshape(-1), cuts)
        yield blocks[_merge_all(blocks.reshape(2, -1), layout.words, mask, cuts), : cuts[-1]]


@inline
def _is_before(rows: Array, at: Any, other: Any, width: Any, mask: Any) -> Any:
    """1 if the flat row at `rows[at]` sorts before that at `rows[other]`, and else 0. Counts are left out."""
    last = U(width) - U(1)
    before = rows[U(at) + last] | mask < rows[U(other) + last] & ~mask
    for back in range(last):
        ours, theirs = rows[U(at) + last - U(back) - U(1)], rows[U(other) + last - U(back) - U(1)]
        before = (ours < theirs) | (ours == theirs) & before
    return np.int64(before)


@lean
def _take_safe_rows(
    rows: Array, width: int, mask: Any, begin: Array, end: Array, unread: Array, block: Array, cuts: Array
) -> None:
    """Move to `block` the rows that no unread row comes before. `cuts` gets where each run's start, and their end.

    Of the flat `rows`, run i has those from `begin[i]` to `end[i]`, and `unread[i]` rows still to read. `begin`
    moves past what is taken. `mask` is that of the counts.
    """
    bound = -1
    for run in range(len(unread)):
        if unread[run] and (bound < 0 or _is_before(rows, (end[run] - 1) * width, bound, width, mask)):
            bound = (end[run] - 1) * width
    for run in range(len(unread)):
        low, high = end[run] if bound < 0 else begin[run], end[run]
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if _is_before(rows, bound, middle * width, width, mask) else (middle + 1, high)
        copy_row(block, cuts[run] * width, rows, begin[run] * width, (low - begin[run]) * width)
        cuts[run + 1], begin[run] = cuts[run] + low - begin[run], low


@lean
def _merge_all(blocks: Array, width: int, mask: Any, cuts: Array) -> int:
    """Merge the sorted pieces of `blocks[0]` in pairs, to and fro, until one is left. Returns the block that has it.

    `blocks` is two flat arrays of rows, and `cuts` are the rows where the pieces start, and lastly end.
    """
    pieces, side, step = len(cuts) - 1, 0, 1
    while step < pieces:
        for first in range(0, pieces, 2 * step):
            middle, end = cuts[min(first + step, pieces)], cuts[min(first + 2 * step, pieces)]
            if width == 1:
                _merge(blocks[side], blocks[1 - side], cuts[first], middle, end, 1, mask)
            elif width == 2:
                _merge(blocks[side], blocks[1 - side], cuts[first], middle, end, 2, mask)
            else:
                _merge(blocks[side], blocks[1 - side], cuts[first], middle, end, width, mask)
        side, step = 1 - side, 2 * step
    return side


@inline
def _merge(rows: Array, target: Array, begin: int, middle: int, end: int, width: int, mask: Any) -> None:
    """Merge the rows from `begin` to `middle` with those from there to `end`.

    It works inwards from both ends, with no branch, so that the two chains of comparisons overlap in the processor.
    """
    left, right, last_left, last_right = begin * width, middle * width, (middle - 1) * width, (end - 1) * width
    front, back = left, last_right
    while left <= last_left and right <= last_right:
        for _ in range(min(last_left - left, last_right - right) // width + 1):
            takes = opaque(-_is_before(rows, right, left, width, mask))
            copy_row(target, front, rows, right & takes | left & ~takes, width)
            left, right, front = left + (width & ~takes), right + (width & takes), front + width
            takes = opaque(-_is_before(rows, last_right, last_left, width, mask))
            copy_row(target, back, rows, last_left & takes | last_right & ~takes, width)
            last_left, last_right, back = last_left - (width & takes), last_right - (width & ~takes), back - width
    copy_row(target, front, rows, left if left <= last_left else right, back + width - front)
