"""Keeps what a chain lately gave its events, for the chains of whole yields, whose events mostly recur."""

from functools import partial

import numpy as np

from treelet_lm.estimation.kneser_ney import Table
from treelet_lm.scoring.mixture import hashes_of, in_blocks
from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import kernel, lean
from treelet_lm.support.lanes import prefetch

_SLOT_BITS = 18
_TO_SLOT = np.uint64(64 - _SLOT_BITS)


class Remembered:
    """Threads share it without a lock. A slot holds an answer, and the event's 64-bit hash XORed with that answer, so
    a slot that is half written matches no event.
    """

    def __init__(self, table: Table, columns: Array, shortest: int = 0) -> None:
        self._look_up = partial(table.interpolated, columns=columns, shortest=shortest)
        self._columns, self._slots = columns, np.zeros((1 << _SLOT_BITS, 2), np.uint64)

    def interpolated(self, events: Array) -> Array:
        """As `Table.interpolated`, in one float32 array of shape (2, events)."""
        events = np.ascontiguousarray(events)
        hashes, answers, missing = _recall(self._slots, events, self._columns)
        pairs = answers.view(np.float32).reshape(-1, 2)
        if len(missing):
            new = np.ascontiguousarray(in_blocks(self._look_up, events.take(missing, axis=1)).T)
            _remember(self._slots, hashes, answers, missing, new.view(np.uint64).reshape(-1))
        return pairs.T


@kernel
def _recall(slots: Array, events: Array, columns: Array) -> tuple[Array, Array, Array]:
    """Each event's hash, and its answer as one uint64; and the events that have no answer yet."""
    count, misses = events.shape[1], 0
    hashes, answers, missing = hashes_of(events, columns), np.empty(count, np.uint64), np.empty(count, np.int64)
    for event in range(count):
        prefetch(slots, (hashes[min(event + 16, count - 1)] >> _TO_SLOT) * np.uint64(2))
        slot = hashes[event] >> _TO_SLOT
        answers[event] = answer = slots[slot, 0]
        missing[misses] = event
        misses += answer ^ slots[slot, 1] != hashes[event]
    return hashes, answers, missing[:misses]


@lean
def _remember(slots: Array, hashes: Array, answers: Array, missing: Array, new: Array) -> None:
    """Put the `new` answers of the `missing` events in `answers` and in their slots."""
    for index, event in enumerate(missing):
        slot = hashes[event] >> _TO_SLOT
        answers[event], slots[slot, 0], slots[slot, 1] = new[index], new[index], new[index] ^ hashes[event]
