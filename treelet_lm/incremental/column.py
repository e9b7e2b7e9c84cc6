"""One column of the word-by-word chart: all that can happen between one word and the next.

This is an Earley chart with forward probabilities (Stolcke 1995), told as a flow. An item is a phrase in progress,
and its mass is the probability of all the analyses that reach it, given the words so far. An arc is one step of the
story, and passes on its weight's part of an item's mass:

    a stop         ends the item's phrase, and leads to each waiter: an item above, moved past that phrase
    a phrase       leads to an item with no children yet, which all that hand it the same things share
    a tag          reads the word

    mass[item] = what it had after the last word + sum over arcs into it of mass[source] * weight

A waiter holds its share of the mass that began the phrase. That does the work of Stolcke's inner probabilities, and
since the shares sum to one, no step can make mass. Arcs are added in rounds, wherever enough mass has arrived, and
between rounds the caller looks up their events. Left recursion is a cycle, round which the mass flows until it fades.

A column serves several readers at once, so that they share their lookups. What each gets depends on no other.
"""

from typing import Any, NamedTuple

import numpy as np

from treelet_lm.events.alphabet import ROOT_SYMBOL, STOP
from treelet_lm.events.fields import HISTORY
from treelet_lm.events.state import STATE
from treelet_lm.events.steps import Events, Story, choose, descend, hash_of, numbered, open_phrase
from treelet_lm.incremental.left_corners import Lookahead, child_probability
from treelet_lm.parsing.grammar import OPENING
from treelet_lm.support.arrays import Array, mix
from treelet_lm.support.jit.compiled import inline, kernel, lean
from treelet_lm.support.jit.struct_views import records_at

NONE = -1
ITEM = np.dtype(
    [
        ("state", STATE),
        ("mass", np.float64),  # for a waiter, its share
        ("waiters", np.int64),  # the address of its phrase's waiters, which an earlier prefix holds
        ("waiter_count", np.int32),  # 0 for the root; NONE while its phrase's first column is being built
        ("opener", np.int32),  # the item that began its phrase, in the column of `state.start`
        ("phase", np.int32),  # the first pass's
        ("origin", np.int32),  # the arc that chose its last child, in that child's first column
    ]
)
FLOW = np.dtype(
    [
        ("mass", np.float64),
        ("served", np.float64),  # the mass that it had when it was last given arcs
        ("reader", np.int32),
        ("last_arc", np.int32),  # into it
    ]
)
ARC = np.dtype(
    [
        ("weight", np.float64),
        ("passed", np.float64),  # how much of its source's mass has gone through it
        ("source", np.int32),
        ("target", np.int32),  # NONE if it reads the word, or ends the sentence
        ("child", np.int32),  # or STOP
        ("event", np.int32),
        ("detail", np.int32),  # for a tag, its word's event; for a stop, the waiter's origin
        ("next", np.int32),  # in the list of the arcs into its target, or of those that read the word
    ]
)
READER = np.dtype(
    [
        ("items", np.int64),  # the address of those that the last word left
        ("item_count", np.int64),
        ("now", np.int64),
        ("word", np.int64),
        ("word_mark", np.int64),
        ("floor", np.float64),  # an arc must promise this much
        ("last_arc", np.int64),  # of those that read the word
        ("is_busy", np.int32),
        ("was_busy", np.int32),
    ]
)
# The places in `Column.sizes`. SEEDS counts the items that the last word left, OLD_ITEMS and OLD_ARCS what there was
# before any phrase was begun, and WEIGHED_ARCS the arcs whose events have been looked up.
ITEMS, ARCS, SEEDS, OLD_ITEMS, OLD_ARCS, WEIGHED_ARCS = range(6)
FULL, DONE, BUSY = range(3)

_GROWTH = 1.3  # an item is given arcs again once its mass has grown by this factor
U = np.uint64


class Column(NamedTuple):
    story: Story
    lookahead: Lookahead
    readers: Array  # READER
    tracks: Array  # int32 (readers, tracks, positions), with the word that is being read
    fits: Array  # float32 (readers, symbols): see `fits_of`
    ranked: Array  # int64 (readers, symbols): the symbols, from the best fit to the worst
    items: Array  # ITEM; the last is scratch
    flows: Array  # FLOW per item
    arcs: Array  # ARC
    sizes: Array  # int64
    phrases: Events
    words: Events
    logs: Array  # float64 per event of `phrases`, which the caller fills in


@kernel
def first_items(story: Story, top: Array) -> Array:
    """Before the first word there is only the root."""
    items = np.zeros(1, ITEM)
    items[0].state = top[0]
    open_phrase(story, items[0].state, ROOT_SYMBOL, HISTORY)
    items[0].mass, items[0].phase, items[0].origin = 1, OPENING, NONE
    return items


@inline
def key_of(column: Column, item: Any, reader: int) -> Any:
    """Items of one phrase are merged if they agree on all that can still matter."""
    phrase = mix(mix(mix(2, reader), item.state.start), item.opener)
    return hash_of(item.state, column.story.changing, phrase)


@inline
def _item(column: Column, item: Any, reader: int, key: Any) -> int:
    """The index of the item with this key. If there is none, it is a copy of `item`, with no mass yet."""
    new = column.sizes[ITEMS]
    index = numbered(column.phrases.memo, key, new)
    if index == new:
        column.items[U(new)], flow = item, column.flows[U(new)]
        column.items[U(new)].state.now = column.readers[U(reader)].now
        flow.mass, flow.served, flow.reader, flow.last_arc = 0, 0, reader, NONE
        column.sizes[ITEMS] += 1
    return index


@inline
def _arc(column: Column, source: int, child: int, target: int, weight: float, detail: int) -> None:
    """Its weight is yet to be multiplied by the probability of choosing the child."""
    index, reader = column.sizes[ARCS], column.flows[U(source)].reader
    arc = column.arcs[U(index)]
    arc.event = choose(column.story, column.items[U(source)].state, child, column.tracks[U(reader)], column.phrases)
    arc.source, arc.child, arc.target, arc.weight, arc.detail, arc.passed = source, child, target, weight, detail, 0
    if target == NONE:
        arc.next, column.readers[U(reader)].last_arc = column.readers[U(reader)].last_arc, index
    else:
        arc.next, column.flows[U(target)].last_arc = column.flows[U(target)].last_arc, index
    column.readers[U(reader)].is_busy = True
    column.sizes[ARCS] += 1


@inline
def _is_full(column: Column) -> bool:
    return column.sizes[SEEDS] + column.sizes[ARCS] + 2 >= len(column.arcs)


@lean
def seed(column: Column) -> None:
    """Enter the items that each reader's last word left."""
    for index, reader in enumerate(column.readers):
        for item in records_at(reader.items, reader.item_count, column.items):
            column.flows[_item(column, item, index, key_of(column, item, index))].mass = item.mass
    column.sizes[SEEDS] = column.sizes[ITEMS]


@inline
def _add_stops(column: Column, index: int, ends: bool) -> None:
    """An arc to each waiter that has come above the floor since the item was last served. The root stops if `ends`."""
    item, flow = column.items[U(index)], column.flows[U(index)]
    floor = column.readers[U(flow.reader)].floor
    if item.waiter_count == 0 and item.phase != OPENING and ends and flow.served == 0:
        _arc(column, index, STOP, NONE, 1.0, NONE)
    for waiter in records_at(item.waiters, item.waiter_count, column.items):
        if flow.served * waiter.mass <= floor < flow.mass * waiter.mass and not _is_full(column):
            target = _item(column, waiter, flow.reader, key_of(column, waiter, flow.reader))
            _arc(column, index, STOP, target, waiter.mass, waiter.origin)


@inline
def _add_child(column: Column, index: int, child: int) -> None:
    """An arc from an item to a next child: a phrase, which is opened here, or a tag over the word being read."""
    story, reader, below = column.story, column.flows[U(index)].reader, column.items[-1]
    state, is_phrase = column.items[U(index)].state, column.lookahead.phrase[U(child)] >= 0
    below.state = state
    descend(story, state, child, is_phrase, state.now, below.state)
    if is_phrase:
        open_phrase(story, below.state, child, state.now)
        below.waiter_count, below.opener, below.phase = NONE, column.sizes[ITEMS], OPENING
        key = hash_of(below.state, story.inherited, mix(mix(3, reader), child))
        _arc(column, index, child, _item(column, below, reader, key), 1.0, NONE)
    else:
        word = choose(story, below.state, column.readers[U(reader)].word, column.tracks[U(reader)], column.words)
        _arc(column, index, child, NONE, 1.0, word)


@inline
def _promise(column: Column, item: Any, child: int, fit: float) -> float:
    """The part of an item's mass that is expected to read the word by way of this child."""
    return fit * child_probability(column.lookahead, item.state.symbol, item.phase, item.state.child_1, child)


@inline
def _add_children(column: Column, index: int) -> None:
    """An arc for each child whose promise has come above the floor since the item was last served."""
    item, flow = column.items[U(index)], column.flows[U(index)]
    floor, fits = column.readers[U(flow.reader)].floor, column.fits[U(flow.reader)]
    for child in column.ranked[U(flow.reader)]:
        if flow.mass * fits[U(child)] <= floor:
            break
        promise = _promise(column, item, child, fits[U(child)])
        if flow.served * promise <= floor < flow.mass * promise and not _is_full(column):
            _add_child(column, index, child)


@lean
def expected_mass(column: Column) -> None:
    """Make each reader's floor the mass that the first pass expects to read its word."""
    for reader in column.readers:
        reader.floor = 0
    for index in range(column.sizes[ITEMS]):
        flow = column.flows[index]
        reader, fits = column.readers[flow.reader], column.fits[flow.reader]
        for child in column.ranked[flow.reader]:
            if flow.mass * fits[U(child)] <= 0.1 * reader.floor:
                break
            reader.floor += flow.mass * _promise(column, column.items[index], child, fits[U(child)])


@inline
def _flow(column: Column) -> None:
    """Pass on the mass that has arrived since the last round. A reader is busy while that exceeds its floor."""
    for arc in column.arcs[column.sizes[WEIGHED_ARCS] : column.sizes[ARCS]]:
        arc.weight *= np.exp(column.logs[U(arc.event)])
    column.sizes[WEIGHED_ARCS] = column.sizes[ARCS]
    for reader in column.readers:
        reader.was_busy, reader.is_busy = reader.is_busy, False
    for arc in column.arcs[column.sizes[OLD_ARCS] : column.sizes[ARCS]]:
        source = column.flows[U(arc.source)]
        reader = column.readers[U(source.reader)]
        if source.mass > arc.passed and reader.was_busy:
            more, arc.passed = (source.mass - arc.passed) * arc.weight, source.mass
            if arc.target != NONE:
                column.flows[U(arc.target)].mass += more
                fit = 1 if arc.child == STOP else column.fits[U(source.reader), U(arc.child)]
                reader.is_busy |= more * fit > reader.floor


@lean
def grow(column: Column, closing: bool, end: int, may_add: bool) -> int:
    """One round of adding stops, or else children. `end` is the word id that ends a sentence."""
    _flow(column)
    for index in range(column.sizes[ITEMS] if may_add else 0):
        flow = column.flows[index]
        if flow.mass > _GROWTH * flow.served:
            if closing:
                _add_stops(column, index, column.readers[flow.reader].word == end)
            else:
                _add_children(column, index)
            flow.served = flow.mass
            if _is_full(column):
                return FULL
    for reader in column.readers:
        if reader.is_busy:
            return BUSY
    return DONE
