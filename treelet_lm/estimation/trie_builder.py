"""Builds a trie from a stream of sorted rows, holding only the contexts on the path to the current row.

The longest context of an event takes its token count. Each shorter one counts the distinct values of the
field that it drops. Rows may be split by their first field into parts, built apart and laid end to end.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.estimation.rows import RowLayout, unpack
from treelet_lm.estimation.trie import ABSENT, LARGE, LARGE_HEADER, PADDING, SMALL, TAIL, home
from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import inline, lean

UNPRUNED_FIELDS = 1  # contexts of up to this many fields keep all their events
TALLIED = 4  # discounts need the numbers of events with counts of one to four

_SMALL_MOST = 14
_ROWS_AT_ONCE = 1 << 15
_ENTRIES, _CHILDREN = 0, 1
_OUTCOME, _COUNT, _TOKENS = 0, 1, 2
U = np.uint64


class Part(NamedTuple):
    """What the root needs to know of a part."""

    size: int  # in words
    entries: Array  # int64 (n, 3): outcome, count, tokens
    children: Array  # int64 (n, 2): field, position in the part
    tallies: Array  # int64 (levels, TALLIED + 2): events by their count; the last column takes larger ones


class _Path(NamedTuple):
    """The open contexts, one a level."""

    sizes: Array  # int64 (levels, 2): how many entries and children each has
    place: Array  # int32 (levels, outcomes): one more than the outcome's index in `entries`, or 0
    entries: Array  # int64 (levels, outcomes, 3)
    children: Array  # int64 (levels, room, 2)
    tallies: Array
    prune: int


def _new_path(levels: int, outcomes: int, prune: int) -> _Path:
    return _Path(
        np.zeros((levels, 2), np.int64),
        np.zeros((levels, outcomes), np.int32),
        np.empty((levels, outcomes, 3), np.int64),
        np.empty((levels, 0, 2), np.int64),
        np.zeros((levels, TALLIED + 2), np.int64),
        prune,
    )


def build_part(
    blocks: Iterable[Array], layout: RowLayout, outcomes: int, prune: int, write: Callable[[Array], Any]
) -> Part:
    """Write the nodes below the root for sorted blocks of rows, whose outcomes lie below `outcomes`."""
    levels = len(layout.bounds) - 1
    path = _new_path(levels, outcomes, prune)
    pending = np.zeros(levels + 2, np.int64)  # the last row, its count, and its overlap with the one before
    out, written = np.empty(0, np.uint32), 0

    def feed(values: Array, counts: Array) -> None:
        nonlocal path, out, written
        open_children = int(path.sizes[:, _CHILDREN].max())
        if open_children + len(counts) + levels > path.children.shape[1]:
            children = np.empty((levels, 2 * (open_children + len(counts) + levels), 2), np.int64)
            children[:, :open_children] = path.children[:, :open_children]
            path = path._replace(children=children)
        room = levels * (20 * (len(counts) + levels) + 6 * int(path.sizes.sum()))
        out = out if room <= len(out) else np.empty(room, np.uint32)
        size = _feed(values, counts, path, pending, out, written)
        write(out[:size])
        written += size

    for block in blocks:
        for first in range(0, len(block), _ROWS_AT_ONCE):
            feed(*unpack(block[first : first + _ROWS_AT_ONCE], layout))
    feed(np.full((levels, 1), ABSENT, np.uint32), np.zeros(1, np.int64))  # shares nothing, so closes all
    entries, children = path.sizes[0]
    return Part(written, path.entries[0, :entries].copy(), path.children[0, :children].copy(), path.tallies)


def builder_memory(levels: int, outcomes: int) -> int:
    """About the bytes that `build_part` touches. Only the shortest contexts see many of the outcomes."""
    return outcomes * (4 * levels + 60) + 32 * levels * _ROWS_AT_ONCE


class Root:
    """The root follows the parts, and gathers what they say of it as they are laid end to end."""

    BYTES_AN_OUTCOME = 40

    def __init__(self, levels: int, outcomes: int) -> None:
        self.position = 0
        self._sums, self._children = np.zeros((outcomes, 3), np.int64), [np.empty((0, 2), np.int64)]
        self.tallies = np.zeros((levels, TALLIED + 2), np.int64)  # of the whole trie, after `finish`

    def add(self, part: Part) -> None:
        _add_by_outcome(part.entries, self._sums)
        self._children.append(part.children + [0, self.position])
        self.position += part.size
        self.tallies[1:] += part.tallies[1:]

    def finish(self) -> Array:
        """The root's words."""
        entries = self._sums[: _list_seen(self._sums, self.tallies[0])]
        children = np.concatenate(self._children)
        out = np.zeros(LARGE_HEADER + 6 * (len(entries) + len(children) + 2) + PADDING, np.uint32)
        return out[: _emit(entries, children, 0, out, 0, self.position) + PADDING]


def build_root(parts: list[Part]) -> tuple[Array, Array]:
    """The root's words, and the whole trie's tallies."""
    root = Root(len(parts[0].tallies), max(part.entries[:, _OUTCOME].max(initial=0) for part in parts) + 1)
    for part in parts:
        root.add(part)
    return root.finish(), root.tallies


@lean
def _add_by_outcome(entries: Array, sums: Array) -> None:
    """Add a part's `entries` to `sums`, int64 (outcomes, 3), which has a row for every outcome."""
    for index in range(len(entries)):
        sums[entries[index, _OUTCOME], _COUNT] += entries[index, _COUNT]
        sums[entries[index, _OUTCOME], _TOKENS] += entries[index, _TOKENS]


@lean
def _list_seen(sums: Array, tallies: Array) -> int:
    """Move the outcomes that were seen to the front, as entries, and tally them."""
    size = 0
    for outcome in range(len(sums)):
        count = sums[outcome, _COUNT]
        if count:
            sums[size, _OUTCOME], sums[size, _COUNT], sums[size, _TOKENS] = (outcome, count, sums[outcome, _TOKENS])
            tallies[min(count, TALLIED + 1)] += 1
            size += 1
    return size


@inline
def _bits(number: int) -> Any:
    """A number as the word that holds it as a float32."""
    return np.float32(number).view(np.uint32)


@inline
def _free_slot(out: Array, table: int, slots: int, stride: int, value: int) -> Any:
    """Where `value` goes in the hash table at `out[table]`, of `slots` slots of `stride` words."""
    slot = home(value, slots)
    while out[U(table + stride * slot)] != ABSENT:
        slot = slot + 1 if slot + 1 < slots else 0
    return U(table + stride * slot)


@lean
def _emit(entries: Array, children: Array, prune: int, out: Array, at: int, position: int) -> int:
    """Write a node at `out[at]`, which is word `position` of the trie, unless all its events are pruned.

    `entries` and `children` are as in `Part`, and `trie` gives the layout of the words. Returns where the node ends.
    """
    kept = total = pruned = ones = twos = largest = 0
    for index in range(len(entries)):
        count = entries[index, _COUNT]
        total += count
        if entries[index, _TOKENS] > prune:
            kept, ones, twos = kept + 1, ones + (count == 1), twos + (count == 2)
            largest |= count | entries[index, _OUTCOME] >> 16
        else:
            pruned += count
    if prune and not kept:
        return at
    far = len(children) > 0 and position - children[0, 1] >= 1 << 32
    if max(kept, len(children)) <= _SMALL_MOST and largest < 256 and pruned < 1 << 20 and not far:
        out[U(at)] = pruned << 12 | len(children) << 7 | kept << 2 | SMALL
        for index in range(len(entries)):
            out[U(at + 1)] = entries[index, _OUTCOME] << 8 | entries[index, _COUNT]
            at += entries[index, _TOKENS] > prune
        for index in range(len(children)):
            out[U(at + 1)], out[U(at + 2)] = children[index, 0], position - children[index, 1]
            at += 2
        return at + 1

    stride, entry_slots, child_slots = 2 + far, kept + kept // 2 + 1, len(children) + len(children) // 2 + 1
    entry_table = at + LARGE_HEADER
    child_table = entry_table + 2 * entry_slots
    end = child_table + stride * child_slots
    out[at], out[at + 1], out[at + 2] = stride << 2 | LARGE, entry_slots, child_slots
    for offset, number in enumerate((total, ones, twos, kept - ones - twos, pruned)):
        out[at + 3 + offset] = _bits(number)
    for index in range(entry_table, end):
        out[U(index)] = ABSENT
    for index in range(len(entries)):
        if entries[index, _TOKENS] > prune:
            slot = _free_slot(out, entry_table, entry_slots, 2, entries[index, _OUTCOME])
            out[slot], out[slot + U(1)] = entries[index, _OUTCOME], _bits(entries[index, _COUNT])
    for index in range(len(children)):
        slot, distance = _free_slot(out, child_table, child_slots, stride, children[index, 0]), position
        distance -= children[index, 1]
        out[slot], out[slot + U(1)] = children[index, 0], distance & 0xFFFFFFFF
        if far:
            out[slot + U(2)] = distance >> 32
    return end


@inline
def _add_entry(path: _Path, level: Any, outcome: int, count: int, tokens: int) -> None:
    """Add to an outcome's count and tokens in the open context of a level."""
    place = path.place[level, U(outcome)]
    if place:
        path.entries[level, U(place - 1), _COUNT] += count
        path.entries[level, U(place - 1), _TOKENS] += tokens
    else:
        index = U(path.sizes[level, _ENTRIES])
        path.entries[level, index, _OUTCOME], path.entries[level, index, _COUNT] = outcome, count
        path.entries[level, index, _TOKENS] = tokens
        path.place[level, U(outcome)] = path.sizes[level, _ENTRIES] = index + U(1)


@inline
def _add_child(path: _Path, level: Any, value: int, position: int) -> None:
    """Note that the open context of a level, extended by `value`, has its node at `position`."""
    index = U(path.sizes[level, _CHILDREN])
    path.children[level, index, 0], path.children[level, index, 1] = value, position
    path.sizes[level, _CHILDREN] += 1


@inline
def _close(path: _Path, level: Any, value: int, out: Array, at: int, written: int) -> int:
    """Write a level's open node at `out[at]`, and pass its outcomes to the context one field shorter.

    `value` is the node's last field, and `written` is the number of words before `out`. Returns where the node ends.
    """
    entries = path.entries[level, : path.sizes[level, _ENTRIES]]
    children = path.children[level, : path.sizes[level, _CHILDREN]]
    end = _emit(entries, children, path.prune if level > UNPRUNED_FIELDS else 0, out, at, written + at)
    if end > at:
        _add_child(path, level - U(1), value, written + at)
    for index in range(len(entries)):
        path.tallies[level, U(min(entries[index, _COUNT], TALLIED + 1))] += 1
        path.place[level, U(entries[index, _OUTCOME])] = 0
        _add_entry(path, level - U(1), entries[index, _OUTCOME], 1, entries[index, _TOKENS])
    path.sizes[level, _ENTRIES] = path.sizes[level, _CHILDREN] = 0
    return end


@inline
def _add_row(path: _Path, row: Array, shared: int, shared_with_next: int, out: Array, at: int, written: int) -> int:
    """Enter a row that shares `shared` fields with a neighbour, and close the contexts that the next row leaves.

    `row` is its fields, outcome and count. What it shares with no neighbour becomes a TAIL. Returns where `out` now
    ends.
    """
    depth = len(path.sizes) - 1
    outcome, count = row[depth], row[depth + 1]
    length = shared
    while length < depth and row[U(length)] != ABSENT:
        length += 1
    pruned = count <= path.prune
    if length == shared or count >= 64 or outcome >= 1 << 24 or (pruned and shared < UNPRUNED_FIELDS):
        _add_entry(path, U(length), outcome, count, count)
    else:
        if not pruned:
            _add_child(path, U(shared), row[U(shared)], written + at)
            out[U(at)] = outcome << 8 | count << 2 | TAIL
            field = shared + 1
            while field < depth:
                out[U(at + field - shared)] = row[U(field)]
                field += 1
            at += depth - shared
        path.tallies[U(length), U(min(count, TALLIED + 1))] += 1
        while length > shared + 1:
            length -= 1
            path.tallies[U(length), 1] += 1
        length = shared
        _add_entry(path, U(shared), outcome, 1, count)
    while length > shared_with_next:
        at = _close(path, U(length), row[U(length - 1)], out, at, written)
        length -= 1
    return at


@lean
def _feed(values: Array, counts: Array, path: _Path, pending: Array, out: Array, written: int) -> int:
    """Take in sorted rows as `unpack` gives them, write the nodes that they complete to `out`, and return how many
    words.

    A row waits in `pending` until the next one shows how many fields they share.
    """
    depth, at = len(values) - 1, 0
    for row in range(len(counts)):
        same = 0
        while same <= depth and values[U(same), row] == pending[U(same)]:
            same += 1
        if same > depth:
            pending[depth + 1] += counts[row]
            continue
        shared = same
        while shared and pending[U(shared - 1)] == ABSENT:
            shared -= 1
        if pending[depth + 1]:
            at = _add_row(path, pending, max(shared, pending[depth + 2]), shared, out, at, written)
        while same <= depth:
            pending[U(same)] = values[U(same), row]
            same += 1
        pending[depth + 1], pending[depth + 2] = counts[row], shared
    return at
