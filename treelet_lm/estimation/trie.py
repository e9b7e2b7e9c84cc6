"""A chain's counts at every level, as a trie of contexts in one array of 32-bit words.

A node is a context. Its entries are the outcomes seen there, with Kneser-Ney's counts; its children extend the
context by one field and lie before it, so a child is found by its distance back. The lowest two bits of a node's
first word give its kind:

TAIL   a context that leads to one event. One word, outcome << 8 | count << 2, then the event's remaining fields.
       Several parents may share one.
SMALL  pruned << 12 | packed << 11 | children << 7 | entries << 2; a word an entry, outcome << 8 | count; then the
       children. If packed, each is field << 12 | distance, and else the pair (field, distance). Where the bit SUMMED
       is set nothing was pruned, and its place holds total << 8 | ones << 4 | twos.
LARGE  child shift << 16 | entry shift << 8 | words per child << 2; entry slots; child slots; total, ones, twos, more
       and pruned as floats; a hash table of outcomes with their counts; and one of fields with their distances.

A hash table with a shift is packed: a slot is one word, key << shift | number, and every key lies within LANES slots
of its `packed_home`. Numbers too large for that take a wide table, which is probed linearly from `home`. Its slots are
(outcome, float count), or (field, distance, and the distance's high word if need be).

The value ABSENT ends a context early, and marks a free slot. No outcome is ABSENT. PADDING free words follow
the root, since nodes are searched a vector at a time: branches that cannot be predicted cost more than that.
"""

from typing import Any, NamedTuple

import numpy as np

from treelet_lm.support.arrays import Array
from treelet_lm.support.checksums import check_span
from treelet_lm.support.jit.compiled import inline, internal, kernel
from treelet_lm.support.jit.simd import (
    LANES,
    count_bits,
    equal,
    load,
    lowest_bit,
    only,
    opaque,
    prefetch,
    store,
    total,
    zeros,
)

ABSENT = 0
TAIL, SMALL, LARGE = 1, 2, 3
LARGE_HEADER = 8
SUMMED, PACKED = 1 << 6, 1 << 11  # bits of a SMALL node's first word
SMALL_SHIFT = 12  # of a SMALL node's packed children
PADDING = 2 * LANES

# What `walk` reports of each level: the event's count; the context's total, its numbers of outcomes seen
# once, twice and more often, and the part of the total that was pruned.
COUNT, TOTAL, ONES, TWOS, MORE, PRUNED = range(6)
STATISTICS = 6

_KEYS_OF_PAIRS, _KEYS_OF_TRIPLES = 0x5555, 0x1249  # bits: the lanes that hold keys
_BATCH_BITS = 5
_BATCH = 1 << _BATCH_BITS  # events walked in step, so that their waits for memory overlap
# Where a batch's lists start. Before these comes one for each kind of node, after one for walkers that have ended.
_NEXT, _HEADERS, _ENTRY_AT, _CHILD_AT, _LISTS_END = range(4 * _BATCH, 9 * _BATCH, _BATCH)
_EMPTY_LISTS = sum(kind * _BATCH << 8 * kind for kind in range(4))  # a byte for each kind: where its list ends
U = np.uint64


class Trie(NamedTuple):
    words: Array  # uint32, read-only
    unchecked: Array | None = None  # see `checksums.all_unchecked`; None if every word is known to be sound

    @property
    def nbytes(self) -> int:
        return self.words.nbytes


@inline
def home(value: int, slots: int) -> Any:
    """The slot where the search for a value starts, in a hash table of this many slots."""
    return np.int64((((U(value) * U(0x9E3779B1)) & U(0xFFFFFFFF)) * U(slots)) >> U(32))


@inline
def packed_home(value: int, slots: int) -> Any:
    """As `home`, for a packed table: the first of LANES slots that one vector can read."""
    return home(value, max(slots - (LANES - 1), 1))


@inline
def _inside(trie: Trie, at: int) -> Any:
    """A place from which PADDING words lie in the trie and have been checked. Every read starts from such a place.

    So a file that is overwritten during a walk gives no crash, before its reader notices.
    """
    place = np.int64(min(U(at), U(len(trie.words) - PADDING)))
    check_span(trie.words, trie.unchecked, place, place + PADDING - 1)
    return place


@inline
def _word(trie: Trie, at: int) -> Any:
    return np.int64(trie.words[U(at)])


@inline
def _float(trie: Trie, at: int) -> Any:
    return np.uint32(trie.words[U(at)]).view(np.float32)


@inline
def _find(trie: Trie, table: int, slots: int, stride: int, value: int) -> tuple[int, bool]:
    """Where `value` stands in the hash table at word `table`, of `slots` slots of `stride` words, and whether it
    does.
    """
    keys, step = (_KEYS_OF_PAIRS, 8) if stride == 2 else (_KEYS_OF_TRIPLES, 5)
    slots = min(slots, len(trie.words))
    slot, wrapped = home(value, slots), False
    while True:
        at = _inside(trie, table + stride * slot)
        words, listed = load(trie.words, at), keys & (1 << min(stride * (slots - slot), LANES)) - 1
        matches, frees = equal(words, value) & listed, equal(words, ABSENT) & listed
        is_last = slot + step >= slots
        if matches | frees or (wrapped and is_last):
            return at + lowest_bit(matches | 1 << LANES), matches & ~frees != 0
        slot, wrapped = 0 if is_last else slot + step, wrapped or is_last


@inline
def _find_packed(trie: Trie, at: int, slots: int, shift: int, value: int) -> Any:
    """The number that a packed table holds for `value`, whose home is at the sound place `at`; or 0."""
    matches = equal(load(trie.words, at) >> shift, value) & (1 << min(slots, LANES)) - 1
    return _word(trie, at + (lowest_bit(matches) & LANES - 1)) & (1 << shift) - 1 & opaque(-matches >> 63)


@inline
def _entry_table(trie: Trie, node: int) -> tuple[int, int, int]:
    """Of a LARGE node: the table's first word, its number of slots, and its shift."""
    return node + LARGE_HEADER, _word(trie, node + 1), _word(trie, node) >> 8 & 31


@inline
def _child_table(trie: Trie, node: int) -> tuple[int, int, int]:
    """As `_entry_table`."""
    table, slots, shift = _entry_table(trie, node)
    return table + (slots << (shift == 0)), _word(trie, node + 2), _word(trie, node) >> 16 & 31


@inline
def _start_in(trie: Trie, table: int, slots: int, shift: int, value: int) -> Any:
    """The sound place where the search for `value` starts in a LARGE node's table. It is fetched from memory."""
    return _fetched(trie, table + (packed_home(value, slots) if shift else 2 * home(value, slots)))


@inline
def _fetched(trie: Trie, at: int) -> Any:
    at = _inside(trie, at)
    prefetch(trie.words, at)
    prefetch(trie.words, at + LANES - 1)
    return at


@inline
def _large_child(trie: Trie, node: int, start: int, value: int) -> Any:
    """How far back the node for this context extended by `value` lies, or 0. `start` is from `_start_in`."""
    table, slots, shift = _child_table(trie, node)
    if shift:
        return _find_packed(trie, start, slots, shift, value)
    if _word(trie, node) >> 2 & 3 == 2:
        at, exists = _find(trie, table, slots, 2, value)
        return _word(trie, at + 1) * exists
    at, exists = _find(trie, table, slots, 3, value)
    return (_word(trie, at + 1) + (_word(trie, at + 2) << 32)) * exists


@inline
def _small_child(trie: Trie, node: int, value: int) -> Any:
    """As `_large_child`, for a SMALL node."""
    header = _word(trie, node)
    at, children = _inside(trie, node + 1 + (header >> 2 & 15)), header >> 7 & 15
    if header & PACKED:
        return _find_packed(trie, at, children, SMALL_SHIFT, value)
    matches = equal(load(trie.words, at), value) | equal(load(trie.words, at + LANES), value) << LANES
    matches &= (_KEYS_OF_PAIRS << LANES | _KEYS_OF_PAIRS) & (1 << 2 * children) - 1
    return _word(trie, at + 1 + (lowest_bit(matches) & 31)) * (matches != 0)


@inline
def _report(report: Array, event: Any, seen: Any, ones: Any, twos: Any, more: Any, pruned: Any) -> None:
    """Give an event its context's statistics. `report` is float32 (STATISTICS * _BATCH,)."""
    report[U(TOTAL * _BATCH) + event], report[U(PRUNED * _BATCH) + event] = seen, pruned
    report[U(ONES * _BATCH) + event], report[U(TWOS * _BATCH) + event] = ones, twos
    report[U(MORE * _BATCH) + event] = more


@inline
def _large_count(trie: Trie, node: int, start: int, outcome: int) -> Any:
    """`start` is from `_start_in`."""
    table, slots, shift = _entry_table(trie, node)
    if shift:
        return np.float32(_find_packed(trie, start, slots, shift, outcome))
    at, exists = _find(trie, table, slots, 2, outcome)
    return np.uint32(_word(trie, at + 1) * exists).view(np.float32)


@inline
def _report_small(trie: Trie, node: int, outcome: int, report: Array, event: Any) -> None:
    header = _word(trie, node)
    entries, pruned, seen, ones, twos = header >> 2 & 15, 0, header >> 20, header >> 16 & 15, header >> 12 & 15
    count = _find_packed(trie, node + 1, entries, 8, outcome)
    if not header & SUMMED:
        counts, pruned = only(load(trie.words, node + 1), (1 << entries) - 1) & 255, header >> 12
        seen, ones, twos = total(counts) + pruned, count_bits(equal(counts, 1)), count_bits(equal(counts, 2))
    report[event] = count
    _report(report, event, seen, ones, twos, entries - ones - twos, pruned)


@inline
def _unpacked(walker: int) -> tuple[int, Any]:
    """A walker's node and event."""
    return walker >> _BATCH_BITS, U(walker & _BATCH - 1)


@inline
def _moved(trie: Trie, walker: int, distance: int) -> Any:
    """The walker at a child. Where there is none it goes to the padding, whose kind is 0."""
    node, event = _unpacked(walker)
    return _fetched(trie, node - distance | opaque(distance - 1 >> 63)) << _BATCH_BITS | np.int64(event)


@inline
def _sort_by_kind(trie: Trie, lists: Array, walkers: int, tails: int) -> tuple[int, int, int]:
    """Deal the walkers that have just arrived into the lists, and return where those of the three kinds now end."""
    ends = _EMPTY_LISTS + (tails - TAIL * _BATCH << 8 * TAIL)
    for index in range(_NEXT, walkers):
        node, event = _unpacked(lists[U(index)])
        lists[U(_HEADERS) + event] = header = _word(trie, node)
        lists[U(ends >> 8 * (header & 3) & 255)] = lists[U(index)]
        ends += 1 << 8 * (header & 3)
    return ends >> 8 * TAIL & 255, ends >> 8 * SMALL & 255, ends >> 8 * LARGE


@inline
def _follow_tails(trie: Trie, lists: Array, tails: int, outcomes: Array, values: Array, report: Array) -> int:
    """A walker in a tail moves a word at each level. `values` is empty at the last. Returns where their list ends."""
    left = TAIL * _BATCH
    for index in range(left, tails):
        walker = lists[U(index)]
        node, event = _unpacked(walker)
        header, following = lists[U(_HEADERS) + event], _word(trie, _inside(trie, node + 1)) if len(values) else ABSENT
        seen = 1 + ((header >> 2 & 63) - 1) * (following == ABSENT)
        report[event] = seen * (header >> 8 == outcomes[event])
        _report(report, event, seen, np.int64(seen == 1), np.int64(seen == 2), np.int64(seen > 2), 0)
        if len(values):
            lists[U(left)] = walker + _BATCH
            left += (following != ABSENT) & (following == values[event])
    return left


@inline
def _step(trie: Trie, lists: Array, walkers: int, tails: int, outcomes: Array, values: Array, report: Array) -> Any:
    """Report on the level where a batch's walkers are, and move them on by `values`, unless that is empty.

    `walkers` and `tails` are where the lists of new arrivals and of tails end. Returns them for the next level.
    """
    tails, smalls, larges = _sort_by_kind(trie, lists, walkers, tails)
    for index in range(LARGE * _BATCH, larges):
        node, event = _unpacked(lists[U(index)])
        if len(values):
            lists[U(_CHILD_AT) + event] = _start_in(trie, *_child_table(trie, node), values[event])
        lists[U(_ENTRY_AT) + event] = _start_in(trie, *_entry_table(trie, node), outcomes[event])
        tally = _float(trie, node + 4), _float(trie, node + 5), _float(trie, node + 6)
        _report(report, event, _float(trie, node + 3), *tally, _float(trie, node + 7))
    walkers = _NEXT
    for index in range(SMALL * _BATCH, smalls):
        node, event = _unpacked(lists[U(index)])
        if len(values):
            lists[U(walkers)] = _moved(trie, lists[U(index)], _small_child(trie, node, values[event]))
            walkers += 1
        _report_small(trie, node, outcomes[event], report, event)
    tails = _follow_tails(trie, lists, tails, outcomes, values, report)
    for index in range(LARGE * _BATCH, larges if len(values) else 0):
        node, event = _unpacked(lists[U(index)])
        distance = _large_child(trie, node, lists[U(_CHILD_AT) + event], values[event])
        lists[U(walkers)] = _moved(trie, lists[U(index)], distance)
        walkers += 1
    for index in range(LARGE * _BATCH, larges):
        node, event = _unpacked(lists[U(index)])
        report[event] = _large_count(trie, node, lists[U(_ENTRY_AT) + event], outcomes[event])
    return walkers, tails


@internal
def _walk(trie: Trie, root: int, events: Array, columns: Array, found: Array, lists: Array, report: Array) -> None:
    """Fill `found`, as `walk` describes it, for _BATCH events at a time and level by level.

    A walker is an event at a node, packed as `node << _BATCH_BITS | the event's place in the batch`. Walkers are
    sorted by their node's kind, so that no branch is hard to predict. `lists` and `report` are working space.
    """
    depth, count = len(columns) - 1, events.shape[1]
    for first in range(0, count, _BATCH):
        size = min(_BATCH, count - first)
        walkers, tails, outcomes = _NEXT + size, TAIL * _BATCH, events[columns[depth], first:]
        for event in range(size):
            lists[_NEXT + event] = _inside(trie, root) << _BATCH_BITS | event
        for level in range(depth + 1):
            for at in range(0, STATISTICS * _BATCH, LANES):
                store(report, at, zeros(report))
            values = events[columns[level], first : count if level < depth else first]
            walkers, tails = _step(trie, lists, walkers, tails, outcomes, values, report)
            for statistic in range(STATISTICS):
                at = (level * STATISTICS + statistic) * count + first
                if size == _BATCH:
                    for event in range(0, _BATCH, LANES):
                        store(found, at + event, load(report, statistic * _BATCH + event))
                else:
                    for event in range(size):
                        found[at + event] = report[statistic * _BATCH + event]


@kernel
def walk(trie: Trie, root: int, events: Array, columns: Array) -> Array:
    """float32 (levels, STATISTICS, events): zeros where a level's context was never seen.

    `events` is uint32 (fields, events), and `columns` are its rows that hold the context's fields and, last, the
    outcome.
    """
    found = np.empty(len(columns) * STATISTICS * events.shape[1], np.float32)
    _walk(trie, root, events, columns, found, np.empty(_LISTS_END, np.int64), np.empty(STATISTICS * _BATCH, np.float32))
    return found.reshape(len(columns), STATISTICS, events.shape[1])


@kernel
def entries(trie: Trie, root: int, context: Array) -> tuple[Array, Array]:
    """The outcomes seen in a context that `walk` found, as int64, and their counts, as float32."""
    node, level = _inside(trie, root), 0
    while level < len(context) and _word(trie, node) & 3 != TAIL:
        value = context[level]
        if _word(trie, node) & 3 == SMALL:
            distance = _small_child(trie, node, value)
        else:
            distance = _large_child(trie, node, _start_in(trie, *_child_table(trie, node), value), value)
        node, level = _inside(trie, node - distance), level + 1
    header = _word(trie, node)
    if header & 3 == TAIL:
        return np.full(1, header >> 8), np.full(1, header >> 2 & 63, np.float32)
    table, slots, shift = (node + 1, header >> 2 & 15, 8) if header & 3 == SMALL else _entry_table(trie, node)
    slots, size = min(slots, len(trie.words)), 0
    outcomes, counts = np.empty(slots, np.int64), np.empty(slots, np.float32)
    for slot in range(slots):
        at = _inside(trie, table + (slot if shift else 2 * slot))
        outcomes[size] = _word(trie, at) >> shift
        counts[size] = _word(trie, at) & (1 << shift) - 1 if shift else _float(trie, at + 1)
        size += outcomes[size] != ABSENT
    return outcomes[:size], counts[:size]
