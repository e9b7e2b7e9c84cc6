"""Draws a hypergraph from the fine chart, top-down, keeping the arcs that carry enough posterior probability."""

from typing import NamedTuple

import numpy as np

from treelet_lm.parsing.coarse import cell_of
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
    affinity,
    kind_in_slot,
    last_child,
    rescaling,
    splits_for,
    stop_weight,
)
from treelet_lm.parsing.grammar import AFTER, BEFORE, EDGE, OPENING, Grammar, carries
from treelet_lm.parsing.hypergraph import NONE, Hypergraph
from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import inline, kernel, lean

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


@inline
def _offer(out: Lattice, work: _Work, left: int, right: int, weight: float, share: float) -> None:
    arc = U(work.sizes[_OFFERED])
    if share > 0 and arc < len(work.share):
        out.graph.left[arc], out.graph.right[arc], out.graph.weight[arc] = left, right, weight
        work.share[arc] = share
        work.sizes[_OFFERED] += 1


@inline
def _offer_stops(grammar: Grammar, chart: Chart, record: Array, lane: int, out: Lattice, work: _Work) -> None:
    link, phrase = record[LINK], chart.choices.phrase[record[SYMBOLS] + lane]
    while link != NO_RECORD:
        source = chart.records[link]
        last = kind_in_slot(grammar, chart, source[LAST], source[END])
        for head_seen in range(2):
            at = source[AT] + head_seen * source[WIDTH] + lane
            weight = stop_weight(grammar, record[KIND], phrase, last, head_seen)
            _offer(out, work, at, NONE, weight, weight * chart.values[U(at)])
        link = source[LINK]


@inline
def _offer_children(grammar: Grammar, chart: Chart, record: Array, place: int, out: Lattice, work: _Work) -> None:
    kind, begin, end, slot, choices = record[KIND], record[BEGIN], record[END], record[LAST], chart.choices
    head_seen, lane = np.int64(place >= record[WIDTH]), place % record[WIDTH]
    phrase, mark = (choices.phrase[record[SYMBOLS] + lane], grammar.mark[choices.symbol[record[SYMBOLS] + lane]])
    child_kind = kind_in_slot(grammar, chart, slot, end)
    normaliser, moves = grammar.normaliser[child_kind, phrase, head_seen], grammar.fine[kind]
    for split in splits_for(slot, begin, end) if record[CHILD] == NO_RECORD else range(begin, begin + 1):
        index = last_child(chart, slot, split, end) if split > begin else record[CHILD]
        left = chart.unfinished[cell_of(begin, split, len(chart.tags)), kind] if split > begin else NO_RECORD
        if index == NO_RECORD or (left == NO_RECORD and split > begin):
            continue
        child, factor = chart.records[index], rescaling(chart, slot, begin, split, end)
        for choice in range(1 if child[SORT] == TAG else choices.size[child[KIND]]):
            right = child[AT] + choice
            inside = chart.values[U(right)] * factor
            if inside == 0:
                continue
            symbol = choices.symbol[U(child[SYMBOLS] + choice)]
            own = grammar.mark[U(symbol)]
            fits = carries(mark, own, own if child[SORT] == TAG else choices.first_word_mark[split]) == head_seen
            if split == begin and fits:
                weight = normaliser * moves[0, EDGE, child_kind] * affinity(grammar, symbol, phrase, OPENING)
                _offer(out, work, NONE, right, weight, weight * inside)
            link = left if fits or head_seen else NO_RECORD
            while link != NO_RECORD:
                shorter = chart.records[U(link)]
                previous = kind_in_slot(grammar, chart, shorter[LAST], split)
                for earlier in range(1 - fits, head_seen + 1):
                    at = shorter[AT] + earlier * shorter[WIDTH] + lane
                    weight = normaliser * moves[earlier, U(previous), U(child_kind)]
                    weight *= affinity(grammar, symbol, phrase, AFTER if earlier else BEFORE)
                    _offer(out, work, at, right, weight, weight * inside * chart.values[U(at)])
                link = shorter[LINK]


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


@lean
def _draw(grammar: Grammar, chart: Chart, threshold: float, out: Lattice, work: _Work) -> bool:
    for index in range(chart.used[0] - 1, -1, -1):
        record = chart.records[index]
        for place in range(1 if record[SORT] == TAG else record[WIDTH] * (1 + (record[SORT] == UNFINISHED))):
            at, item = U(record[AT] + place), work.sizes[_ITEMS]
            if work.mass[at] == 0:
                continue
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
    for tails in (out.graph.left, out.graph.right):
        for arc in range(work.sizes[_ARCS]):
            tails[arc] = NONE if tails[arc] == NONE else work.item[tails[arc]]
    return True


@kernel
def lattice_of(grammar: Grammar, chart: Chart, root: int, threshold: float, draws: Array, room: int) -> Lattice:
    """The lattice under the record `root`. It has no items if it needs more than `room` arcs."""
    graph = Hypergraph(np.empty(room + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room))
    out = Lattice(graph, np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room))
    work = _Work(
        np.zeros(3, np.int64), np.zeros(chart.used[1]), np.empty(chart.used[1], np.int32), np.empty(room), draws
    )
    graph.first_arc[0], work.mass[chart.records[root, AT]] = 0, 1
    items = work.sizes[_ITEMS] if _draw(grammar, chart, threshold, out, work) else 0
    arcs = graph.first_arc[items]
    graph = Hypergraph(graph.first_arc[: items + 1], graph.left[:arcs], graph.right[:arcs], graph.weight[:arcs])
    return Lattice(graph, out.symbol[:items], out.begin[:items], out.end[:items], out.boost[:arcs])
