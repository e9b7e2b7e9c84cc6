"""Builds a trie from a stream of sorted rows, holding only the contexts on the path to the current row.

The longest context of an event takes its token count. Each shorter one counts the distinct values of the
field that it drops. Rows may be split by their first field into sections, built apart and laid end to end.

Pruning leaves out the entries that add least to the shorter contexts, and notes the sum of their counts.
"""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.estimation.rows import RowLayout, unpack
from treelet_lm.estimation.trie import ABSENT, LARGE_HEADER, PADDING, SMALL_SHIFT, TAIL, home
from treelet_lm.estimation.trie_nodes import COUNT, FIELD, OUTCOME, POSITION, ROOM_A_KEY, write_node
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, lean
from treelet_lm.support.jit.simd import opaque

TALLIED = 4  # discounts need the numbers of events with counts of one to four

_UNPRUNED_FIELDS = 1  # contexts of up to this many fields keep all their events
_USUAL_DISCOUNT = 0.75  # the true ones are known only when all sections are built
_ROWS_AT_ONCE = 1 << 15
_ENTRIES, _CHILDREN, _TOTAL = range(3)
_RECENT_TAILS = 2048
_SHARING_REACH = 1 << SMALL_SHIFT - 1  # a tail farther back would keep its parent from being packed
_ROW_COUNT, _SHARED, _SUBTREE = range(3)
_ROOM_A_LEVEL = LARGE_HEADER + 2 * ROOM_A_KEY  # words that one row may add
U = np.uint64


class Section(NamedTuple):
    """What the root needs to know of a section."""

    size: int  # in words
    entries: Array  # int64 (n, 2): outcome, count
    children: Array  # int64 (n, 2): field, position in the section
    tallies: Array  # int64 (levels, TALLIED + 2): events by their count; the last column takes larger ones


class _Path(NamedTuple):
    """The open contexts, one a level."""

    sizes: Array  # int64 (levels, 3): how many entries and children each has, and the sum of its counts
    place: Array  # int32 (levels, outcomes): one more than the outcome's index in `entries`, or 0
    entries: Array  # int64 (levels, outcomes, 2)
    children: Array  # int64 (levels, room, 2)
    recent: Array  # int64 (_RECENT_TAILS, levels + 1): a hash table of the latest tails: position, size and words
    # int64: the last row's count and the fields that it shares with the one before; and where the nodes under its first
    # field start. A tail is shared only among those, so that the words do not depend on where sections are cut.
    last: Array
    tallies: Array
    prune: int  # the bits that an entry must save


def _new_path(levels: int, outcomes: int, prune: int) -> _Path:
    return _Path(
        np.zeros((levels, 3), np.int64),
        np.zeros((levels, outcomes), np.int32),
        np.empty((levels, outcomes, 2), np.int64),
        np.empty((levels, 0, 2), np.int64),
        np.zeros((_RECENT_TAILS, levels + 1), np.int64),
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
        room = levels * (_ROOM_A_LEVEL * (len(rows) + levels) + ROOM_A_KEY * int(path.sizes[:, :_TOTAL].sum()))
        out = out if room <= len(out) else np.empty(room, np.uint32)
        values, counts = unpack(np.concatenate((last, rows)), layout)
        size = _feed(values, counts, np.zeros(len(rows), np.uint32), path, out, written)
        write(out[:size])
        last, written = rows[-1:].copy(), written + size
    entries, children, _ = path.sizes[0]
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
def _add_entry(path: _Path, level: Any, outcome: int, count: int) -> None:
    """Add to an outcome's count in the open context of a level. No branch asks whether it is new there."""
    place, size = np.int64(path.place[level, U(outcome)]), path.sizes[level, _ENTRIES]
    old = opaque(-np.int64(place != 0))
    index = U(place - 1 & old | size & ~old)
    path.entries[level, index, OUTCOME] = outcome
    path.entries[level, index, COUNT] = (path.entries[level, index, COUNT] & old) + count
    path.sizes[level, _TOTAL] += count
    path.place[level, U(outcome)], path.sizes[level, _ENTRIES] = index + U(1), size + 1 + old


@inline
def _add_child(path: _Path, level: Any, value: int, position: int) -> None:
    """Note that the open context of a level, extended by `value`, has its node at `position`."""
    index = U(path.sizes[level, _CHILDREN])
    path.children[level, index, FIELD], path.children[level, index, POSITION] = value, position
    path.sizes[level, _CHILDREN] += 1


@inline
def _is_kept(path: _Path, level: Any, outcome: int, count: int, total: int, distinct: int) -> Any:
    """Whether an entry saves enough bits, in a context of this `total` count over so many `distinct` outcomes.

    The saving is the relative entropy between the outcome's probability with the entry and without it (Stolcke 1998),
    times how often the context may be expected again. The shorter contexts are still open, so they are taken as they
    stand. Frequent values come first, so they have seen most of their rows by the time that the rare ones are judged.
    """
    if not path.prune or level <= _UNPRUNED_FIELDS:
        return True
    shorter = 1 / path.place.shape[1]
    for above in range(1, np.int64(level)):  # not the root, of which a section sees only a part
        if path.sizes[above, _TOTAL]:
            place = path.place[above, U(outcome)]
            seen = path.entries[above, place - 1, COUNT] - _USUAL_DISCOUNT if place else 0.0
            shorter = (seen + _USUAL_DISCOUNT * path.sizes[above, _ENTRIES] * shorter) / path.sizes[above, _TOTAL]
    own, backoff = (count - _USUAL_DISCOUNT) / total, _USUAL_DISCOUNT * distinct / total
    kept, dropped = own + backoff * shorter, (own + backoff) * shorter
    entropy = kept * np.log2(kept / dropped) + (1 - kept) * np.log2((1 - kept) / (1 - dropped))
    return (total - _USUAL_DISCOUNT) * entropy > path.prune


@inline
def _close(path: _Path, level: Any, value: int, out: Array, at: int, written: int) -> int:
    """Pass the outcomes of a level's open node to the context one field shorter, and write the node at `out[at]`.

    `value` is the node's last field, and `written` is the number of words before `out`. Returns where the node ends.
    A node that pruning leaves empty is not written.
    """
    entries, children = path.entries[level], path.children[level, : path.sizes[level, _CHILDREN]]
    distinct, total = path.sizes[level, _ENTRIES], path.sizes[level, _TOTAL]
    kept, pruned = 0, total
    for index in range(distinct):
        outcome, count = entries[index, OUTCOME], entries[index, COUNT]
        is_kept = _is_kept(path, level, outcome, count, total, distinct)
        path.tallies[level, U(min(count, TALLIED + 1))] += 1
        path.place[level, U(outcome)] = 0
        _add_entry(path, level - U(1), outcome, 1)
        entries[U(kept), OUTCOME], entries[U(kept), COUNT] = outcome, count
        kept, pruned = kept + is_kept, pruned - count * is_kept
    path.sizes[level, _ENTRIES] = path.sizes[level, _CHILDREN] = path.sizes[level, _TOTAL] = 0
    if not kept + len(children):
        return at
    _add_child(path, level - U(1), value, written + at)
    return write_node(entries[:kept], children, pruned, out, at, written + at)


@inline
def _add_tail(path: _Path, row: Array, count: int, shared: int, out: Array, at: int, written: int) -> int:
    """Write what follows a row's first `shared` fields as a TAIL, unless an equal one is near. Returns the new `at`."""
    size, position = len(row) - 1 - shared, written + at
    out[U(at)] = hashed = np.int64(row[-1]) << 8 | count << 2 | TAIL
    for word in range(1, size):
        out[U(at + word)] = row[U(shared + word)]
        hashed = hashed * 31 + row[U(shared + word)]
    recent = path.recent[U(home(hashed, _RECENT_TAILS))]
    is_same = (recent[0] >= max(path.last[_SUBTREE], position - _SHARING_REACH)) & (recent[1] == size)
    for word in range(size):
        is_same &= recent[2 + word] == out[U(at + word)]
        recent[2 + word] = out[U(at + word)]
    back = (position - recent[0]) & opaque(-np.int64(is_same))
    recent[0], recent[1] = position - back, size
    _add_child(path, U(shared), row[U(shared)], position - back)
    return at + size * (back == 0)


@inline
def _add_row(path: _Path, row: Array, count: int, shared: int, out: Array, at: int, written: int) -> tuple[int, int]:
    """Enter a row, which is its fields and outcome. Returns where `out` now ends, and the deepest open level.

    It shares at most `shared` fields with a neighbour, and the rest becomes a TAIL if it can.
    """
    depth = length = len(row) - 1
    outcome = row[depth]
    while length > shared and row[U(length - 1)] == ABSENT:
        length -= 1
    if length == shared or count >= 64 or outcome >= 1 << 24:
        _add_entry(path, U(length), outcome, count)
        return at, length
    path.tallies[U(length), U(min(count, TALLIED + 1))] += 1
    while length > shared + 1:
        length -= 1
        path.tallies[U(length), 1] += 1
    is_kept = _is_kept(path, shared + 1, outcome, count, count, 1)
    _add_entry(path, U(shared), outcome, 1)
    return _add_tail(path, row, count, shared, out, at, written) if is_kept else at, shared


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
