"""Interpolated Kneser-Ney with three discounts a level (Chen and Goodman 1998), over any context tuple.

    p(outcome | context) = (count - D(count)) / total + backoff * p(outcome | context less its last field)
    backoff = (D1 * ones + D2 * twos + D3 * more + pruned) / total

The trie holds counts, and the formula is applied on lookup. So nothing is rounded, and estimation needs one pass.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.estimation.rows import RowLayout, counted, pack
from treelet_lm.estimation.trie import COUNT, MORE, ONES, PRUNED, TOTAL, TWOS, Trie, walk
from treelet_lm.estimation.trie_builder import Root, build_section
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, lean
from treelet_lm.support.jit.simd import opaque

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
F = np.float32


def discounts_of(tallies: Array, whole: bool = False) -> tuple[Array, list[int]]:
    """float32 (levels, 3) from the counts of counts, and the levels that had to take the fallback.

    Where no count is four, the estimate of D3 takes the `whole` of a count of three. KenLM allows that.
    """
    discounts, fallbacks = np.full((len(tallies), 3), FALLBACK_DISCOUNTS, F), []
    for level, n in enumerate(tallies.tolist()):
        if min(n[1:4]) > 0:
            y = n[1] / (n[1] + 2 * n[2])
            estimates = [count - (count + 1) * y * n[count + 1] / n[count] for count in (1, 2, 3)]
            if all(estimate > 0 and (whole or estimate < count) for count, estimate in enumerate(estimates, 1)):
                discounts[level] = estimates
                continue
        fallbacks.append(level)
    return discounts, fallbacks


class Table(NamedTuple):
    """One estimated chain of contexts."""

    trie: Trie
    root: int
    tallies: Array  # see trie_builder.Section
    discounts: Array
    reading: Callable[[], AbstractContextManager[None]] = nullcontext  # encloses lookups: see `ModelFile.reading`

    @staticmethod
    def of(words: Array, root: int, tallies: Array) -> "Table":
        words.flags.writeable = False
        return Table(Trie(words), root, tallies, discounts_of(tallies)[0])

    @staticmethod
    def estimate(events: Array, columns: Array, sizes: list[int], prune: int = 0) -> "Table":
        """From events that fit in memory: uint32 (fields, events), with values below `sizes` in `columns`."""
        layout, root, pieces = RowLayout.for_sizes(sizes), Root(len(sizes), sizes[-1]), []
        rows = counted(pack(events, columns, layout), layout)
        root.add(build_section([rows], layout, sizes[-1], prune, lambda words: pieces.append(words.copy())))
        return Table.of(np.concatenate([*pieces, root.finish()]), root.position, root.tallies)

    def statistics(self, events: Array, columns: Array, shortest: int = 0) -> Array:
        with self.reading():
            return walk(self.trie, self.root, events, columns)[shortest:]

    def interpolated(self, events: Array, columns: Array, shortest: int = 0) -> tuple[Array, Array]:
        """Each event's probability from the levels of at least `shortest` fields, and the mass they leave."""
        shares, masses = np.empty((2, len(columns) + 1 - shortest, events.shape[1]), F)
        split_by_level(self.statistics(events, columns, shortest), self.discounts[shortest:], 1.0, 0.0, shares, masses)
        return shares.sum(axis=0), masses[0]

    def probabilities(self, events: Array, columns: Array, alphabet: int) -> Array:
        """For a chain that ends in the uniform distribution over `alphabet` outcomes."""
        seen, left = self.interpolated(events, columns)
        return seen + left / alphabet


@inline
def discounted(count: Any, once: Any, twice: Any, more: Any) -> Any:
    """A count less its discount, which is `once`, `twice` or `more` by its size."""
    return max(F(0), count - (once if count < F(1.5) else twice if count < F(2.5) else more))


@lean
def split_by_level(found: Array, discounts: Array, weight: float, uniform: float, shares: Array, masses: Array) -> None:
    """Split each event's probability among the levels, from the statistics that `walk` found.

    `discounts` is float32 (levels, 3), and `shares` and `masses` are float32 (levels + 1, events). Their row 0 is the
    uniform distribution and row i + 1 is level i. `shares` gets what a row gives the event's outcome, and `masses`
    what it gives all outcomes, so that each column of `masses` sums to the chain's `weight`.
    """
    left = masses[0]
    for event in range(len(left)):
        left[event] = weight
    for step in range(len(found)):
        level = opaque(len(found) - 1 - step)
        once, twice, more = discounts[level, 0], discounts[level, 1], discounts[level, 2]
        counts, totals, pruned = found[level, COUNT], found[level, TOTAL], found[level, PRUNED]
        ones, twos, larger = found[level, ONES], found[level, TWOS], found[level, MORE]
        share, mass = shares[level + 1], masses[level + 1]
        # Two loops, since one over so many arrays is not vectorised.
        for event in range(len(left)):
            mass[event] = once * ones[event] + twice * twos[event] + more * larger[event] + pruned[event]
        for event in range(len(left)):
            total, freed = totals[event], mass[event]
            scale = left[event] / max(total, F(1))
            share[event] = discounted(counts[event], once, twice, more) * scale
            mass[event] = (total - freed) * scale
            left[event] = freed * scale if total > 0 else left[event]
    for event in range(len(left)):
        shares[0, event] = left[event] * F(uniform)
