"""Mixing weights that depend on the context.

Kneser-Ney gives each level of each chain a mass. A network with one hidden layer rescales those masses, seeing
only how often each level's context occurred and a few of the context's fields, never the outcome. The mixture
is renormalised, so it sums to one whatever the network does:

    p(outcome) = sum(weight * share) / sum(weight * mass)
"""

from typing import Any, NamedTuple

import numpy as np

from treelet_lm.estimation.trie import MORE, ONES, TOTAL, TWOS
from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import inline, lean
from treelet_lm.support.lanes import LANES, capped, flushed, load, opaque, store, total, zeros

CUES_PER_LEVEL = 2

_BATCH = 128
_LEARNING_RATE = 0.01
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


@inline
def _forward(gate: Gate, parts: Components, event: Any, hidden: Array, weights: Array) -> tuple[Any, Any]:
    """Run the network for one event. Returns the mixture's numerator and denominator.

    It fills `hidden`, float32 (hidden,), with rectified linear units, and `weights`, float32 (components rounded up
    to whole lanes,), with about the exponential of the outputs.
    """
    width, outputs = gate.first.shape[1], gate.second.shape[1]
    for at in range(0, width, LANES):
        even = odd = zeros(hidden)
        for cue in range(0, len(parts.cues), 2):
            even += load(gate.first, cue * width + at) * parts.cues[U(cue), event]
            odd += load(gate.first, (cue + 1) * width + at) * parts.cues[U(cue + 1), event]
        for field in range(len(parts.values)):
            even += load(gate.first, parts.values[field, event] * width + at)
        store(hidden, at, flushed(even + odd, 0))
    for at in range(0, outputs, LANES):
        even, odd = load(gate.second, width * outputs + at), zeros(hidden)
        for unit in range(0, width, 2):
            even += load(gate.second, unit * outputs + at) * hidden[U(unit)]
            odd += load(gate.second, (unit + 1) * outputs + at) * hidden[U(unit + 1)]
        power = capped(flushed((even + odd) * 0.5**_SQUARINGS + 0.25, 0) + 0.75, 1.35)
        for _ in range(_SQUARINGS):
            power = power * power
        store(weights, at, power)
    share = mass = F(0)
    for component in range(len(parts.shares)):
        share += weights[component] * parts.shares[component, event]
        mass += weights[component] * parts.masses[component, event]
    return share, mass


@lean
def _mix(gate: Gate, parts: Components, hidden: Array, weights: Array, probabilities: Array) -> None:
    """Fill `probabilities`, float32 (events,). `hidden` and `weights` are working space for `_forward`."""
    for event in range(len(probabilities)):
        share, mass = _forward(gate, parts, U(event), hidden, weights)
        probabilities[event] = share / mass


def mixed(gate: Gate, parts: Components) -> tuple[Array, Array]:
    """Each event's probability, and the weights of the components for the last event."""
    weights, probabilities = np.empty(gate.second.shape[1], F), np.empty(parts.shares.shape[1], F)
    _mix(gate, parts, np.empty(gate.first.shape[1], F), weights, probabilities)
    return probabilities, weights[: len(parts.shares)]


def fit_gate(parts: Components, rows: int, hidden: int, epochs: int) -> Gate:
    """Maximise the likelihood of held-out events by Adam, from weights that change nothing."""
    rng = np.random.default_rng(0)
    outputs = -(-len(parts.shares) // LANES) * LANES
    parameters, gradient, mean, variance = np.zeros((4, rows * hidden + (hidden + 1) * outputs), F)
    gate, slope = (
        Gate(flat[: rows * hidden].reshape(rows, hidden), flat[rows * hidden :].reshape(hidden + 1, outputs))
        for flat in (parameters, gradient)
    )
    gate.first[: len(parts.cues)] = rng.normal(0, 1 / np.sqrt(len(parts.cues) + 1), (len(parts.cues), hidden))
    gate.first[len(parts.cues) :] = 0.1
    # Events are taken in runs of one cache line, since shuffling them singly costs more than the arithmetic.
    runs = np.concatenate([rng.permutation(parts.shares.shape[1] // LANES) for _ in range(epochs)]) * LANES
    scratch = np.zeros((4, max(hidden, outputs)), F)
    _descend(gate, slope, parts, runs, scratch, parameters, gradient, mean, variance)
    gate.first.flags.writeable = gate.second.flags.writeable = False
    return gate


@inline
def _add_row(matrix: Array, row: int, vector: Array, scale: Any) -> None:
    """`matrix[row] += scale * vector`, for a width of whole lanes."""
    for at in range(0, matrix.shape[1], LANES):
        place = row * matrix.shape[1] + at
        store(matrix, place, load(matrix, place) + load(vector, at) * scale)


@inline
def _backward(gate: Gate, slope: Gate, parts: Components, event: Any, scratch: Array) -> None:
    """Add the gradient of an event's negative log probability to `slope`.

    `scratch` is float32 (4, the wider layer): the two layers' values, and the gradients at them.
    """
    hidden, weights, at_hidden, at_output = scratch[0], scratch[1], scratch[2], scratch[3]
    share, mass = _forward(gate, parts, event, hidden, weights)
    per_share, per_mass = F(1) / max(share, F(1e-30)), F(1) / mass
    for component in range(len(parts.shares)):
        at_output[component] = weights[component] * (
            parts.masses[component, event] * per_mass - parts.shares[component, event] * per_share
        )
    width, outputs = gate.first.shape[1], gate.second.shape[1]
    _add_row(slope.second, width, at_output, F(1))
    for unit in range(width):
        products = zeros(hidden)
        for at in range(0, outputs, LANES):
            products += load(gate.second, unit * outputs + at) * load(at_output, at)
        at_hidden[unit] = total(products) * F(hidden[unit] > 0)
        _add_row(slope.second, unit, at_output, hidden[unit])
    for cue in range(len(parts.cues)):
        _add_row(slope.first, cue, at_hidden, parts.cues[cue, event])
    for field in range(len(parts.values)):
        _add_row(slope.first, parts.values[field, event], at_hidden, F(1))


@lean
def _descend(
    gate: Gate,
    slope: Gate,
    parts: Components,
    runs: Array,
    scratch: Array,
    parameters: Array,
    gradient: Array,
    mean: Array,
    variance: Array,
) -> None:
    """Adam (Kingma and Ba 2015), with a learning rate that rises and then falls linearly to zero.

    `runs` holds the first event of each run of LANES events, in the order to take them. `gate` is a view of the flat
    `parameters`, and `slope` of `gradient`. `mean` and `variance` are its running moments, of the same shape.
    """
    for done, first in enumerate(runs):
        for event in range(first, first + LANES):
            _backward(gate, slope, parts, U(event), scratch)
        if (done + 1) % (_BATCH // LANES) == 0:
            rate = F(_LEARNING_RATE * min(1 - done / len(runs), done / 400))
            for index in range(len(parameters)):
                # The small constants keep the averages from decaying into denormal numbers.
                mean[index] = F(0.9) * mean[index] + F(0.1) * gradient[index] + F(1e-20)
                variance[index] = F(0.99) * variance[index] + F(0.01) * gradient[index] ** 2 + F(1e-20)
                parameters[index] -= rate * mean[index] / (np.sqrt(variance[index]) + F(0.05))
                gradient[index] = 0
