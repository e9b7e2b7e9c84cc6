"""Makes training sentences stand in for held-out ones, by taking each one's own counts out of what it looks up.

So mixing weights are fitted against the finished counts, and no tree is kept from the model or counted twice.
That is exact only for counts that were not pruned.
"""

from typing import NamedTuple

import numpy as np

from treelet_lm.estimation.trie import COUNT, ONES, STATISTICS, TOTAL
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, kernel


class OwnCounts(NamedTuple):
    starts: Array  # int64: where each sentence's events start, and lastly where they end
    copies: Array  # int64 per sentence: how often training saw it


@inline
def _tally(change: Array, count: float, sign: int) -> None:
    """Add `sign` to whichever of ONES, TWOS and MORE an outcome with this count belongs to."""
    if count > 0:
        change[ONES + min(int(count), 3) - 1] += sign


@kernel
def leave_out(found: Array, events: Array, columns: Array, own: OwnCounts) -> None:
    """Rewrite `found` as if each event's sentence had never been counted. The arrays are those of `walk`.

    The longest context loses the sentence's tokens. A shorter one counts distinct longer contexts, so it loses one
    for each event whose count fell to zero on the level before.
    """
    depth, longest = len(columns) - 1, 0
    for sentence in range(len(own.copies)):
        longest = max(longest, own.starts[sentence + 1] - own.starts[sentence])
    # For each event, the sentence's first with the same context, and its first with the same outcome too.
    twin_context, twin_event = (np.zeros((depth + 1, longest), np.int64), np.empty((depth + 1, longest), np.int64))
    removed, change = np.empty((2, longest), np.float32), np.empty((longest, STATISTICS), np.float32)
    for sentence in range(len(own.copies)):
        first, size = own.starts[sentence], own.starts[sentence + 1] - own.starts[sentence]
        _find_twins(events[columns[depth], first : first + size], twin_context[0], twin_event[0])
        for level in range(1, depth + 1):
            values = events[columns[level - 1], first : first + size]
            _find_twins(values, twin_context[level - 1], twin_context[level])
            _find_twins(values, twin_event[level - 1], twin_event[level])
        for event in range(size):
            removed[0, event] = own.copies[sentence]
        for level in range(depth, -1, -1):
            _remove(found[level], first, size, twin_context[level], twin_event[level], removed, change)


@inline
def _find_twins(values: Array, twins_so_far: Array, twins: Array) -> None:
    """Refine groups of a sentence's events, each named by its first member, by one more value. All are (events,)."""
    for event in range(len(values)):
        other = group = np.uint64(twins_so_far[event])
        while values[other] != values[event] or twins_so_far[other] != group:
            other += np.uint64(1)
        twins[event] = other


@inline
def _remove(
    found: Array, first: int, size: int, twin_context: Array, twin_event: Array, removed: Array, change: Array
) -> None:
    """Take `removed[0]` from one level's counts, and leave there what the level below loses in turn.

    `found` is that level's (STATISTICS, events), of which the sentence has `size` from `first`. The twins are as in
    `leave_out`. `removed[1]` and `change`, float32 (events, STATISTICS), are working space.
    """
    for event in range(size):
        removed[1, event] = 0
        removed[1, twin_event[event]] += removed[0, event]
        for statistic in range(STATISTICS):
            change[event, statistic] = 0
    for event in range(size):
        lost, before, changed = removed[1, event], found[COUNT, first + event], change[twin_context[event]]
        after = max(before - lost, 0)
        removed[0, event] = lost > 0 and after == 0
        if lost > 0:
            changed[TOTAL] -= before - after
            _tally(changed, before, -1)
            _tally(changed, after, 1)
            found[COUNT, first + event] = after
    for event in range(size):
        found[COUNT, first + event] = found[COUNT, first + twin_event[event]]
        for statistic in range(TOTAL, STATISTICS):
            moved = found[statistic, first + event] + change[twin_context[event], statistic]
            found[statistic, first + event] = max(moved, 0)
