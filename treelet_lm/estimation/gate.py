"""Mixing weights that depend on the context.

Kneser-Ney gives each level of each chain a mass. A network with one hidden layer rescales those masses, seeing
only how often each level's context occurred and a few of the context's fields, never the outcome. The mixture
is renormalised, so it sums to one whatever the network does:

    p(outcome) = sum(weight * share) / sum(weight * mass)

The network runs on LANES events at a time, which is called a bundle.
"""

from typing import Any, NamedTuple

import numpy as np

from treelet_lm.estimation.trie import MORE, ONES, TOTAL, TWOS
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, internal, kernel, lean
from treelet_lm.support.jit.simd import LANES, capped, flushed, load, opaque, store, zeros

CUES_PER_LEVEL = 2

_SQUARINGS = 6  # (1 + x / 64) ** 64 stands in for exp(x): any positive function would do
F = np.float32
U = np.uint64


class Components(NamedTuple):
    """A column for each event."""

    shares: Array  # float32 (components, events): what each gives the event's outcome
    masses: Array  # float32 (components, events): what each gives all outcomes
    cues: Array  # float32 (cues, events)
    values: Array  # uint32 (gate fields, events): rows of the gate's first layer


class Gate(NamedTuple):
    first: Array  # float32 (cues + field values, hidden)
    second: Array  # float32 (hidden + 1, components rounded up to whole lanes); the last row is the bias


class Bundle(NamedTuple):
    """The network's inputs and layers for LANES events. All that are not `parts` are float32."""

    parts: Components
    sums: Array  # (LANES, hidden): of the first layer, by event
    hidden: Array  # (hidden + 1, LANES): rectified; the last row is ones, for the bias
    weights: Array  # (components rounded up to whole lanes, LANES): about the exponential of the outputs
    mixture: Array  # (2, LANES): its numerator and denominator


@inline
def _log2(number: Any) -> Any:
    """Exact at powers of two and straight between them."""
    return F(np.int32(F(number).view(np.int32) - np.int32(127 << 23))) * F(2.0**-23)


@lean
def write_cues(found: Array, cues: Array) -> None:
    """Say how much evidence each level above the unigram has: the log of its total, and its distinct outcomes over
    that.

    `found` is as `walk` gives it, and `cues` is float32 (CUES_PER_LEVEL * (levels - 1), events).
    """
    for step in range(1, len(found)):
        level = opaque(step)
        totals, ones, twos, more = (found[level, TOTAL], found[level, ONES], found[level, TWOS], found[level, MORE])
        amount, variety = cues[CUES_PER_LEVEL * (level - 1)], cues[CUES_PER_LEVEL * (level - 1) + 1]
        for event in range(len(totals)):
            amount[event] = _log2(totals[event] + F(1)) * F(0.125)
        for event in range(len(totals)):
            variety[event] = (ones[event] + twos[event] + more[event]) / max(totals[event], F(1))


@kernel
def new_bundle(gate: Gate, parts: Components) -> Bundle:
    shares, masses = np.empty((len(parts.shares), LANES), F), np.empty((len(parts.shares), LANES), F)
    cues, values = np.empty((len(parts.cues), LANES), F), np.empty((len(parts.values), LANES), np.uint32)
    hidden, weights = np.full((len(gate.second), LANES), 1, F), np.empty((gate.second.shape[1], LANES), F)
    sums = np.empty((LANES, gate.first.shape[1]), F)
    return Bundle(Components(shares, masses, cues, values), sums, hidden, weights, np.empty((2, LANES), F))


@inline
def _copy_columns(target: Array, source: Array, first: int) -> None:
    """LANES columns from `first` on. Where they run out, the last is repeated."""
    events = source.shape[1]
    for row in range(len(source)):
        if first + LANES <= events:
            store(target, row * LANES, load(source, row * events + first))
        else:
            for lane in range(LANES):
                target[row, lane] = source[row, min(first + lane, events - 1)]


@internal
def add_product(target: Array, left: Array, right: Array) -> None:
    """`target[: len(left)] += left @ right[: left.shape[1]]`, for rows of whole lanes. Four rows go at a time."""
    width, last = target.shape[1], len(left) - 1
    for row in range(0, len(left), 4):
        a, b, c, d = row, min(row + 1, last), min(row + 2, last), min(row + 3, last)
        for at in range(0, width, LANES):
            of_a, of_b = load(target, a * width + at), load(target, b * width + at)
            of_c, of_d = load(target, c * width + at), load(target, d * width + at)
            for inner in range(left.shape[1]):
                lanes = load(right, inner * width + at)
                of_a, of_b = of_a + lanes * left[U(a), inner], of_b + lanes * left[U(b), inner]
                of_c, of_d = of_c + lanes * left[U(c), inner], of_d + lanes * left[U(d), inner]
            store(target, a * width + at, of_a)
            store(target, b * width + at, of_b)
            store(target, c * width + at, of_c)
            store(target, d * width + at, of_d)


@internal
def forward(gate: Gate, parts: Components, first: int, bundle: Bundle) -> None:
    """Fill `bundle` for the events of `parts` from `first` on."""
    shares, masses, cues, values = bundle.parts
    _copy_columns(shares, parts.shares, first)
    _copy_columns(masses, parts.masses, first)
    _copy_columns(cues, parts.cues, first)
    _copy_columns(values, parts.values, first)
    width = gate.first.shape[1]
    for event in range(LANES):
        for at in range(0, width, LANES):
            sums = zeros(shares)
            for field in range(len(values)):
                sums += load(gate.first, values[field, event] * width + at)
            store(bundle.sums, event * width + at, sums)
    add_product(bundle.sums, cues.T, gate.first)
    for unit in range(width):
        for event in range(LANES):
            bundle.hidden[unit, event] = max(bundle.sums[event, unit], F(0))
    for at in range(0, len(shares) * LANES, LANES):
        store(bundle.weights, at, zeros(shares))
    add_product(bundle.weights, gate.second.T[: len(shares)], bundle.hidden)
    share = mass = zeros(shares)
    for at in range(0, len(shares) * LANES, LANES):
        power = capped(flushed(load(bundle.weights, at) * 0.5**_SQUARINGS + 0.25, 0) + 0.75, 1.35)
        for _ in range(_SQUARINGS):
            power = power * power
        store(bundle.weights, at, power)
        share, mass = share + power * load(shares, at), mass + power * load(masses, at)
    store(bundle.mixture, 0, share)
    store(bundle.mixture, LANES, mass)


@kernel
def mixed(gate: Gate, parts: Components) -> tuple[Array, Array]:
    """Each event's probability, and the weights of the components for the last event."""
    bundle, probabilities = new_bundle(gate, parts), np.empty(parts.shares.shape[1], F)
    for first in range(0, len(probabilities), LANES):
        forward(gate, parts, first, bundle)
        for lane in range(min(LANES, len(probabilities) - first)):
            probabilities[first + lane] = bundle.mixture[0, lane] / bundle.mixture[1, lane]
    return probabilities, bundle.weights[: len(parts.shares), LANES - 1]
