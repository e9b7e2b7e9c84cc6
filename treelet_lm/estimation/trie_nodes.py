"""Writes one node of a trie in as few words as its numbers allow. `trie` gives the layout."""

from typing import Any

import numpy as np

from treelet_lm.estimation.trie import (
    ABSENT,
    LARGE,
    LARGE_HEADER,
    PACKED,
    SMALL,
    SMALL_SHIFT,
    SUMMED,
    home,
    packed_home,
)
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, internal, lean
from treelet_lm.support.jit.simd import LANES

OUTCOME, COUNT = 0, 1  # the columns of a node's entries
FIELD, POSITION = 0, 1  # and of its children
ROOM_A_KEY = 6  # words that each entry and child may take while its node is written

_SMALL_MOST = 14
_KEY, _NUMBER = 0, 1
U = np.uint64


@lean
def write_node(entries: Array, children: Array, pruned: int, out: Array, at: int, position: int) -> int:
    """Write a node at `out[at]`, which is word `position` of the trie, and return where it ends.

    `entries` and `children` are int64, with a row each, and both may be overwritten. `pruned` is the sum of the
    counts that were left out.
    """
    if max(len(entries), len(children)) <= _SMALL_MOST and pruned < 1 << 20:
        end, too_large, unpacked, sums = at + 1, 0, 0, 0
        for index in range(len(entries)):
            outcome, count = entries[index, OUTCOME], entries[index, COUNT]
            out[U(end)] = outcome << 8 | count
            end, too_large = end + 1, too_large | count >> 8 | outcome >> 24
            sums += count << 8 | (count == 1) << 4 | (count == 2)
        for index in range(len(children)):
            field, distance = children[index, FIELD], position - children[index, POSITION]
            out[U(end + index)] = field << SMALL_SHIFT | distance
            unpacked |= distance >> SMALL_SHIFT | field >> 32 - SMALL_SHIFT
            too_large |= distance >> 32
        for index in range(len(children) if unpacked else 0):
            out[U(end + 2 * index)] = children[index, FIELD]
            out[U(end + 2 * index + 1)] = position - children[index, POSITION]
        if not too_large:
            header = pruned << 12 if pruned else sums << 12 | SUMMED
            out[U(at)] = header | PACKED * (unpacked == 0) | len(children) << 7 | len(entries) << 2 | SMALL
            return end + (len(children) << (unpacked != 0))
    return _write_large(entries, children, pruned, out, at, position)


@internal
def _write_large(entries: Array, children: Array, pruned: int, out: Array, at: int, position: int) -> int:
    """As `write_node`, for a LARGE one. Each of its tables is packed if it can be."""
    total, ones, twos, farthest = pruned, 0, 0, 0
    for index in range(len(entries)):
        count = entries[index, COUNT]
        total, ones, twos = total + count, ones + (count == 1), twos + (count == 2)
    for index in range(len(children)):
        children[index, POSITION] = position - children[index, POSITION]
        farthest |= children[index, POSITION]
    for offset, number in enumerate((total, ones, twos, len(entries) - ones - twos, pruned)):
        out[at + 3 + offset] = _bits(number)

    table = at + LARGE_HEADER
    entry_slots, entry_shift = _write_packed(entries, out[table:])
    if not entry_shift:
        for index in range(len(entries)):
            entries[index, COUNT] = _bits(entries[index, COUNT])
        entry_slots = _write_wide(entries, 2, out[table:])
    table += entry_slots if entry_shift else 2 * entry_slots
    child_slots, child_shift = _write_packed(children, out[table:])
    stride = 1 if child_shift else 2 if farthest < 1 << 32 else 3
    if not child_shift:
        child_slots = _write_wide(children, stride, out[table:])
    out[at] = child_shift << 16 | entry_shift << 8 | stride << 2 | LARGE
    out[at + 1], out[at + 2] = entry_slots, child_slots
    return table + stride * child_slots


@inline
def _bits(number: int) -> Any:
    """A number as the word that holds it as a float32."""
    return np.float32(number).view(np.uint32)


@internal
def _write_packed(pairs: Array, out: Array) -> tuple[int, int]:
    """Write a packed table of the rows' keys and numbers. Returns its slots and shift, or zeros if they do not fit.

    Keys lie in the order of their homes, which keeps the farthest as near to its own as can be. The table grows
    until none is too far.
    """
    keys = numbers = shift = 1
    for index in range(len(pairs)):
        keys, numbers = keys | pairs[index, _KEY], numbers | pairs[index, _NUMBER]
    while numbers >> shift:
        shift += 1
    if shift > 31 or keys >> 32 - shift:
        return 0, 0
    slots = len(pairs) + max(len(pairs) - 2 * LANES, 0) // 8
    while slots <= ROOM_A_KEY // 2 * len(pairs):
        places = out[slots : 2 * slots + 1]
        if _place_by_home(pairs, slots, places):
            for slot in range(slots):
                out[slot] = ABSENT
            for index in range(len(pairs)):
                first = U(packed_home(pairs[index, _KEY], slots))
                out[places[first]] = pairs[index, _KEY] << shift | pairs[index, _NUMBER]
                places[first] += 1
            return slots, shift
        slots += slots // 8
    return 0, 0


@inline
def _place_by_home(pairs: Array, slots: int, places: Array) -> bool:
    """Give each home the slot of its first key, in `places`. Returns whether all keys lie within reach of theirs."""
    homes = max(slots - (LANES - 1), 1)
    for first in range(homes):
        places[first] = 0
    for index in range(len(pairs)):
        places[U(packed_home(pairs[index, _KEY], slots))] += 1
    end = reach = 0
    for first in range(homes):
        start = max(end, first)
        places[first], end = start, start + places[first]
        reach = max(reach, end - first)
    return reach <= LANES


@internal
def _write_wide(pairs: Array, stride: int, out: Array) -> int:
    """Write a wide table of the rows' keys and numbers, with `stride` words a slot. Returns its number of slots."""
    slots = len(pairs) + len(pairs) // 2 + 1
    for index in range(stride * slots):
        out[index] = ABSENT
    for index in range(len(pairs)):
        slot = home(pairs[index, _KEY], slots)
        while out[U(stride * slot)] != ABSENT:
            slot = slot + 1 if slot + 1 < slots else 0
        out[U(stride * slot)] = pairs[index, _KEY]
        for word in range(1, stride):
            out[U(stride * slot + word)] = pairs[index, _NUMBER] >> 32 * (word - 1)
    return slots
