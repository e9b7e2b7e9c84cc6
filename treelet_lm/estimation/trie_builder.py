"""Builds a trie from a stream of sorted rows, holding only the contexts on the path to the current row.

The longest context of an event takes its token count. Each shorter one counts the distinct values of the
field that it drops. Rows may be split by their first field into sections, built apart and laid end to end.
"""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.estimation.rows import RowLayout, unpack
from treelet_lm.estimation.trie import ABSENT, LARGE_HEADER, PADDING, SMALL_SHIFT, TAIL, home
from treelet_lm.estimation.trie_nodes import COUNT, FIELD, OUTCOME, POSITION, ROOM_A_KEY, TOKENS, write_node
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, lean
from treelet_lm.support.jit.simd import opaque

UNPRUNED_FIELDS = 1  # contexts of up to this many fields keep all their events
TALLIED = 4  # discounts need the numbers of events with counts of one to four

_ROWS_AT_ONCE = 1 << 15
_ENTRIES, _CHILDREN = 0, 1
_RECENT_TAILS = 2048
_SHARING_REACH = 1 << SMALL_SHIFT - 1  # a tail farther back would keep its parent from being packed
_ROW_COUNT, _SHARED, _SUBTREE = range(3)
_ROOM_A_LEVEL = LARGE_HEADER + 2 * ROOM_A_KEY  # words that one row may add
U = np.uint64


class Section(NamedTuple):
    """What the root needs to know of a section."""

    size: int  # in words
    entries: Array  # int64 (n, 3): outcome, count, tokens
    children: Array  # int64 (n, 2): field, position in the section
    tallies: Array  # int64 (levels, TALLIED + 2): events by their count; the last column takes larger ones


class _Path(NamedTuple):
    """The open contexts, one a level."""

    sizes: Array  # int64 (levels, 2): how many entries and children each has
    place: Array  # int32 (levels, outcomes): one more than the outcome's index in `entries`, or 0
    entries: Array  # int64 (levels, outcomes, 3)
    children: Array  # int64 (levels, room, 2)
    recent: Array  # int64 (_RECENT_TAILS, 2): a hash table of tails of one word, with the position of the latest
    # int64: the last row's count and the fields that it shares with the one before; and where the nodes under its first
    # field start. A tail is shared only among those, so that the words do not depend on where sections are cut.
    last: Array
    tallies: Array
    prune: int


def _new_path(levels: int, outcomes: int, prune: int) -> _Path:
    return _Path(
        np.zeros((levels, 2), np.int64),
        np.zeros((levels, outcomes), np.int32),
        np.empty((levels, outcomes, 3), np.int64),
        np.empty((levels, 0, 2), np.int64),
        np.zeros((_RECENT_TAILS, 2), np.int64),
        np.zeros(3, np.int64),
        np.zeros((levels, TALLIED + 2), np.int64),
        prune,
    )


def build_section(
    blocks: Iterable[Array], layout: RowLayout, outcomes: int, prune: int, write: Callable[[Array], Any]
) -> Section:
    """Write the nodes below the root for sorted blocks of rows, whose outcomes lie below `outcomes`."""
    levels = len(layout.bounds) - 1
    path = _new_path(levels, outcomes, prune)
    last = nothing = np.zeros((1, layout.words), np.uint64)  # it shares nothing, so it closes every context
    out, written = np.empty(0, np.uint32), 0
    pieces = (block[first : first + _ROWS_AT_ONCE] for block in blocks for first in range(0, len(block), _ROWS_AT_ONCE))
    for rows in chain(pieces, [nothing]):
        open_children = int(path.sizes[:, _CHILDREN].max())
        if open_children + len(rows) + levels > path.children.shape[1]:
            children = np.empty((levels, 2 * (open_children + len(rows) + levels), 2), np.int64)
            children[:, :open_children] = path.children[:, :open_children]
            path = path._replace(children=children)
        room = levels * (_ROOM_A_LEVEL * (len(rows) + levels) + ROOM_A_KEY * int(path.sizes.sum()))
        out = out if room <= len(out) else np.empty(room, np.uint32)
        values, counts = unpack(np.concatenate((last, rows)), layout)
        size = _feed(values, counts, np.zeros(len(rows), np.uint32), path, out, written)
        write(out[:size])
        last, written = rows[-1:].copy(), written + size
    entries, children = path.sizes[0]
    return Section(written, path.entries[0, :entries].copy(), path.children[0, :children].copy(), path.tallies)


def builder_memory(levels: int, outcomes: int) -> int:
    """About the bytes that `build_section` touches. Only the shortest contexts see many of the outcomes."""
    return outcomes * (4 * levels + 60) + 32 * levels * _ROWS_AT_ONCE


class Root:
    """The root follows the sections, and gathers what they say of it as they are laid end to end."""

    BYTES_AN_OUTCOME = 40

    def __init__(self, levels: int, outcomes: int) -> None:
        self.position = 0
        self._counts, self._children = np.zeros(outcomes, np.int64), [np.empty((0, 2), np.int64)]
        self.tallies = np.zeros((levels, TALLIED + 2), np.int64)  # of the whole trie, after `finish`

    def add(self, section: Section) -> None:
        self._counts[section.entries[:, OUTCOME]] += section.entries[:, COUNT]
        self._children.append(section.children + [0, self.position])
        self.position += section.size
        self.tallies[1:] += section.tallies[1:]

    def finish(self) -> Array:
        """The root's words."""
        seen = np.flatnonzero(self._counts)
        entries, children = np.column_stack((seen, self._counts[seen])), np.concatenate(self._children)
        self.tallies[0] = np.bincount(np.minimum(entries[:, COUNT], TALLIED + 1), minlength=TALLIED + 2)
        out = np.zeros(LARGE_HEADER + ROOM_A_KEY * (len(entries) + len(children) + 2) + PADDING, np.uint32)
        end = write_node(entries, children, 0, out, 0, self.position)
        out[end:] = ABSENT
        return out[: end + PADDING]


@inline
def _add_entry(path: _Path, level: Any, outcome: int, count: int, tokens: int) -> None:
    """Add to an outcome's count and tokens in the open context of a level. No branch asks whether it is new there."""
    place, size = np.int64(path.place[level, U(outcome)]), path.sizes[level, _ENTRIES]
    old = opaque(-np.int64(place != 0))
    index = U(place - 1 & old | size & ~old)
    path.entries[level, index, OUTCOME] = outcome
    path.entries[level, index, COUNT] = (path.entries[level, index, COUNT] & old) + count
    path.entries[level, index, TOKENS] = (path.entries[level, index, TOKENS] & old) + tokens
    path.place[level, U(outcome)], path.sizes[level, _ENTRIES] = index + U(1), size + 1 + old


@inline
def _add_child(path: _Path, level: Any, value: int, position: int) -> None:
    """Note that the open context of a level, extended by `value`, has its node at `position`."""
    index = U(path.sizes[level, _CHILDREN])
    path.children[level, index, FIELD], path.children[level, index, POSITION] = value, position
    path.sizes[level, _CHILDREN] += 1


@inline
def _close(path: _Path, level: Any, value: int, out: Array, at: int, written: int) -> int:
    """Pass the outcomes of a level's open node to the context one field shorter, and write the node at `out[at]`.

    `value` is the node's last field, and `written` is the number of words before `out`. Returns where the node ends.
    A node whose events are all pruned is not written.
    """
    entries, children = path.entries[level], path.children[level, : path.sizes[level, _CHILDREN]]
    prune, kept, pruned = path.prune if level > UNPRUNED_FIELDS else 0, 0, 0
    for index in range(path.sizes[level, _ENTRIES]):
        outcome, count, tokens = entries[index, OUTCOME], entries[index, COUNT], entries[index, TOKENS]
        path.tallies[level, U(min(count, TALLIED + 1))] += 1
        path.place[level, U(outcome)] = 0
        _add_entry(path, level - U(1), outcome, 1, tokens)
        entries[U(kept), OUTCOME], entries[U(kept), COUNT] = outcome, count
        kept, pruned = kept + (tokens > prune), pruned + count * (tokens <= prune)
    path.sizes[level, _ENTRIES] = path.sizes[level, _CHILDREN] = 0
    if not kept:
        return at
    _add_child(path, level - U(1), value, written + at)
    return write_node(entries[:kept], children, pruned, out, at, written + at)


@inline
def _add_tail(path: _Path, row: Array, count: int, shared: int, out: Array, at: int, written: int) -> int:
    """Write what follows a row's first `shared` fields as a TAIL, unless an equal one is near. Returns the new `at`."""
    depth, position = len(row) - 1, written + at
    out[U(at)] = header = np.int64(row[depth]) << 8 | count << 2 | TAIL
    if shared + 1 == depth:
        recent = path.recent[U(home(header, _RECENT_TAILS))]
        is_near = recent[1] >= max(path.last[_SUBTREE], position - _SHARING_REACH)
        back = (position - recent[1]) & opaque(-np.int64((recent[0] == header) & is_near))
        recent[0], recent[1] = header, position - back
        _add_child(path, U(shared), row[U(shared)], position - back)
        return at + (back == 0)
    field = shared + 1
    while field < depth:
        out[U(at + field - shared)] = row[U(field)]
        field += 1
    _add_child(path, U(shared), row[U(shared)], position)
    return at + depth - shared


@inline
def _add_row(path: _Path, row: Array, count: int, shared: int, out: Array, at: int, written: int) -> tuple[int, int]:
    """Enter a row, which is its fields and outcome. Returns where `out` now ends, and the deepest open level.

    It shares at most `shared` fields with a neighbour, and the rest becomes a TAIL if it can.
    """
    depth = length = len(row) - 1
    outcome, pruned = row[depth], count <= path.prune
    while length > shared and row[U(length - 1)] == ABSENT:
        length -= 1
    if length == shared or count >= 64 or outcome >= 1 << 24 or (pruned and shared < UNPRUNED_FIELDS):
        _add_entry(path, U(length), outcome, count, count)
        return at, length
    path.tallies[U(length), U(min(count, TALLIED + 1))] += 1
    while length > shared + 1:
        length -= 1
        path.tallies[U(length), 1] += 1
    _add_entry(path, U(shared), outcome, 1, count)
    return at if pruned else _add_tail(path, row, count, shared, out, at, written), shared


@lean
def _feed(values: Array, counts: Array, overlaps: Array, path: _Path, out: Array, written: int) -> int:
    """Take in sorted rows as `unpack` gives them, write the nodes that they complete, and return how many words.

    A row waits until the next shows how many fields they share, so the first here is the last of the call before.
    `overlaps` is uint32 (rows - 1,) working space, all zeros.
    """
    depth, at = len(values) - 1, 0
    for field in range(depth + 1):
        ours, following = values[opaque(field)], values[opaque(field), 1:]
        for index in range(len(overlaps)):
            overlaps[index] += np.uint32((overlaps[index] == np.uint32(field)) & (ours[index] == following[index]))
    count, before = path.last[_ROW_COUNT], path.last[_SHARED]
    for index in range(len(overlaps)):
        row, shared = values[:, index], np.int64(overlaps[index])
        if shared <= depth:
            while shared and row[U(shared - 1)] == ABSENT:
                shared -= 1
            if count:
                at, level = _add_row(path, row, count, max(shared, before), out, at, written)
                while level > shared:
                    at = _close(path, U(level), row[U(level - 1)], out, at, written)
                    level -= 1
            if not shared:
                path.last[_SUBTREE] = written + at
            count, before = 0, shared
        count += counts[index + 1]
    path.last[_ROW_COUNT], path.last[_SHARED] = count, before
    return at
