"""Collecting the labels or words of a text as it is scanned, without a hash table's cost for each."""

from typing import NamedTuple

import numpy as np

from treelet_lm.support.arrays import Array, looked_up, mix
from treelet_lm.support.compiled import inline
from treelet_lm.support.strings import Strings, intern

_CACHE_BITS = 13
_KEY_BYTES = 7


class Spans(NamedTuple):
    """Places in a text. A short string that was seen lately gets its earlier span, so few are repeated."""

    begin: Array  # int32 per span
    end: Array
    used: Array  # int64: the number of spans
    cache: Array  # int64 (slots, 2): a short string as a number, and its span

    @staticmethod
    def with_room(room: int) -> "Spans":
        begin, end = np.empty((2, room), np.int32)
        return Spans(begin, end, np.zeros(1, np.int64), np.zeros((1 << _CACHE_BITS, 2), np.int64))

    def resolve(self, data: Array, indices: Array) -> tuple[Strings, Array]:
        """The distinct strings, and `indices` of spans as indices of those. Any that is -1 stays so."""
        strings, ids = intern(data, self.begin[: self.used[0]], self.end[: self.used[0]])
        return strings, looked_up(ids, indices)


@inline
def span_of(spans: Spans, data: Array, begin: int, end: int) -> int:
    """The index of a span that spells `data[begin:end]`. Eight bytes from `begin` must be readable."""
    key = np.uint64(0)
    for place in range(8):  # one load, once compiled
        key |= np.uint64(data[np.uint64(begin) + np.uint64(place)]) << np.uint64(8 * place)
    past = np.uint64(1) << np.uint64(8 * min(end - begin, _KEY_BYTES))
    key = key & (past - np.uint64(1)) | past
    slot = mix(0, key) >> np.uint64(64 - _CACHE_BITS)
    is_short = end - begin <= _KEY_BYTES
    if is_short and spans.cache[slot, 0] == np.int64(key):
        return spans.cache[slot, 1]
    span = spans.used[0]
    spans.begin[span], spans.end[span], spans.used[0] = begin, end, span + 1
    if is_short:
        spans.cache[slot, 0], spans.cache[slot, 1] = key, span
    return span
