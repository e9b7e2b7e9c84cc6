"""A chain's counts at every level, as a trie of contexts in one array of 32-bit words.

A node is a context. Its entries are the outcomes seen there, with Kneser-Ney's counts; its children extend the
context by one field and lie before it, so a child is found by its distance back. The lowest two bits of a node's
first word give its kind:

TAIL   a context that leads to one event. One word, outcome << 8 | count << 2, then the event's remaining fields.
       Several parents may share one.
SMALL  pruned << 12 | packed << 11 | children << 7 | entries << 2; a word an entry, outcome << 8 | count; then the
       children. If packed, each is field << 12 | distance, and else the pair (field, distance).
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
from treelet_lm.support.blocks import check_span
from treelet_lm.support.compiled import inline, kernel, lean
from treelet_lm.support.lanes import LANES, count_bits, equal, load, lowest_bit, only, prefetch, total

ABSENT = 0
TAIL, SMALL, LARGE = 1, 2, 3
LARGE_HEADER = 8
SMALL_SHIFT = 12  # of a SMALL node's packed children
PADDING = 2 * LANES

# What `walk` reports of each level: the event's count; the context's total, its numbers of outcomes seen
# once, twice and more often, and the part of the total that was pruned.
COUNT, TOTAL, ONES, TWOS, MORE, PRUNED = range(6)
STATISTICS = 6

_KEYS_OF_PAIRS, _KEYS_OF_TRIPLES = 0x5555, 0x1249  # bits: the lanes that hold keys
_NEXT, _HEADERS = 0, 4  # the rows of a batch's lists, besides one for each kind of node
_BATCH_BITS = 7
_BATCH = 1 << _BATCH_BITS  # events walked in step, so that their waits for memory overlap
U = np.uint64


class Trie(NamedTuple):
    words: Array  # uint32, read-only
    unchecked: Array | None = None  # see `blocks.all_unchecked`; None if every word is known to be sound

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
def _find_packed(trie: Trie, table: int, slots: int, shift: int, value: int) -> Any:
    """The number that a packed table holds for `value`, or 0."""
    at = _inside(trie, table + packed_home(value, slots))
    matches = equal(load(trie.words, at) >> shift, value) & (1 << min(slots, LANES)) - 1
    return _word(trie, at + (lowest_bit(matches) & LANES - 1)) & ((matches != 0) << shift) - (matches != 0)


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
def _large_child(trie: Trie, node: int, value: int) -> tuple[int, bool]:
    """The node for this context extended by `value`, and whether there is one."""
    table, slots, shift = _child_table(trie, node)
    if shift:
        distance = _find_packed(trie, table, slots, shift, value)
        return _inside(trie, node - distance), distance != 0
    if _word(trie, node) >> 2 & 3 == 2:
        at, exists = _find(trie, table, slots, 2, value)
        return _inside(trie, node - _word(trie, at + 1)), exists
    at, exists = _find(trie, table, slots, 3, value)
    return _inside(trie, node - _word(trie, at + 1) - (_word(trie, at + 2) << 32)), exists


@inline
def _small_child(trie: Trie, node: int, value: int) -> tuple[int, bool]:
    """As `_large_child`, for a SMALL node."""
    header = _word(trie, node)
    table, children = node + 1 + (header >> 2 & 31), header >> 7 & 15
    if header >> 11 & 1:
        distance = _find_packed(trie, table, children, SMALL_SHIFT, value)
        return _inside(trie, node - distance), distance != 0
    at = _inside(trie, table)
    matches = equal(load(trie.words, at), value) | equal(load(trie.words, at + LANES), value) << LANES
    matches &= (_KEYS_OF_PAIRS << LANES | _KEYS_OF_PAIRS) & (1 << 2 * children) - 1
    return _inside(trie, node - _word(trie, at + 1 + (lowest_bit(matches) & 31))), matches != 0


@inline
def _report(found: Array, event: Any, count: Any, seen: Any, tally: Any, pruned: Any) -> None:
    """Fill an event's column of `found`, float32 (STATISTICS, events). `tally` is (ones, twos, more)."""
    found[COUNT, event], found[TOTAL, event], found[PRUNED, event] = count, seen, pruned
    found[ONES, event], found[TWOS, event], found[MORE, event] = tally


@inline
def _report_large(trie: Trie, node: int, outcome: int, found: Array, event: Any) -> None:
    table, slots, shift = _entry_table(trie, node)
    if shift:
        count = np.float32(_find_packed(trie, table, slots, shift, outcome))
    else:
        at, exists = _find(trie, table, slots, 2, outcome)
        count = np.uint32(_word(trie, at + 1) * exists).view(np.float32)
    tally = _float(trie, node + 4), _float(trie, node + 5), _float(trie, node + 6)
    _report(found, event, count, _float(trie, node + 3), tally, _float(trie, node + 7))


@inline
def _report_small(trie: Trie, node: int, outcome: int, found: Array, event: Any) -> None:
    header = _word(trie, node)
    entries, pruned = header >> 2 & 31, header >> 12
    words = only(load(trie.words, node + 1), (1 << entries) - 1)
    seen = words & 255
    matches, ones, twos = equal(words >> 8, outcome), count_bits(equal(seen, 1)), count_bits(equal(seen, 2))
    count = _word(trie, node + 1 + (lowest_bit(matches) & 15)) & 255 * (matches != 0)
    _report(found, event, count, total(seen) + pruned, (ones, twos, entries - ones - twos), pruned)


@inline
def _fetch(trie: Trie, at: int) -> None:
    prefetch(trie.words, at)
    prefetch(trie.words, at + LANES)


@inline
def _fetch_slot(trie: Trie, table: int, slots: int, shift: int, value: int) -> None:
    """Start fetching the words where a LARGE node's table will be searched for `value`."""
    _fetch(trie, table + (packed_home(value, slots) if shift else 2 * home(value, slots)))


@inline
def _unpacked(walker: int, first: int) -> tuple[int, Any]:
    """A walker's node and event."""
    return walker >> _BATCH_BITS, U(first + (walker & _BATCH - 1))


@inline
def _advance(trie: Trie, lists: Array, size: int, walker: int, child: int, exists: bool) -> int:
    """Add a walker at `child` to the `size` that wait for the next level, if it exists. Returns their new number."""
    _fetch(trie, child * exists)
    lists[_NEXT, U(size)] = child << _BATCH_BITS | walker & _BATCH - 1
    return size + exists


@inline
def _sort_by_kind(trie: Trie, lists: Array, walkers: int, tails: int) -> tuple[int, int, int]:
    """Deal the walkers that have just arrived into the lists, and return how long those now are."""
    smalls = larges = 0
    for walker in lists[_NEXT, :walkers]:
        header = _word(trie, walker >> _BATCH_BITS)
        lists[TAIL, U(tails)] = lists[SMALL, U(smalls)] = lists[LARGE, U(larges)] = walker
        lists[_HEADERS, U(walker & _BATCH - 1)], kind = header, header & 3
        tails, smalls, larges = tails + (kind == TAIL), smalls + (kind == SMALL), larges + (kind == LARGE)
    return tails, smalls, larges


@inline
def _follow_tails(
    trie: Trie, lists: Array, tails: int, first: int, outcomes: Array, values: Array, found: Array
) -> int:
    """A walker in a tail moves a word at each level. `values` is empty at the last. Returns how many go on."""
    left = 0
    for walker in lists[TAIL, :tails]:
        event, header = U(first + (walker & _BATCH - 1)), lists[_HEADERS, U(walker & _BATCH - 1)]
        following = _word(trie, _inside(trie, (walker >> _BATCH_BITS) + 1)) if len(values) else ABSENT
        seen = 1 + ((header >> 2 & 63) - 1) * (following == ABSENT)
        count = seen * (header >> 8 == outcomes[event])
        _report(found, event, count, seen, (seen == 1, seen == 2, seen > 2), 0)
        if len(values):
            lists[TAIL, U(left)] = walker + _BATCH
            left += (following != ABSENT) & (following == values[event])
    return left


@lean
def _walk(trie: Trie, root: int, events: Array, columns: Array, shortest: int, found: Array, lists: Array) -> None:
    """Fill `found`, as `walk` describes it, for _BATCH events at a time and level by level.

    A walker is an event at a node, packed as `node << _BATCH_BITS | the event's place in the batch`. `lists` is int64
    (_HEADERS + 1, _BATCH + 1) working space, where walkers are sorted by their node's kind, so that no branch is hard
    to predict.
    """
    depth = len(columns) - 1
    outcomes = events[columns[depth]]
    for first in range(0, len(outcomes), _BATCH):
        walkers, tails = min(_BATCH, len(outcomes) - first), 0
        for index in range(walkers):
            lists[_NEXT, index] = _inside(trie, root) << _BATCH_BITS | index
        for level in range(depth + 1):
            values, report = events[columns[level]], found[level]
            tails, smalls, larges = _sort_by_kind(trie, lists, walkers, tails)
            for walker in lists[LARGE, :larges]:
                node, event = _unpacked(walker, first)
                _fetch_slot(trie, *_entry_table(trie, node), outcomes[event])
                if level < depth:
                    _fetch_slot(trie, *_child_table(trie, node), values[event])
            walkers = 0
            for walker in lists[SMALL, : smalls if level < depth else 0]:
                node, event = _unpacked(walker, first)
                walkers = _advance(trie, lists, walkers, walker, *_small_child(trie, node, values[event]))
            tails = _follow_tails(trie, lists, tails, first, outcomes, values if level < depth else values[:0], report)
            for walker in lists[LARGE, : larges if level < depth else 0]:
                node, event = _unpacked(walker, first)
                walkers = _advance(trie, lists, walkers, walker, *_large_child(trie, node, values[event]))
            for walker in lists[SMALL, : smalls if level >= shortest else 0]:
                node, event = _unpacked(walker, first)
                _report_small(trie, node, outcomes[event], report, event)
            for walker in lists[LARGE, : larges if level >= shortest else 0]:
                node, event = _unpacked(walker, first)
                _report_large(trie, node, outcomes[event], report, event)


@kernel
def walk(trie: Trie, root: int, events: Array, columns: Array, shortest: int) -> Array:
    """float32 (levels, STATISTICS, events): zeros where a level's context was never seen.

    `events` is uint32 (fields, events), and `columns` are its rows that hold the context's fields and, last, the
    outcome. Levels below `shortest` are passed through, and what is reported of them means nothing.
    """
    found = np.zeros((len(columns), STATISTICS, events.shape[1]), np.float32)
    _walk(trie, root, events, columns, shortest, found, np.empty((_HEADERS + 1, _BATCH + 1), np.int64))
    return found


@kernel
def entries(trie: Trie, root: int, context: Array) -> tuple[Array, Array]:
    """The outcomes seen in a context that `walk` found, as int64, and their counts, as float32."""
    node, level = _inside(trie, root), 0
    while level < len(context) and _word(trie, node) & 3 != TAIL:
        is_small, value = _word(trie, node) & 3 == SMALL, context[level]
        node, level = (_small_child(trie, node, value) if is_small else _large_child(trie, node, value))[0], level + 1
    header = _word(trie, node)
    if header & 3 == TAIL:
        return np.full(1, header >> 8), np.full(1, header >> 2 & 63, np.float32)
    table, slots, shift = (node + 1, header >> 2 & 31, 8) if header & 3 == SMALL else _entry_table(trie, node)
    slots, size = min(slots, len(trie.words)), 0
    outcomes, counts = np.empty(slots, np.int64), np.empty(slots, np.float32)
    for slot in range(slots):
        at = _inside(trie, table + (slot if shift else 2 * slot))
        outcomes[size] = _word(trie, at) >> shift
        counts[size] = _word(trie, at) & (1 << shift) - 1 if shift else _float(trie, at + 1)
        size += outcomes[size] != ABSENT
    return outcomes[:size], counts[:size]
