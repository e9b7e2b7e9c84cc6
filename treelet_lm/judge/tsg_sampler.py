"""Where to cut trees into the fragments of a tree substitution grammar, by Gibbs sampling (Post 2011).

The fragments of each category come from a Dirichlet process. Its base distribution is the product of a fragment's
rules' probabilities, times a geometric distribution over their number.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.support.arrays import Array, mix
from treelet_lm.support.jit.compiled import kernel

CONCENTRATION = 100.0
STOP = 0.8  # the chance that a fragment has no further rule


class RuleTrees(NamedTuple):
    """Trees end to end in preorder. Each array is per node."""

    category: Array  # int64
    rule: Array  # int64, from 1: by which it has its children or its word
    log: Array  # float64: the natural log probability of that rule, given the category
    parent: Array  # int64; a root is its own
    end: Array  # int64: the first node after its subtree


@kernel
def sample_cuts(trees: RuleTrees, is_cut: Array, sweeps: int, rng: np.random.Generator) -> None:
    """Draw `is_cut` again for each node in turn. It says whether a fragment starts there, as one does at each root."""
    counts, totals = {np.uint64(0): 0}, np.zeros(trees.category.max() + 1)
    for node in range(len(is_cut)):
        _add(counts, totals, _fragment(trees, is_cut, node), 1 if is_cut[node] else 0)
    for _ in range(sweeps):
        for node in range(len(is_cut)):
            top, was_cut = trees.parent[node], is_cut[node]
            if top == node:
                continue
            while not is_cut[top]:
                top = trees.parent[top]
            is_cut[node] = False
            whole = _fragment(trees, is_cut, top)
            is_cut[node] = True
            upper, lower = _fragment(trees, is_cut, top), _fragment(trees, is_cut, node)
            _add(counts, totals, lower if was_cut else whole, -1)
            _add(counts, totals, upper, -1 if was_cut else 0)
            joined, parted = _chance(counts, totals, whole), _chance(counts, totals, upper)
            _add(counts, totals, upper, 1)
            parted *= _chance(counts, totals, lower)
            is_cut[node] = rng.random() * (joined + parted) < parted
            _add(counts, totals, upper, 0 if is_cut[node] else -1)
            _add(counts, totals, lower if is_cut[node] else whole, 1)


@kernel
def _fragment(trees: RuleTrees, is_cut: Array, top: int) -> tuple[Any, int, float]:
    """Of the one that starts here: its hash, its category, and its probability under the base distribution."""
    hashed, log, node = np.uint64(0), math.log(STOP / (1 - STOP)), top
    while node < trees.end[top]:
        if node != top and is_cut[node]:
            hashed, node = mix(hashed, 0), trees.end[node]
        else:
            hashed, log, node = mix(hashed, trees.rule[node]), log + trees.log[node] + math.log(1 - STOP), node + 1
    return hashed, trees.category[top], math.exp(log)


@kernel
def _add(counts: Any, totals: Array, fragment: tuple[Any, int, float], change: int) -> None:
    if change:
        hashed, category, _ = fragment
        totals[category] += change
        counts[hashed] = counts.get(hashed, 0) + change
        if not counts[hashed]:
            counts.pop(hashed)


@kernel
def _chance(counts: Any, totals: Array, fragment: tuple[Any, int, float]) -> float:
    hashed, category, base = fragment
    return (counts.get(hashed, 0) + CONCENTRATION * base) / (totals[category] + CONCENTRATION)
