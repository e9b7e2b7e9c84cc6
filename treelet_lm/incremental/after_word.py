"""What is kept of a column of the word-by-word chart once its word has been read."""

from typing import Any

import numpy as np

from treelet_lm.events.alphabet import STOP
from treelet_lm.events.fields import WORD_TRACK
from treelet_lm.events.steps import advance, numbered
from treelet_lm.incremental.column import ARCS, ITEM, NONE, OLD_ITEMS, Column, key_of
from treelet_lm.parsing.grammar import anchors, phase_after
from treelet_lm.support.arrays import Array, mix
from treelet_lm.support.jit.compiled import inline, kernel


@inline
def _list_arcs(column: Column, last: int, listed: Array, size: int) -> int:
    """Add a linked list of arcs to `listed[:size]`, and return the new size."""
    while last != NONE:
        listed[size], last = last, column.arcs[last].next
        size += 1
    return size


@inline
def _list_waiters(column: Column, listed: Array, readings: int) -> int:
    """After the arcs that read the word, list those into each new phrase above them. Returns the list's size.

    Each such phrase is told where its own stand among the added ones.
    """
    size, place = readings, 0
    while place < size:
        source = column.arcs[listed[place]].source
        if column.items[source].waiter_count == NONE:
            first, size = size, _list_arcs(column, column.flows[source].last_arc, listed, size)
            column.items[source].waiters, column.items[source].waiter_count = first - readings, size - first
        place += 1
    return size


@inline
def _keep(column: Column, index: int, kept: Array, at: int, whole: float) -> None:
    """Write an arc's source, moved past the arc's child, with the arc's part of the mass `whole`."""
    arc, mark = column.arcs[index], column.story.mark
    kept[at] = column.items[arc.source]
    item, reader, is_phrase = kept[at], column.flows[arc.source].reader, arc.target != NONE
    advance(column.story, item.state, arc.child, is_phrase, item.state.now, column.tracks[reader, WORD_TRACK])
    leading = np.int32(column.readers[reader].word_mark) if is_phrase else mark[arc.child]
    item.phase = phase_after(item.phase, anchors(mark[item.state.symbol], mark[arc.child], leading))
    item.origin, item.mass = index, arc.passed * arc.weight / whole
    if arc.source >= column.sizes[OLD_ITEMS]:
        item.waiters = np.int64(kept.ctypes.data) + item.waiters * kept.itemsize


@kernel
def after_word(column: Column, reader: int, word_logs: Array, beam: float) -> tuple[Array, int, float, float]:
    """A reader's new waiters, followed by the items that have read its word, whose masses sum to one.

    Also returns how many are waiters, the mass that read the word, and the mean over that mass of the log
    probability of the word's own event. `word_logs` are those of `column.words`.
    """
    listed = np.empty(column.sizes[ARCS], np.int64)
    arrived = listed[: _list_arcs(column, column.readers[reader].last_arc, listed, 0)]
    total = lexical = kept_mass = 0.0
    for index in arrived:
        arc: Any = column.arcs[index]
        log = word_logs[arc.detail] if arc.child != STOP else 0.0
        arc.weight *= np.exp(log)
        total, lexical = total + arc.passed * arc.weight, lexical + arc.passed * arc.weight * log
    readings = 0
    for index in arrived:
        arc = column.arcs[index]
        if arc.passed * arc.weight > beam * total and arc.child != STOP:
            listed[readings], kept_mass = index, kept_mass + arc.passed * arc.weight
            readings += 1

    waiters = _list_waiters(column, listed, readings) - readings
    kept, size = np.empty(waiters + readings, ITEM), waiters
    for at, index in enumerate(listed[readings : readings + waiters]):
        _keep(column, index, kept, at, column.flows[column.arcs[index].target].mass)
    for index in listed[:readings]:
        _keep(column, index, kept, size, kept_mass)
        same = numbered(column.phrases.memo, mix(key_of(column, kept[size], reader), 1), size)
        if same == size:
            size += 1
        else:
            kept[same].origin = index if kept[size].mass > kept[same].mass else kept[same].origin
            kept[same].mass += kept[size].mass
    return kept[:size], waiters, total, lexical / total if total else 0.0
