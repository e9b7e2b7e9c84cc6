"""Inside and outside over hidden states. Training, the score of a tree, and parsing all run this one pair of passes.

With the names of `grammar.py`, for an item A and its arcs A -> B C:

    settled[A, x] = sum over arcs of  sum over y, z of cells[x, y, z] * inside[B, y] * inside[C, z]
                                      + loose[A, x] * plain * mean[B] * mean[C]
    mean[A]       = sum over x of prior[A, x] * settled[A, x]
    inside[A, x]  = (1 - redrawn[A, x]) * settled[A, x] + redrawn[A, x] * mean[A]

An item's numbers are divided by its mean, whose logarithm is kept instead, so that nothing underflows. Outside
numbers are scaled so that outside times inside is a posterior probability.
"""

from typing import Any, NamedTuple

import numpy as np

from treelet_lm.latent.chart import Chart, popped
from treelet_lm.latent.grammar import CELL, MOST_STATES, NO_CHILD, UNSEEN, Grammar, load, zeros
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, internal, kernel
from treelet_lm.support.jit.simd import above, only, store, total

_GROUP = (1 << CELL) - 1  # the bits of one cell's states
_NEGLIGIBLE = 1e-3  # times the threshold: an item less likely than that passes nothing down
F = np.float32
U = np.uint64


class Wanted(NamedTuple):
    """What the outside pass is to find. It skips whichever of the arrays is empty."""

    counts: Array  # float32, as `cells`. What is added here gives expected counts once multiplied by `cells`
    losses: Array  # float64 (symbols, MOST_STATES / 2): the log likelihood lost by merging states 2i and 2i + 1
    share: Array  # float32 per arc: its posterior probability
    likely: Array  # int64 per item: the states whose posterior probability is above `threshold`, and never none
    threshold: float


NOTHING = Wanted(np.empty((0, CELL), F), np.empty((0, MOST_STATES // 2)), np.empty(0, F), np.empty(0, np.int64), 0.0)


class _Sums(NamedTuple):
    """A row for each item of one sentence. Row 0 stands for a child that a rule lacks."""

    states: Array  # int64: how many its symbol has
    allowed: Array  # int64
    log_mean: Array  # float64
    settled: Array  # float32 (rows, width), as are the next two. Only groups with an allowed state are set
    inside: Array
    outside: Array
    outside_mean: Array  # float32


@inline
def _add(array: Array, at: Any, lanes: Any) -> None:
    store(array, at, load(array, at) + lanes)


@inline
def _rows(chart: Chart, goal: int, arc: int) -> tuple[Any, Any]:
    return U(max(chart.graph.left[U(arc)] - goal + 1, 0)), U(max(chart.graph.right[U(arc)] - goal + 1, 0))


@inline
def _factor(gap: float) -> Any:
    return F(1) if gap == 0 else F(np.exp(gap))


@inline
def _over_children(grammar: Grammar, sums: _Sums, slot: int, left: Any, right: Any) -> Any:
    """For the group of a parent's states whose slots begin at `slot`: the sum over y and z."""
    found, lefts = zeros(sums.inside), sums.allowed[left]
    while lefts:
        y, lefts = popped(lefts)
        part, rights, slots = zeros(sums.inside), sums.allowed[right], slot + y * sums.states[right]
        while rights:
            z, rights = popped(rights)
            part += load(grammar.cells, grammar.layout.cell[U(slots + z)] * CELL) * sums.inside[right, U(z)]
        found += part * sums.inside[left, U(y)]
    return found


@internal
def _inside(grammar: Grammar, chart: Chart, sums: _Sums, goal: int, end: int) -> None:
    """Fill `sums` bottom-up, by the module's recurrence, for the items from `goal` to `end`: those of one sentence."""
    width, first_arc = sums.inside.shape[1], chart.graph.first_arc
    for item in range(end - 1, goal - 1, -1):
        row, symbol, allowed = U(item - goal + 1), chart.symbol[U(item)], chart.allowed[U(item)]
        states, first, last = grammar.layout.states[U(symbol)], first_arc[U(item)], first_arc[U(item + 1)]
        at, of_symbol = (item - goal + 1) * width, symbol * MOST_STATES
        sums.states[row], sums.allowed[row], sums.outside_mean[row] = states, allowed, 0
        for group in range(0, states, CELL):
            store(sums.settled, at + group, zeros(sums.inside) + F(first == last))
            store(sums.outside, at + group, zeros(sums.inside))
        scale, backed = 0.0 if first == last else -np.inf, F(0)
        for arc in range(first, last):
            left, right = _rows(chart, goal, arc)
            scale = max(scale, sums.log_mean[left] + sums.log_mean[right])
        for arc in range(first, last):
            left, right = _rows(chart, goal, arc)
            factor, rule = _factor(sums.log_mean[left] + sums.log_mean[right] - scale), chart.rule[U(arc)]
            backed += factor * chart.plain[U(arc)]
            for group in range(0, states if rule != UNSEEN else 0, CELL):
                if allowed >> group & _GROUP:
                    slot = grammar.layout.first_slot[U(rule)] + group // CELL * sums.states[left] * sums.states[right]
                    _add(sums.settled, at + group, _over_children(grammar, sums, slot, left, right) * factor)
        weighted = zeros(sums.inside)
        for group in range(0, states, CELL):
            settled = load(sums.settled, at + group) + load(grammar.loose, of_symbol + group) * backed
            store(sums.settled, at + group, only(settled, allowed >> group))
            weighted += load(sums.settled, at + group) * load(grammar.prior, of_symbol + group)
        mean = total(weighted)
        sums.log_mean[row] = scale + np.log(np.float64(mean))
        for group in range(0, states, CELL):
            settled, redrawn = load(sums.settled, at + group) * (F(1) / mean), load(grammar.redrawn, of_symbol + group)
            store(sums.settled, at + group, settled)
            store(sums.inside, at + group, only(settled * (redrawn * F(-1) + F(1)) + redrawn, allowed >> group))


@inline
def _to_children(grammar: Grammar, sums: _Sums, counts: Array, slot: int, left: Any, right: Any, outside: Any) -> Any:
    """Pass a group's `outside` down through its cells, and return the posterior probability that went that way."""
    share, lefts = F(0), sums.allowed[left]
    while lefts:
        y, lefts = popped(lefts)
        to_left, rights, slots = F(0), sums.allowed[right], slot + y * sums.states[right]
        on_left = sums.inside[left, U(y)]
        while rights:
            z, rights = popped(rights)
            at = grammar.layout.cell[U(slots + z)] * CELL
            if at:
                weight, on_right = total(load(grammar.cells, at) * outside), sums.inside[right, U(z)]
                to_left += weight * on_right
                sums.outside[right, U(z)] += weight * on_left
                if len(counts):
                    _add(counts, at, outside * (on_left * on_right))
        sums.outside[left, U(y)] += to_left
        share += to_left * on_left
    return share


@inline
def _add_losses(grammar: Grammar, sums: _Sums, losses: Array, row: Any, symbol: int) -> None:
    """What the tree's probability would be if this node alone had a pair of states merged (Petrov et al., 2.3)."""
    inside, outside, prior = sums.inside[row], sums.outside[row], grammar.prior[symbol]
    for one in range(0, sums.states[row] - 1, 2):
        other = one + 1
        if sums.allowed[row] >> one & 3:
            merged = (prior[one] * inside[one] + prior[other] * inside[other]) / (prior[one] + prior[other])
            change = outside[one] * (merged - inside[one]) + outside[other] * (merged - inside[other])
            losses[symbol, one // 2] -= np.log1p(max(np.float64(change), 1e-7 - 1))


@internal
def _outside(grammar: Grammar, chart: Chart, sums: _Sums, wanted: Wanted, goal: int, end: int) -> None:
    """Top-down, after `_inside`: undo each item's redrawing, then pass its outside numbers through its arcs."""
    width = sums.inside.shape[1]
    sums.outside_mean[1] = 1
    for item in range(goal, end):
        row, symbol = U(item - goal + 1), chart.symbol[U(item)]
        states, allowed = sums.states[row], sums.allowed[row]
        at, of_symbol = (item - goal + 1) * width, symbol * MOST_STATES
        if len(wanted.losses):
            _add_losses(grammar, sums, wanted.losses, row, symbol)
        forgetting, arriving = zeros(sums.inside), zeros(sums.inside)
        for group in range(0, states, CELL):
            forgetting += load(sums.outside, at + group) * load(grammar.redrawn, of_symbol + group)
            arriving += load(sums.outside, at + group) * load(sums.inside, at + group)
        drawn, posterior = sums.outside_mean[row] + total(forgetting), sums.outside_mean[row] + total(arriving)
        least, likely, loose = min(wanted.threshold, posterior / (2 * MOST_STATES)), 0, zeros(sums.inside)
        for group in range(0, states, CELL):
            given = load(sums.outside, at + group)
            kept = given * (load(grammar.redrawn, of_symbol + group) * F(-1) + F(1))
            outside = only(kept + load(grammar.prior, of_symbol + group) * drawn, allowed >> group)
            store(sums.outside, at + group, outside)  # from here on it is that of `settled`
            likely |= above(given * load(sums.inside, at + group), least) << group
            likely |= above(outside * load(sums.settled, at + group), least) << group
            loose += outside * load(grammar.loose, of_symbol + group)
        if len(wanted.likely):
            wanted.likely[item] = likely if likely else allowed
        if posterior <= wanted.threshold * _NEGLIGIBLE:
            continue
        for arc in range(chart.graph.first_arc[U(item)], chart.graph.first_arc[U(item + 1)]):
            left, right = _rows(chart, goal, arc)
            factor = _factor(sums.log_mean[left] + sums.log_mean[right] - sums.log_mean[row])
            share, rule = total(loose) * (factor * chart.plain[U(arc)]), chart.rule[U(arc)]
            sums.outside_mean[left] += share
            sums.outside_mean[right] += share
            for group in range(0, states if rule != UNSEEN else 0, CELL):
                if allowed >> group & _GROUP:
                    slot = grammar.layout.first_slot[U(rule)] + group // CELL * sums.states[left] * sums.states[right]
                    outside = load(sums.outside, at + group) * factor
                    share += _to_children(grammar, sums, wanted.counts, slot, left, right, outside)
            if len(wanted.share):
                wanted.share[U(arc)] = share


@kernel
def summed(grammar: Grammar, chart: Chart, wanted: Wanted) -> Array:
    """float64 per sentence: the natural log of the sum over its trees and their allowed states. Fills in `wanted`."""
    logs, rows, width = np.empty(len(chart.goals) - 1), 1, CELL
    for sentence in range(len(logs)):
        rows = max(rows, chart.goals[sentence + 1] - chart.goals[sentence] + 1)
    for states in grammar.layout.states:
        width = max(width, -(-states // CELL) * CELL)
    sums = _Sums(
        np.empty(rows, np.int64),
        np.empty(rows, np.int64),
        np.empty(rows),
        np.empty((rows, width), F),
        np.empty((rows, width), F),
        np.empty((rows, width), F),
        np.empty(rows, F),
    )
    sums.states[0], sums.allowed[0], sums.log_mean[0], sums.inside[0, 0] = grammar.layout.states[NO_CHILD], 1, 0, 1
    sums.outside[0, 0] = sums.outside_mean[0] = 0  # these are added to, and never read
    for sentence in range(len(logs)):
        goal, end = chart.goals[sentence], chart.goals[sentence + 1]
        _inside(grammar, chart, sums, goal, end)
        logs[sentence] = sums.log_mean[1]
        if len(wanted.counts) or len(wanted.losses) or len(wanted.share) or len(wanted.likely):
            _outside(grammar, chart, sums, wanted, goal, end)
    return logs
