"""Runs: the sorted rows of one chain for a part of the corpus, in memory or in a working file.

Rows fall into buckets by their first field. A run knows where its buckets start, so a range of them can be
merged from all runs by one worker.
"""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treelet_lm.estimation.rows import RowLayout, counted
from treelet_lm.support.arrays import Array

_BUCKETS = 160
_ROWS_MERGED_AT_ONCE = 1 << 16  # a block this size is sorted within the processor's cache
_LEAST_WINDOW, _GOOD_WINDOW = 64, 4096  # rows of one run


class Run(NamedTuple):
    rows: Array | tuple[str, int]  # in memory; or a file, and the byte where they start
    starts: Array  # int32: the row where each bucket starts, and lastly where they end

    def buckets(self, first: int, end: int) -> "Run":
        return self._replace(starts=self.starts[[first, end]])

    def windows(self, words: int, size: int) -> Iterator[Array]:
        """Its rows, `size` at a time. A file is opened for each read, so that any number of runs can be merged."""
        for first in range(self.starts[0], self.starts[-1], size):
            count = min(size, int(self.starts[-1]) - first)
            if isinstance(self.rows, tuple):
                path, at = self.rows
                yield np.fromfile(path, np.uint64, count * words, offset=at + 8 * words * first).reshape(count, words)
            else:
                yield self.rows[first : first + count]


def bucket_starts(rows: Array, layout: RowLayout) -> Array:
    """`Run.starts` for sorted rows. Ids go from frequent to rare, so each low value has a bucket of its own."""
    width = int(layout.bounds[1])
    edges = np.unique(np.geomspace(1, 1 << width, _BUCKETS).round().astype(np.uint64))[:-1]
    return np.array([0, *rows[:, 0].searchsorted(edges << np.uint64(64 - width)), len(rows)], np.int32)


def merged_blocks(runs: list[Run], layout: RowLayout, memory: int) -> Iterator[Array]:
    """All the rows, in sorted blocks. Each takes, from a window on every run, the rows that no unread row precedes."""
    total = min(max(_ROWS_MERGED_AT_ONCE, _GOOD_WINDOW * len(runs)), memory // (8 * 6 * layout.words))
    size = max(total // len(runs), _LEAST_WINDOW)
    readers, nothing = [run.windows(layout.words, size) for run in runs], np.empty((0, layout.words), np.uint64)
    windows = [nothing] * len(runs)
    while True:
        for index, reader in enumerate(readers):
            if len(windows[index]) < size:
                windows[index] = np.concatenate((windows[index], next(reader, nothing)))
        if not any(map(len, windows)):
            return
        # A run whose window is still short has no unread rows.
        ends = (window[-1].tolist() for window in windows if len(window) >= size)
        bound = min(ends, default=[2**64 - 1] * layout.words)
        bound[-1] |= layout.count_mask
        cuts = [bisect_right(window, bound, key=np.ndarray.tolist) for window in windows]
        taken = [window[:cut] for window, cut in zip(windows, cuts, strict=True) if cut]
        windows = [window[cut:] for window, cut in zip(windows, cuts, strict=True)]
        yield taken[0] if len(taken) == 1 else counted(np.concatenate(taken), layout)
