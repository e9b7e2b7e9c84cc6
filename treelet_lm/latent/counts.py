"""Expected counts of rules with states: how they are split, merged and turned into probabilities."""

from typing import NamedTuple

import numpy as np

from treelet_lm.latent.grammar import CELL, MOST_STATES, Grammar, Layout, frozen
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.jit.compiled import lean

_GROUPS = MOST_STATES // CELL
_LEAST_PROBABILITY = 1e-16  # smaller ones become zero, since their products would be denormal and slow
F = np.float32


class Counts(NamedTuple):
    rules: Array  # int32 (3, rules): the parent, the left child and the right one
    layout: Layout
    cells: Array  # float32 (cells, CELL)


class Change(NamedTuple):
    """How states become those of another grammar. State x becomes `copies` states, from `first[symbol, x]` on."""

    states: Array  # int32 per symbol: how many it has afterwards
    first: Array  # int32 (symbols, MOST_STATES)
    copies: Array  # int32 per symbol

    @staticmethod
    def to(first: Array, states: Array) -> "Change":
        """A change that copies no state, of a grammar with so many `states`."""
        first = np.where(np.arange(MOST_STATES) < states[:, None], first, 0).astype(np.int32)
        return Change(first.max(axis=1) + 1, first, np.ones(len(states), np.int32))

    def heirs(self) -> Array:
        """int64 (symbols, MOST_STATES): the set of states that each one becomes."""
        return (np.int64(1) << self.copies[:, None]) - 1 << self.first


class Smoothing(NamedTuple):
    """Each field has a number for phrases, and one for tags."""

    redrawn: tuple[float, float]
    novelty: tuple[float, float]  # what each kind of rule that a state has adds to `loose`, in counts


# EM fits the cells so as to undo smoothing, so it runs with less than the finished grammar has.
DURING_EM, AT_THE_END = Smoothing((0.01, 0.03), (0.3, 0.7)), Smoothing((0.01, 0.05), (1.5, 3.0))


def unsplit(rules: Array, counts: Array, symbols: int) -> Counts:
    """Of the plain rules, where every symbol has one state."""
    cells = np.zeros((len(counts) + 1, CELL), F)
    cells[1:, 0] = counts
    states, first_slot = frozen(np.ones(symbols, np.int32)), frozen(np.arange(len(cells)))
    return Counts(rules, Layout(states, first_slot, frozen(np.arange(1, len(cells), dtype=np.int32))), cells)


def changed(counts: Counts, change: Change, least: float = 0.0) -> Counts:
    """The counts above `least`, added up where states merge and shared equally where they split."""
    parent, left, right = change.states.astype(np.int64)[counts.rules]
    first_slot = starts_of(-(-parent // CELL) * left * right)
    cell = np.zeros(first_slot[-1], np.int32)
    _move(counts, change, least, first_slot, cell, np.empty((0, CELL), F))
    used = np.flatnonzero(cell)
    cell[used], cells = np.arange(1, len(used) + 1), np.zeros((len(used) + 1, CELL), F)
    _move(counts, change, least, first_slot, cell, cells)
    return Counts(counts.rules, Layout(*map(frozen, (change.states.copy(), first_slot, cell))), cells)


@lean
def _move(counts: Counts, change: Change, least: float, first_slot: Array, cell: Array, cells: Array) -> None:
    """Add each count to the cells of the new layout. While there are no cells, mark the slots that need one."""
    old = counts.layout
    for rule in range(len(first_slot) - 1):
        parent, left, right = counts.rules[0, rule], counts.rules[1, rule], counts.rules[2, rule]
        copies = change.copies[parent] * change.copies[left] * change.copies[right]
        for slot in range(old.first_slot[rule], old.first_slot[rule + 1]):
            if not old.cell[slot]:
                continue
            rest, z = divmod(slot - old.first_slot[rule], old.states[right])
            group, y = divmod(rest, old.states[left])
            for lane in range(CELL):
                count = counts.cells[old.cell[slot], lane]
                if count <= least:
                    continue
                x = change.first[parent, group * CELL + lane]
                lefts, rights = change.first[left, y], change.first[right, z]
                for new_x in range(x, x + change.copies[parent]):
                    for new_y in range(lefts, lefts + change.copies[left]):
                        slots = first_slot[rule] + (new_x // CELL * change.states[left] + new_y) * change.states[right]
                        for new_slot in range(slots + rights, slots + rights + change.copies[right]):
                            if len(cells):
                                cells[cell[new_slot], new_x % CELL] += count / copies
                            else:
                                cell[new_slot] = 1


def places_of(rules: Array, layout: Layout) -> tuple[Array, Array, Array]:
    """For each cell but the first: its rule; its group of the parent's states; the number of its children's states."""
    slots = np.flatnonzero(layout.cell)
    rule = np.searchsorted(layout.first_slot, slots, "right") - 1
    pairs = layout.states[rules[1]] * layout.states[rules[2]]
    return rule, *np.divmod(slots - layout.first_slot[rule], pairs[rule])


class Estimator:
    """Makes grammars from counts in one layout. The priors and the smoothing are those of the first counts, so that
    EM, which changes only the cells, cannot lower the likelihood.
    """

    def __init__(self, counts: Counts, is_tag: Array, smoothing: Smoothing = DURING_EM) -> None:
        rule, group, _ = places_of(counts.rules, counts.layout)
        self._layout, self._owner = counts.layout, counts.rules[0, rule] * _GROUPS + group
        of_rule, tokens = np.bincount(rule, counts.cells[1:].sum(axis=1)), self.totals(counts.cells[1:])
        # Witten-Bell, where each rule is one kind of event, which it shares among the states that use it.
        kinds = self.totals(counts.cells[1:] * (1 / np.maximum(of_rule[rule, None], 1e-9)))
        redrawn, novelty = (np.where(is_tag, for_tags, for_phrases)[:, None] for for_phrases, for_tags in smoothing)
        exists = np.arange(MOST_STATES) < counts.layout.states[:, None]
        prior, spare = (tokens + 0.1) * exists, novelty * (kinds + 0.1)
        arrays = prior / prior.sum(axis=1, keepdims=True), redrawn * exists, spare / (tokens + spare)
        self._prior, self._redrawn, self._loose = (frozen(array.astype(F)) for array in arrays)

    def totals(self, cells: Array) -> Array:
        """float64 (symbols, MOST_STATES): the count of each state, from all the cells but the first."""
        by_lane = [np.bincount(self._owner, lane, len(self._layout.states) * _GROUPS) for lane in cells.T]
        return np.stack(by_lane, axis=1).reshape(-1, MOST_STATES)

    def grammar(self, cells: Array) -> Grammar:
        factors = (1 - self._loose) / np.maximum(self.totals(cells[1:]), 1e-30)
        probabilities = np.zeros_like(cells)
        np.multiply(cells[1:], factors.reshape(-1, CELL).take(self._owner, axis=0), out=probabilities[1:])
        probabilities *= probabilities > _LEAST_PROBABILITY
        return Grammar(self._layout, frozen(probabilities), self._prior, self._redrawn, self._loose)
