"""Draws a hypergraph from the fine chart, top-down, keeping the arcs that carry enough posterior probability."""

from typing import NamedTuple

import numpy as np

from treelet_lm.parsing.fine import (
    AT,
    BEGIN,
    CHILD,
    END,
    FINISHED,
    KIND,
    LAST,
    LINK,
    NO_RECORD,
    SORT,
    SYMBOLS,
    TAG,
    UNFINISHED,
    WIDTH,
    Chart,
    Growth,
    last_kind,
    parts_at,
    phase_with,
    splits_of,
    stop_weight,
    stretch,
    symbols_in,
)
from treelet_lm.parsing.grammar import AFTER, BEFORE, EDGE, OPENING, Grammar, affinity, move_weight, normaliser
from treelet_lm.parsing.hypergraph import NONE, Hypergraph
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, internal, kernel
from treelet_lm.support.jit.simd import LANES, above, load, lowest_bit

_ITEMS, _ARCS, _OFFERED = range(3)
U = np.uint64


class Lattice(NamedTuple):
    """Each derivation is a different tree. An arc's left tail is a phrase's earlier children, its right the last."""

    graph: Hypergraph
    symbol: Array  # int32 per item; 0 for an unfinished phrase
    begin: Array  # int32 per item
    end: Array  # int32 per item
    boost: Array  # float64 per arc: what a lottery added to its log weight


class _Work(NamedTuple):
    sizes: Array  # int64: items, arcs kept, and arcs kept or on offer
    mass: Array  # float64 per chart value: its posterior probability
    item: Array  # int32 per chart value
    share: Array  # float64 per arc: the part of its head's inside number that it makes
    draws: Array  # float64: uniform random numbers, or none
    floor: Array  # float64 (2): the share that an arc of this item needs, and the best on offer. Below both it is lost


@inline
def _offer(out: Lattice, work: _Work, left: int, right: int, weight: float, share: float) -> None:
    """List an arc for `_keep`, unless it is sure to be dropped. Its tails are still places in the chart's values."""
    arc = U(work.sizes[_OFFERED])
    if share > min(work.floor[0], work.floor[1]) and arc < len(work.share):
        work.floor[1] = max(work.floor[1], share)
        out.graph.left[arc], out.graph.right[arc], out.graph.weight[arc] = left, right, weight
        work.share[arc] = share
        work.sizes[_OFFERED] += 1


@inline
def _offer_stops(grammar: Grammar, chart: Chart, record: Array, lane: int, out: Lattice, work: _Work) -> None:
    """Offer an arc for each term of a finished phrase's value."""
    link, phrase = record[LINK], chart.choices.phrase[record[SYMBOLS] + lane]
    while link != NO_RECORD:
        source = chart.records[link]
        for phase in range(BEFORE, AFTER + 1):
            at = stretch(source, phase) + lane
            weight = stop_weight(grammar, record[KIND], phrase, phase, last_kind(grammar, chart, source))
            _offer(out, work, at, NONE, weight, weight * chart.values[U(at)])
        link = source[LINK]


@inline
def _offer_children(grammar: Grammar, chart: Chart, record: Array, place: int, out: Lattice, work: _Work) -> None:
    """Offer an arc for each term of an unfinished phrase's value."""
    growth, choices = Growth(record[KIND], record[BEGIN], record[END], record[LAST], record[CHILD]), chart.choices
    after, lane, last = BEFORE + (place >= record[WIDTH]), place % record[WIDTH], last_kind(grammar, chart, record)
    phrase, parent = choices.phrase[record[SYMBOLS] + lane], choices.symbol[record[SYMBOLS] + lane]
    for split in splits_of(growth):
        index, shorter, factor = parts_at(chart, growth, split)
        if index == NO_RECORD:
            continue
        child = chart.records[U(index)]
        size = symbols_in(chart, child)
        choice = _next_above_zero(chart.values, child[AT], 0, size)
        while choice < size:
            right, symbol = child[AT] + choice, choices.symbol[U(child[SYMBOLS] + choice)]
            inside = chart.values[U(right)] * factor
            choice = _next_above_zero(chart.values, child[AT], choice + 1, size)
            for phase in range(OPENING, BEFORE) if shorter == NO_RECORD else range(BEFORE, AFTER + 1):
                if phase_with(grammar, chart, parent, phase, child, symbol) != after:
                    continue
                fit, link = normaliser(grammar, phrase, after, last) * affinity(grammar, symbol, phrase, phase), shorter
                if link == NO_RECORD:
                    weight = fit * move_weight(grammar, growth.kind, phase, EDGE, last)
                    _offer(out, work, NONE, right, weight, weight * inside)
                while link != NO_RECORD:
                    other = chart.records[U(link)]
                    at, link = stretch(other, phase) + lane, other[LINK]
                    weight = fit * move_weight(grammar, growth.kind, phase, last_kind(grammar, chart, other), last)
                    _offer(out, work, at, right, weight, weight * inside * chart.values[U(at)])


@inline
def _keep(out: Lattice, work: _Work, mass: float, inside: float, threshold: float) -> None:
    """Keep the best arc on offer and those above the threshold.

    With `work.draws`, the others enter a lottery instead of being dropped, and a winner's weight is divided by
    its chance. The lattice's sums are then unbiased estimates of the whole chart's.
    """
    graph, best, kept = out.graph, 0.0, work.sizes[_ARCS]
    for arc in range(kept, work.sizes[_OFFERED]):
        best = max(best, work.share[U(arc)])
    needed = min(best, threshold * inside / mass)
    luck = work.draws[work.sizes[_ITEMS] % len(work.draws)] if len(work.draws) else -np.inf
    for arc in range(kept, work.sizes[_OFFERED]):
        chance = min(1.0, work.share[U(arc)] / needed)
        luck += chance if chance < 1 else 0
        if chance == 1 or luck >= 1:
            luck -= chance < 1
            left, right, to = graph.left[U(arc)], graph.right[U(arc)], U(kept)
            graph.left[to], graph.right[to], graph.weight[to] = (left, right, np.log(graph.weight[U(arc)] / chance))
            out.boost[to] = 0 if chance == 1 else -np.log(chance)
            for tail in (left, right):
                if tail != NONE:
                    work.mass[U(tail)] += max(mass * work.share[U(arc)] / chance / inside, 1e-300)
            kept += 1
    work.sizes[_ARCS] = work.sizes[_OFFERED] = kept


@inline
def _next_above_zero(values: Array, start: int, place: int, size: int) -> int:
    """The first place from this one whose value, counted from `start`, is above zero; at least `size` if none is."""
    for first in range(place, size, LANES):
        found = above(load(values, start + first), 0)
        if found:
            return first + lowest_bit(found)
    return size


@internal
def _draw(grammar: Grammar, chart: Chart, threshold: float, out: Lattice, work: _Work) -> bool:
    """Make an item of each chart value that a kept arc reaches, from the root down. False if there was no room."""
    for index in range(chart.used[0] - 1, -1, -1):
        record = chart.records[index]
        size = record[WIDTH] * (1 + (record[SORT] == UNFINISHED))
        place = _next_above_zero(work.mass, record[AT], 0, size)
        while place < size:
            at, item = U(record[AT] + place), work.sizes[_ITEMS]
            work.floor[0] = 0 if len(work.draws) else threshold * chart.values[at] / work.mass[at]
            work.floor[1] = 0
            if record[SORT] == TAG:
                _offer(out, work, NONE, NONE, chart.values[at], chart.values[at])
            elif record[SORT] == FINISHED:
                _offer_stops(grammar, chart, record, place, out, work)
            else:
                _offer_children(grammar, chart, record, place, out, work)
            if not work.sizes[_ARCS] < work.sizes[_OFFERED] < len(work.share):
                return False
            _keep(out, work, work.mass[at], chart.values[at], threshold)
            work.item[at], out.begin[item], out.end[item] = item, record[BEGIN], record[END]
            out.symbol[item] = 0 if record[SORT] == UNFINISHED else chart.choices.symbol[record[SYMBOLS] + place]
            out.graph.first_arc[item + 1] = work.sizes[_ARCS]
            work.sizes[_ITEMS] += 1
            place = _next_above_zero(work.mass, record[AT], place + 1, size)
    for tails in (out.graph.left, out.graph.right):
        for arc in range(work.sizes[_ARCS]):
            tails[arc] = NONE if tails[arc] == NONE else work.item[tails[arc]]
    return True


@kernel
def lattice_of(grammar: Grammar, chart: Chart, root: int, threshold: float, draws: Array, room: int) -> Lattice:
    """The lattice under the record `root`. It has no items if it needs more than `room` arcs."""
    graph = Hypergraph(np.empty(room + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room))
    out = Lattice(graph, np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room))
    mass, item = np.zeros(chart.used[1] + LANES, np.float64), np.empty(chart.used[1], np.int32)
    work = _Work(np.zeros(3, np.int64), mass, item, np.empty(room), draws, np.zeros(2))
    graph.first_arc[0], work.mass[chart.records[root, AT]] = 0, 1
    items = work.sizes[_ITEMS] if _draw(grammar, chart, threshold, out, work) else 0
    arcs = graph.first_arc[items]
    graph = Hypergraph(graph.first_arc[: items + 1], graph.left[:arcs], graph.right[:arcs], graph.weight[:arcs])
    return Lattice(graph, out.symbol[:items], out.begin[:items], out.end[:items], out.boost[:arcs])
