"""Fits a gate to held-out events, by gradient descent."""

from typing import NamedTuple

import numpy as np

from treelet_lm.estimation.gate import Bundle, Components, Gate, add_product, forward, new_bundle
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, lean
from treelet_lm.support.jit.simd import LANES, load, prefetch, store, zeros

_BATCH = 128
_LEARNING_RATE = 0.01
_WARMING = 400  # bundles, over which the learning rate rises
F = np.float32


class _Adam(NamedTuple):
    """Flat float32 arrays of one length."""

    parameters: Array
    gradient: Array
    mean: Array  # of the gradient, running
    variance: Array


class _Slopes(NamedTuple):
    """The gradient of a bundle's negative log probability, as float32."""

    gate: Gate  # summed over a batch
    mixture: Array  # each of these is as in `Bundle`
    outputs: Array  # as `weights`
    hidden: Array
    sums: Array
    outputs_by_event: Array  # transposed

    @staticmethod
    def of(gate: Gate, bundle: Bundle) -> "_Slopes":
        layers = bundle.mixture, bundle.weights, bundle.hidden, bundle.sums, bundle.weights.T
        return _Slopes(gate, *(np.zeros(layer.shape, F) for layer in layers))


class GateFitter:
    """Maximises the likelihood of held-out events by Adam, from weights that change nothing.

    The events come in a known number of portions, so that they need not all be in memory.
    """

    def __init__(self, like: Components, rows: int, hidden: int, epochs: int, portions: int = 1) -> None:
        """The events will have as many components and cues as `like`."""
        self._rng, self._epochs, self._portions, self._learned = np.random.default_rng(0), epochs, portions, 0
        outputs, cues = -(-len(like.shares) // LANES) * LANES, len(like.cues)
        self._adam = _Adam(*np.zeros((4, rows * hidden + (hidden + 1) * outputs), F))
        self.gate, self._slope = (
            Gate(flat[: rows * hidden].reshape(rows, hidden), flat[rows * hidden :].reshape(hidden + 1, outputs))
            for flat in (self._adam.parameters, self._adam.gradient)
        )
        self.gate.first[:cues] = self._rng.normal(0, 1 / np.sqrt(cues + 1), (cues, hidden))
        self.gate.first[cues:] = 0.1
        self.gate.first.flags.writeable = self.gate.second.flags.writeable = False

    def learn(self, parts: Components) -> None:
        """Take all the passes over the next portion. The learning rate rises, and falls to zero with the last."""
        # Whole bundles are shuffled, since shuffling single events costs more than the arithmetic.
        bundles = np.concatenate([self._rng.permutation(parts.shares.shape[1] // LANES) for _ in range(self._epochs)])
        done = self._learned * len(bundles) + np.arange(len(bundles))
        rates = _LEARNING_RATE * np.minimum(1 - done / (self._portions * len(bundles)), done / _WARMING)
        bundle, self._learned = new_bundle(self.gate, parts), self._learned + 1
        slopes = _Slopes.of(self._slope, bundle)
        _optimise(self.gate, parts, bundles * LANES, rates.astype(F), bundle, slopes, self._adam)


@inline
def _backward(gate: Gate, bundle: Bundle, slopes: _Slopes) -> None:
    """After `forward`: add the bundle's gradient to `slopes.gate`."""
    (shares, masses, cues, values), width = bundle.parts, gate.first.shape[1]
    for event in range(LANES):
        slopes.mixture[0, event] = F(-1) / max(bundle.mixture[0, event], F(1e-30))
        slopes.mixture[1, event] = F(1) / bundle.mixture[1, event]
    for at in range(0, len(shares) * LANES, LANES):
        slope = load(shares, at) * load(slopes.mixture, 0) + load(masses, at) * load(slopes.mixture, LANES)
        store(slopes.outputs, at, slope * load(bundle.weights, at))
    for component in range(len(shares)):
        for event in range(LANES):
            slopes.outputs_by_event[event, component] = slopes.outputs[component, event]
    add_product(slopes.gate.second, bundle.hidden, slopes.outputs_by_event)

    for at in range(0, width * LANES, LANES):
        store(slopes.hidden, at, zeros(shares))
    add_product(slopes.hidden, gate.second[:width], slopes.outputs)
    for unit in range(width):
        for event in range(LANES):
            slopes.sums[event, unit] = slopes.hidden[unit, event] * F(bundle.hidden[unit, event] > 0)
    add_product(slopes.gate.first, cues, slopes.sums)
    for field in range(len(values)):
        for event in range(LANES):
            for at in range(0, width, LANES):
                place = values[field, event] * width + at
                store(slopes.gate.first, place, load(slopes.gate.first, place) + load(slopes.sums, event * width + at))


@inline
def _fetch_columns(array: Array, first: int) -> None:
    for row in range(len(array)):
        prefetch(array, row * array.shape[1] + first)
        prefetch(array, row * array.shape[1] + first + LANES - 1)


@lean
def _optimise(
    gate: Gate, parts: Components, firsts: Array, rates: Array, bundle: Bundle, slopes: _Slopes, adam: _Adam
) -> None:
    """Adam (Kingma and Ba 2015).

    `firsts` holds the first event of each bundle, in the order to take them, and `rates` the learning rate there.
    `gate` is a view of `adam.parameters`, and `slopes.gate` of `adam.gradient`.
    """
    parameters, gradient, mean, variance = adam
    for done, first in enumerate(firsts):
        following = firsts[min(done + 1, len(firsts) - 1)]
        forward(gate, parts, first, bundle)
        _fetch_columns(parts.shares, following)
        _fetch_columns(parts.masses, following)
        _fetch_columns(parts.cues, following)
        _backward(gate, bundle, slopes)
        if (done + 1) % (_BATCH // LANES) == 0:
            rate = rates[done]
            for index in range(len(parameters)):
                # The small constants keep the averages from decaying into denormal numbers.
                mean[index] = F(0.9) * mean[index] + F(0.1) * gradient[index] + F(1e-20)
                variance[index] = F(0.99) * variance[index] + F(0.01) * gradient[index] ** 2 + F(1e-20)
                parameters[index] -= rate * mean[index] / (np.sqrt(variance[index]) + F(0.05))
                gradient[index] = 0
