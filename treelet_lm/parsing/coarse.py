"""The coarse pass: inside and outside over kinds of phrase, to find which parts of the chart matter.

A cell holds a vector over the kinds of phrase for each slot. The first KINDS slots are children that are phrases, and
the rest are a word's candidate tags. With p the grammar's `coarse` table, and each product taken kind by kind:

    extended[begin, end, child] = sum over splits of wanting[begin, split, child] * complete[split, end][child]
    wanting[begin, end, child]  = sum over last children of extended[begin, end, last] * p(child | last)
    complete[begin, end]        = sum over last children of extended[begin, end, last] * p(stop | last)

Each cell's numbers are scaled by a power of two of its own against underflow.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.parsing.grammar import EDGE, KINDS, ROOT_KIND, Grammar
from treelet_lm.parsing.tagging import MOST_TAGS, Candidates
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, internal, kernel
from treelet_lm.support.jit.simd import above, flushed, store, total, vectors_of

WIDEST = 80  # a longer phrase must begin the sentence, which keeps time and memory linear in its length
SLOTS = KINDS + MOST_TAGS

_CELL = SLOTS * KINDS
_LAYERS = 4
_TINY = 1e-15
_NO_SCALE = -(1 << 20)
_POWERS = np.append(0.0, 2.0 ** np.arange(-249, 250))
_MASK = np.dtype(f"uint{KINDS}").type
load, zeros = vectors_of(KINDS)
F = np.float32
U = np.uint64


class Unpruned(NamedTuple):
    """What has a posterior probability above the threshold. Masks have a bit for each kind of phrase."""

    scale: Array  # int32 per cell: the power of two that its numbers are divided by
    complete: Array  # a mask per cell: finished phrases
    extended: Array  # masks (cells, SLOTS): unfinished or finished phrases by their last child
    opened: Array  # masks (cells, KINDS): unfinished phrases whose only child is a phrase
    tags: Array  # float32 (words, MOST_TAGS): posterior probabilities
    kinds: Array  # float32 (KINDS): how many phrases of each kind the sentence is expected to hold


class _Chart(NamedTuple):
    extended: Array  # float32 (cells, _CELL): by the last child, which is a tag or narrower than the cell
    wanting: Array  # float32 (cells, _CELL): by the next child, times its probability
    complete: Array  # float32 (cells, _LAYERS * KINDS): with at most 0, 1, ... unary rules on top; the top first
    outside_wanting: Array
    outside_complete: Array  # float32 (cells, KINDS)
    reached: Array  # bool per cell: its outside numbers are in use
    kinds: Array  # int64 (words + 1, SLOTS): the kind in each slot at each position
    slots: Array  # int64 per position: how many are in use
    scratch: Array  # float32 (2, _CELL)


@inline
def cell_of(begin: int, end: int, length: int) -> Any:
    """A span's row in the chart. Spans wider than WIDEST, which all begin the sentence, come last."""
    widest = min(length, WIDEST)
    return U(begin * widest + end - begin - 1 if end - begin <= widest else length * widest + end - widest - 1)


@inline
def cells_in(length: int) -> int:
    return (length - 1) * min(length, WIDEST) + length


@inline
def begins_of(width: int, length: int) -> int:
    """How many cells there are of a width."""
    return length - width + 1 if width <= WIDEST else 1


@inline
def first_split(begin: int, end: int) -> int:
    return max(begin + 1, end - WIDEST)


@inline
def two_to_the(exponent: int) -> float:
    return _POWERS[U(min(max(exponent, -250), 249) + 250)]


@inline
def unary_layers(grammar: Grammar, width: int, length: int) -> int:
    """How many phrases may stand over one phrase in a cell; -1 where there can be no phrase at all."""
    depth = grammar.unary_depth[0] + (width == length)
    return min(depth - (width == 1), _LAYERS - 1)


@inline
def _move(grammar: Grammar, previous: int, following: int) -> Any:
    return load(grammar.coarse, (previous * grammar.coarse.shape[1] + following) * KINDS)


@inline
def _add(array: Array, at: Any, lanes: Any) -> None:
    store(array, at, load(array, at) + lanes)


@inline
def _gather_children(grammar: Grammar, tags: Candidates, chart: _Chart, scales: Array, begin: int, end: int) -> int:
    """Fill in `extended` for a cell, and return its scale."""
    length = len(tags.size)
    extended = chart.extended[cell_of(begin, end, length)]
    shorter = cell_of(begin, max(end - 1, begin + 1), length)
    scale = scales[shorter] if end - begin > 1 else 0
    for split in range(first_split(begin, end), end):
        scale = max(scale, scales[cell_of(begin, split, length)] + scales[cell_of(split, end, length)])
    for half in range(0, KINDS, 4):
        a = b = c = d = zeros(extended)
        for split in range(first_split(begin, end), end):
            left, right = cell_of(begin, split, length), cell_of(split, end, length)
            gap = scales[left] + scales[right] - scale
            if gap > -30:
                factor, at = F(two_to_the(gap)), np.int64(left) * _CELL + half * KINDS
                a += load(chart.wanting, at) * (chart.complete[right, U(half)] * factor)
                b += load(chart.wanting, at + KINDS) * (chart.complete[right, U(half + 1)] * factor)
                c += load(chart.wanting, at + 2 * KINDS) * (chart.complete[right, U(half + 2)] * factor)
                d += load(chart.wanting, at + 3 * KINDS) * (chart.complete[right, U(half + 3)] * factor)
        store(extended, half * KINDS, a)
        store(extended, (half + 1) * KINDS, b)
        store(extended, (half + 2) * KINDS, c)
        store(extended, (half + 3) * KINDS, d)
    for slot in range(KINDS, chart.slots[end - 1]):
        if end - begin == 1:
            before = _move(grammar, EDGE, chart.kinds[begin, slot])
        else:
            before = load(chart.wanting[shorter], slot * KINDS) * two_to_the(scales[shorter] - scale)
        store(extended, slot * KINDS, before * tags.coarse[end - 1, slot - KINDS])
    return scale


@inline
def _inside(grammar: Grammar, tags: Candidates, chart: _Chart, scales: Array, begin: int, end: int) -> None:
    """Fill in a cell's `extended`, `complete` and `wanting`, and its scale."""
    length = len(tags.size)
    cell, kinds, slots = cell_of(begin, end, length), chart.kinds[end - 1], chart.slots[end - 1]
    extended, complete, states = chart.extended[cell], chart.complete[cell], chart.scratch[0]
    scale = _gather_children(grammar, tags, chart, scales, begin, end)
    every = plain = zeros(extended)
    for slot in range(slots):
        every += load(extended, slot * KINDS)
    exponent = math.frexp(total(every))[1]
    scales[cell] = scale + exponent if total(every) > 0 else _NO_SCALE
    for slot in range(slots):
        store(extended, slot * KINDS, flushed(load(extended, slot * KINDS) * two_to_the(-exponent), _TINY))
        plain += load(extended, slot * KINDS) * _move(grammar, kinds[slot], EDGE)

    layers = unary_layers(grammar, end - begin, length)
    store(complete, max(layers, 0) * KINDS, flushed(plain * (layers >= 0), _TINY))
    for layer in range(layers - 1, -1, -1):
        phrases = plain
        for child in range(KINDS):
            unary = _move(grammar, EDGE, child) * _move(grammar, child, EDGE)
            phrases += unary * complete[(layer + 1) * KINDS + child]
        store(complete, layer * KINDS, flushed(phrases, _TINY))
    if end == length:
        return
    for slot in range(slots):
        opened = _move(grammar, EDGE, slot) * complete[slot] if slot < KINDS else zeros(states)
        store(states, slot * KINDS, load(extended, slot * KINDS) + opened)
    for slot in range(0, chart.slots[end], 2):
        one, other = chart.kinds[end, slot], chart.kinds[end, slot + 1]
        a = b = zeros(states)
        for last in range(1, slots):
            a += load(states, last * KINDS) * _move(grammar, kinds[U(last)], one)
            b += load(states, last * KINDS) * _move(grammar, kinds[U(last)], other)
        store(chart.wanting[cell], slot * KINDS, flushed(a, _TINY))
        store(chart.wanting[cell], (slot + 1) * KINDS, flushed(b, _TINY))


@inline
def _reach(chart: _Chart, cell: Any) -> None:
    """Most cells get no outside probability, so those numbers are cleared only when they are first needed."""
    if not chart.reached[cell]:
        chart.reached[cell] = True
        store(chart.outside_complete[cell], 0, zeros(chart.scratch))
        for slot in range(SLOTS):
            store(chart.outside_wanting[cell], slot * KINDS, zeros(chart.scratch))


@inline
def _outside_in_cell(grammar: Grammar, chart: _Chart, kept: Unpruned, begin: int, end: int, threshold: float) -> None:
    """Leave the outside numbers of a cell's `extended` in `scratch[0]`."""
    length = len(kept.tags)
    cell, kinds, slots = cell_of(begin, end, length), chart.kinds[end - 1], chart.slots[end - 1]
    states, below = chart.scratch[0], chart.scratch[1]
    complete, phrases, wanted = (chart.complete[cell], chart.outside_complete[cell], chart.outside_wanting[cell])
    for last in range(slots):
        store(states, last * KINDS, zeros(states))
    for slot in range(chart.slots[end]):
        outside = load(wanted, slot * KINDS)
        if above(outside, 0):
            for last in range(slots):
                _add(states, last * KINDS, outside * _move(grammar, kinds[U(last)], chart.kinds[end, slot]))
    for child in range(KINDS):
        outside = load(states, child * KINDS) * _move(grammar, EDGE, child)
        kept.opened[cell, child] = above(outside * complete[child], threshold)
        phrases[child] += total(outside)

    layers = unary_layers(grammar, end - begin, length)
    outside = plain = load(phrases, 0) * (layers >= 0)
    posterior = outside * load(complete, 0)
    for layer in range(1, layers + 1):
        for child in range(KINDS):
            below[child] = total(outside * _move(grammar, EDGE, child) * _move(grammar, child, EDGE))
        outside = load(below, 0)
        plain += outside
        posterior += outside * load(complete, layer * KINDS)
    kept.complete[cell] = above(posterior, threshold)
    _add(kept.kinds, 0, posterior)
    for last in range(slots):
        _add(states, last * KINDS, plain * _move(grammar, kinds[U(last)], EDGE))


@inline
def _outside(
    grammar: Grammar, tags: Candidates, chart: _Chart, kept: Unpruned, begin: int, end: int, threshold: float
) -> None:
    """Note what survives in a cell, and pass its outside numbers to its parts, but for those far too small."""
    length, scales = len(tags.size), kept.scale
    cell = cell_of(begin, end, length)
    _outside_in_cell(grammar, chart, kept, begin, end, threshold)
    for slot in range(chart.slots[end - 1]):
        outside = load(chart.scratch, slot * KINDS)
        posterior = outside * load(chart.extended[cell], slot * KINDS)
        kept.extended[cell, slot] = above(posterior, threshold)
        if total(posterior) <= threshold * 0.03:
            continue
        if slot >= KINDS:
            kept.tags[end - 1, slot - KINDS] += total(posterior)
            if end - begin > 1:
                left = cell_of(begin, end - 1, length)
                _reach(chart, left)
                factor = tags.coarse[end - 1, slot - KINDS] * two_to_the(scales[left] - scales[cell])
                _add(chart.outside_wanting[left], slot * KINDS, outside * factor)
            continue
        for split in range(first_split(begin, end), end):
            left, right = cell_of(begin, split, length), cell_of(split, end, length)
            scaled = outside * two_to_the(scales[left] + scales[right] - scales[cell])
            to_child = total(scaled * load(chart.wanting[left], slot * KINDS))
            if to_child * chart.complete[right, slot] > threshold * 0.003:
                _reach(chart, left)
                _reach(chart, right)
                chart.outside_complete[right, slot] += to_child
                _add(chart.outside_wanting[left], slot * KINDS, scaled * chart.complete[right, slot])


@internal
def _inside_outside(grammar: Grammar, tags: Candidates, chart: _Chart, kept: Unpruned, threshold: float) -> None:
    """The inside pass by end and then from narrow to wide, and the outside pass over the cells that it reaches."""
    length = len(tags.size)
    for position in range(length):
        chart.slots[position] = KINDS + tags.size[position]
        for slot in range(SLOTS):
            chart.kinds[position, slot] = slot if slot < KINDS else grammar.kind[tags.symbol[position, slot - KINDS]]
    for end in range(1, length + 1):
        for begin in range(end - 1, -1, -1):
            if begin == 0 or end - begin <= WIDEST:
                _inside(grammar, tags, chart, kept.scale, begin, end)
    whole = cell_of(0, length, length)
    if chart.complete[whole, ROOT_KIND] > 0:
        _reach(chart, whole)
        chart.outside_complete[whole, ROOT_KIND] = 1 / chart.complete[whole, ROOT_KIND]
    for width in range(length, 0, -1):
        for begin in range(begins_of(width, length)):
            if chart.reached[cell_of(begin, begin + width, length)]:
                _outside(grammar, tags, chart, kept, begin, begin + width, threshold)


@kernel
def coarse_pass(grammar: Grammar, tags: Candidates, threshold: float) -> Unpruned:
    """The parts of a sentence's chart whose posterior probability is above `threshold`."""
    length = len(tags.size)
    cells = cells_in(length)
    chart = _Chart(
        np.empty((cells, _CELL), F),
        np.empty((cells, _CELL), F),
        np.empty((cells, _LAYERS * KINDS), F),
        np.empty((cells, _CELL), F),
        np.empty((cells, KINDS), F),
        np.zeros(cells, np.bool_),
        np.zeros((length + 1, SLOTS), np.int64),
        np.zeros(length + 1, np.int64),
        np.empty((2, _CELL), F),
    )
    kept = Unpruned(
        np.empty(cells, np.int32),
        np.zeros(cells, _MASK),
        np.zeros((cells, SLOTS), _MASK),
        np.zeros((cells, KINDS), _MASK),
        np.zeros((length, MOST_TAGS), F),
        np.zeros(KINDS, F),
    )
    _inside_outside(grammar, tags, chart, kept, threshold)
    return kept
