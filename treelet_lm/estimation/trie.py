"""A chain's counts at every level, as a trie of contexts in one array of 32-bit words.

A node is a context. Its entries are the outcomes seen there, with Kneser-Ney's counts; its children extend the
context by one field and lie before it, so a child is found by its distance back. The lowest two bits of a node's
first word give its kind:

TAIL   a context that leads to one event. One word, outcome << 8 | count << 2, then the event's remaining fields.
SMALL  pruned << 12 | children << 7 | entries << 2; a word an entry, outcome << 8 | count; then (field, distance).
LARGE  words per child << 2; entry slots; child slots; total, ones, twos, more and pruned as floats; a hash table of
       (outcome, float count); and one of (field, distance, and the distance's high word if need be).

The value ABSENT ends a context early, and marks a free slot. No outcome is ABSENT. PADDING free words follow
the root, since nodes are searched a vector at a time: branches that cannot be predicted cost more than that.
"""

from typing import Any

import numpy as np

from treelet_lm.arrays import Array
from treelet_lm.compiled import inline, kernel, lean
from treelet_lm.lanes import LANES, count_bits, equal, load, lowest_bit, only, prefetch, total

ABSENT = 0
TAIL, SMALL, LARGE = 1, 2, 3
LARGE_HEADER = 8
PADDING = 2 * LANES

# What `walk` reports of each level: the event's count; the context's total, its numbers of outcomes seen
# once, twice and more often, and the part of the total that was pruned.
COUNT, TOTAL, ONES, TWOS, MORE, PRUNED = range(6)
STATISTICS = 6

_KEYS_OF_PAIRS, _KEYS_OF_TRIPLES = 0x5555, 0x1249  # bits: the lanes that hold keys
_BATCH = 128  # events walked in step, so that their waits for memory overlap
U = np.uint64


@inline
def home(value: int, slots: int) -> Any:
    return np.int64((((U(value) * U(0x9E3779B1)) & U(0xFFFFFFFF)) * U(slots)) >> U(32))


@inline
def _word(trie: Array, at: int) -> Any:
    # A damaged file may point anywhere. It then gives wrong numbers, but never a crash.
    return np.int64(trie[min(U(at), U(len(trie) - 1))])


@inline
def _float(trie: Array, at: int) -> Any:
    return np.uint32(_word(trie, at)).view(np.float32)


@inline
def _words(trie: Array, at: int) -> Any:
    return load(trie, min(U(at), U(len(trie) - LANES)))


@inline
def _find(trie: Array, table: int, slots: int, stride: int, value: int) -> int:
    """Where `value` stands in a hash table, or -1."""
    keys, step = (_KEYS_OF_PAIRS, 8) if stride == 2 else (_KEYS_OF_TRIPLES, 5)
    slot = home(value, slots)
    for _ in range(min(slots, len(trie))):
        words, inside = (_words(trie, table + stride * slot), keys & (1 << min(stride * (slots - slot), LANES)) - 1)
        matches = equal(words, value) & inside if value != ABSENT else 0
        if matches | equal(words, ABSENT) & inside:
            return table + stride * slot + lowest_bit(matches) if matches else -1
        slot = slot + step if slot + step < slots else 0
    return -1


@inline
def _child(trie: Array, node: int, value: int) -> int:
    """The child of a SMALL or LARGE node, or -1."""
    header = _word(trie, node)
    if header & 3 == LARGE:
        stride, table = header >> 2, node + LARGE_HEADER + 2 * _word(trie, node + 1)
        at = _find(trie, table, _word(trie, node + 2), stride, value)
        return -1 if at < 0 else node - _word(trie, at + 1) - (_word(trie, at + 2) << 32 if stride == 3 else 0)
    at = node + 1 + (header >> 2 & 31)
    matches = equal(_words(trie, at), value) | equal(_words(trie, at + LANES), value) << LANES
    matches &= (_KEYS_OF_PAIRS << LANES | _KEYS_OF_PAIRS) & (1 << 2 * (header >> 7 & 31)) - 1
    child = node - _word(trie, at + 1 + (lowest_bit(matches) & 31))
    return child if matches else -1


@inline
def _report(found: Array, level: int, event: int, count: Any, seen: Any, tally: Any, pruned: Any) -> None:
    at, column = U(level), U(event)
    found[at, COUNT, column], found[at, TOTAL, column], found[at, PRUNED, column] = count, seen, pruned
    found[at, ONES, column], found[at, TWOS, column], found[at, MORE, column] = tally


@inline
def _report_node(trie: Array, node: int, outcome: int, found: Array, level: int, event: int) -> None:
    header = _word(trie, node)
    if header & 3 == LARGE:
        at = _find(trie, node + LARGE_HEADER, _word(trie, node + 1), 2, outcome)
        weight = _float(trie, at + 1) if at >= 0 else np.float32(0)
        tally = _float(trie, node + 4), _float(trie, node + 5), _float(trie, node + 6)
        _report(found, level, event, weight, _float(trie, node + 3), tally, _float(trie, node + 7))
        return
    entries, pruned = header >> 2 & 31, header >> 12
    words = only(_words(trie, node + 1), (1 << entries) - 1)
    seen = words & 255
    count, ones, twos = (
        total(only(seen, equal(words >> 8, outcome))),
        count_bits(equal(seen, 1)),
        count_bits(equal(seen, 2)),
    )
    _report(found, level, event, count, total(seen) + pruned, (ones, twos, entries - ones - twos), pruned)


@inline
def _report_tail(
    trie: Array, node: int, events: Array, columns: Array, found: Array, first_level: int, event: int
) -> None:
    header, depth = _word(trie, node), len(columns) - 1
    matches = header >> 8 == events[U(columns[depth]), U(event)]
    for level in range(first_level, depth + 1):
        following = _word(trie, node + 1 + level - first_level) if level < depth else ABSENT
        seen = header >> 2 & 63 if following == ABSENT else 1
        _report(found, level, event, seen * matches, seen, (seen == 1, seen == 2, seen > 2), 0)
        if following == ABSENT or following != events[U(columns[level]), U(event)]:
            break


@inline
def _fetch(trie: Array, at: int) -> None:
    prefetch(trie, at)
    prefetch(trie, at + LANES)


@lean
def _walk(trie: Array, root: int, events: Array, columns: Array, shortest: int, found: Array, active: Array) -> None:
    depth = len(columns) - 1
    outcomes = events[columns[depth]]
    for first in range(0, len(outcomes), _BATCH):
        count = min(_BATCH, len(outcomes) - first)
        for index in range(count):
            active[index, 0], active[index, 1] = first + index, root
        for level in range(depth + 1):
            values = events[columns[level]]
            for index in range(count if level else 0):
                event, node = U(active[index, 0]), active[index, 1]
                if _word(trie, node) & 3 == LARGE:
                    table, slots = node + LARGE_HEADER, _word(trie, node + 1)
                    _fetch(trie, table + 2 * home(outcomes[event], slots))
                    _fetch(trie, table + 2 * (slots + home(values[event], _word(trie, node + 2))))
            remaining = 0
            for index in range(count):
                event, node = active[index, 0], active[index, 1]
                if _word(trie, node) & 3 == TAIL:
                    _report_tail(trie, node, events, columns, found, level, event)
                    continue
                if level >= shortest:
                    _report_node(trie, node, outcomes[U(event)], found, level, event)
                child = _child(trie, node, values[U(event)]) if level < depth else -1
                if child >= 0:
                    _fetch(trie, child)
                    prefetch(trie, child + 2 * LANES)
                    active[U(remaining), 0], active[U(remaining), 1] = event, child
                    remaining += 1
            count = remaining


@kernel
def walk(trie: Array, root: int, events: Array, columns: Array, shortest: int) -> Array:
    """float32 (levels, STATISTICS, events): zeros where a level's context was never seen.

    `columns` are the rows of `events` that hold the context's fields and, last, the outcome. Levels below
    `shortest` are passed through, and what is reported of them means nothing.
    """
    found = np.zeros((len(columns), STATISTICS, events.shape[1]), np.float32)
    _walk(trie, root, events, columns, shortest, found, np.empty((_BATCH, 2), np.int64))
    return found


@kernel
def entries(trie: Array, root: int, context: Array) -> tuple[Array, Array]:
    """The outcomes seen in a context that `walk` found, and their counts."""
    node, level = root, 0
    while level < len(context) and _word(trie, node) & 3 != TAIL:
        node, level = _child(trie, node, context[level]), level + 1
    header = _word(trie, node)
    slots = 1 if header & 3 == TAIL else header >> 2 & 31 if header & 3 == SMALL else _word(trie, node + 1)
    outcomes, counts = np.empty(min(slots, len(trie)), np.int64), np.empty(min(slots, len(trie)), np.float32)
    size = 0
    for slot in range(len(outcomes)):
        if header & 3 == TAIL:
            outcomes[size], counts[size] = header >> 8, header >> 2 & 63
        elif header & 3 == SMALL:
            outcomes[size], counts[size] = (_word(trie, node + 1 + slot) >> 8, _word(trie, node + 1 + slot) & 255)
        else:
            at = node + LARGE_HEADER + 2 * slot
            outcomes[size], counts[size] = _word(trie, at), _float(trie, at + 1)
        size += outcomes[size] != ABSENT
    return outcomes[:size], counts[:size]
