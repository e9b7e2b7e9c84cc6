"""Draws outcomes from a mixture of chains, with exactly the probabilities that scoring gives them."""

import functools

import numpy as np

from treelet_lm.estimation.gate import Components, mixed
from treelet_lm.estimation.kneser_ney import discounted
from treelet_lm.estimation.trie import entries
from treelet_lm.scoring.mixture import Mixture
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import kernel

BACKED_OFF = -1

_CONTEXTS_REMEMBERED = 1 << 14
_UNIFORM = -1  # the level below the unigram


class OutcomeSampler:
    """Picks a level of a chain by its weighted mass, then an outcome by its discounted count there.

    The mixture's outcomes are the ids from `first` on. Under a `first` of BACKED_OFF, the unigram and the
    uniform distribution stand for some other distribution, and that value is drawn in their place.
    """

    def __init__(self, mixture: Mixture, first: int) -> None:
        self._mixture, self._first = mixture, first
        self._levels = [
            (index, level)
            for index, chain in enumerate(mixture.chains)
            for level in range(_UNIFORM, len(chain.columns))
        ]
        self._seen = functools.lru_cache(_CONTEXTS_REMEMBERED)(self._seen_in)

    def draw(self, events: Array, readings: Array, rng: np.random.Generator) -> list[int]:
        """An outcome for the context of each event."""
        running = np.cumsum(self._masses(events, readings), axis=0, dtype=np.float64)
        for_level, for_outcome = rng.random((2, events.shape[1]))
        components = (running <= for_level * running[-1]).sum(axis=0).tolist()
        contexts = [events[chain.columns].T.tolist() for chain in self._mixture.chains]
        drawn = []
        for event, (component, luck) in enumerate(zip(components, for_outcome.tolist(), strict=True)):
            if component == len(self._levels) and (weighted := self._mixture.network):
                network, distribution, columns, _ = weighted
                drawn.append(network.draw(distribution, events[columns, event], readings, luck))
                continue
            chain, level = self._levels[component]
            if self._first == BACKED_OFF and level < 1:
                drawn.append(BACKED_OFF)
            elif level == _UNIFORM:
                drawn.append(self._first + int(luck * self._mixture.outcomes))
            else:
                outcomes, counts = self._seen(chain, *contexts[chain][event][:level])
                drawn.append(int(outcomes[counts.searchsorted(luck * counts[-1])]))
        return drawn

    def _masses(self, events: Array, readings: Array) -> Array:
        gate = self._mixture.gate
        parts = self._mixture.components(events, self._mixture.proposals(events, readings), with_cues=gate is not None)
        if gate is not None:
            by_event = zip(*(part.T.copy()[:, :, None] for part in parts), strict=True)
            return parts.masses * np.array([mixed(gate, Components(*one))[1] for one in by_event]).T
        return parts.masses

    def _seen_in(self, chain: int, *context: int) -> tuple[Array, Array]:
        """The outcomes seen in a context, and the running total of their discounted counts."""
        table = self._mixture.chains[chain].table
        outcomes, counts = entries(table.trie, table.root, np.array(context, np.uint32))
        return outcomes, _running_total(counts, table.discounts[len(context)])


@kernel
def _running_total(counts: Array, discounts: Array) -> Array:
    running, total = np.empty(len(counts)), 0.0
    for index, count in enumerate(counts):
        total += discounted(count, discounts[0], discounts[1], discounts[2])
        running[index] = total
    return running
