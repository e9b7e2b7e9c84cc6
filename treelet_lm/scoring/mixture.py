"""A distribution over words or children: a mixture of Kneser-Ney chains."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.estimation.gate import CUES_PER_LEVEL, Components, Gate, mixed, write_cues
from treelet_lm.estimation.held_out import OwnCounts, leave_out
from treelet_lm.estimation.kneser_ney import Table, split_by_level
from treelet_lm.events.config import WORDS, Chain
from treelet_lm.events.contexts import Contexts
from treelet_lm.support.arrays import Array, starts_of

_EVENTS_AT_ONCE = 4000


class WeightedChain(NamedTuple):
    table: Table
    columns: Array
    weight: float


@dataclass(frozen=True)
class Mixture:
    chains: list[WeightedChain]
    outcomes: int
    gate_columns: Array
    gate_rows: Array  # uint32: where each gate field's values start in the first layer, and where they end
    gate: Gate | None  # None: the chains' weights are used as they are

    @staticmethod
    def of(
        contexts: Contexts,
        distribution: str,
        weights: Mapping[str, float],
        tables: Mapping[str, Table],
        gate: Gate | None = None,
    ) -> "Mixture":
        config = contexts.config
        listed = [(tables[name], config.chains[distribution][name], weight) for name, weight in weights.items()]
        return Mixture.of_tables(contexts, distribution, listed, config.gates.get(distribution, ()), gate)

    @staticmethod
    def of_tables(
        contexts: Contexts,
        distribution: str,
        listed: list[tuple[Table, Chain, float]],
        fields: Chain,
        gate: Gate | None = None,
    ) -> "Mixture":
        """From each chain's table, fields and weight, and the fields that the gate reads."""
        chains = [
            WeightedChain(table, contexts.columns(distribution, chain), weight) for table, chain, weight in listed
        ]
        cues = sum(CUES_PER_LEVEL * (len(chain.columns) - 1) for chain in chains)
        return Mixture(
            chains,
            (contexts.vocabulary if distribution == WORDS else contexts.alphabet).outcomes,
            contexts.columns(distribution, fields)[:-1],
            (cues + starts_of([contexts.size(field) for field in fields])).astype(np.uint32),
            gate,
        )

    def components(self, events: Array, own: OwnCounts | None = None, with_cues: bool = True) -> Components:
        """Each chain's uniform distribution and then its levels, chain after chain."""
        events, count = np.ascontiguousarray(events), events.shape[1]
        shares, masses = np.empty((2, sum(len(chain.columns) + 1 for chain in self.chains), count), np.float32)
        cues = np.empty((self.gate_rows[0] if with_cues else 0, count), np.float32)
        row = cue = 0
        for table, columns, weight in self.chains:
            found = table.statistics(events, columns)
            if own:
                leave_out(found, events, columns, own)
            split_by_level(found, table.discounts, weight, 1 / self.outcomes, shares[row:], masses[row:])
            if with_cues:
                write_cues(found, cues[cue:])
            row, cue = row + len(columns) + 1, cue + CUES_PER_LEVEL * (len(columns) - 1)
        return Components(shares, masses, cues, events[self.gate_columns] + self.gate_rows[:-1, None])

    def log_probabilities(self, events: Array) -> Array:
        return np.log(in_blocks(self._probabilities, events), dtype=np.float64)

    def _probabilities(self, events: Array) -> Array:
        parts = self.components(events, with_cues=self.gate is not None)
        return mixed(self.gate, parts)[0] if self.gate else parts.shares.sum(axis=0)


def in_blocks(look_up: Callable[..., Any], events: Array, *arguments: Any) -> Array:
    """Apply `look_up` to a few events at a time, so that what it finds stays in the processor's cache."""
    blocks = range(0, max(events.shape[1], 1), _EVENTS_AT_ONCE)
    found = [look_up(np.ascontiguousarray(events[:, at : at + _EVENTS_AT_ONCE]), *arguments) for at in blocks]
    return np.concatenate(found, axis=-1)
