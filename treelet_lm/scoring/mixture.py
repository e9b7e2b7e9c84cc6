"""A distribution over words or children: a mixture of Kneser-Ney chains and, in a neural model, a network."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from treelet_lm.estimation.gate import CUES_PER_LEVEL, Components, Gate, mixed, write_cues
from treelet_lm.estimation.kneser_ney import Table, split_by_level
from treelet_lm.events.config import NETWORK, WORDS, Chain
from treelet_lm.events.contexts import Contexts
from treelet_lm.events.steps import new_memo, numbered
from treelet_lm.support.arrays import Array, mix, starts_of
from treelet_lm.support.jit.compiled import kernel

if TYPE_CHECKING:
    from treelet_lm.neural.network import Network

_EVENTS_AT_ONCE = 4000
NO_READINGS = np.empty((0, 0), np.float32)


class WeightedChain(NamedTuple):
    table: Table
    columns: Array
    weight: float


class WeightedNetwork(NamedTuple):
    network: "Network"
    distribution: str
    columns: Array
    weight: float


class LookedUp(NamedTuple):
    mixture: "Mixture"
    events: Array
    logs: Array


@dataclass(frozen=True)
class Mixture:
    chains: list[WeightedChain]
    outcomes: int
    gate_columns: Array
    gate_rows: Array  # uint32: where each gate field's values start in the first layer, and where they end
    gate: Gate | None  # None: the chains' weights are used as they are
    network: WeightedNetwork | None = None

    @staticmethod
    def of(
        contexts: Contexts,
        distribution: str,
        weights: Mapping[str, float],
        tables: Mapping[str, Table],
        gate: Gate | None = None,
        network: "Network | None" = None,
    ) -> "Mixture":
        config, chains = contexts.config, contexts.config.chains[distribution]
        listed = [(tables[name], chains[name], weight) for name, weight in weights.items() if name in chains]
        mixture = Mixture.of_tables(contexts, distribution, listed, config.gates.get(distribution, ()), gate)
        if not (network and config.network and NETWORK in weights):
            return mixture
        columns = contexts.columns(distribution, config.network.chain(distribution))
        weighted = WeightedNetwork(network, distribution, columns, weights[NETWORK])
        return replace(mixture, network=weighted, gate_rows=mixture.gate_rows + CUES_PER_LEVEL)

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

    def of_counts(self) -> "Mixture":
        """Without the network, which costs far more than the chains, and so without the weights fitted beside it."""
        if not self.network:
            return self
        total = sum(chain.weight for chain in self.chains)
        chains = [chain._replace(weight=chain.weight / total) for chain in self.chains]
        return replace(self, chains=chains, gate=None, network=None)

    def proposals(self, events: Array, readings: Array) -> Array:
        """What the network says of each event, as `Network.propose` gives it; no rows without a network."""
        if not self.network:
            return np.empty((0, events.shape[1]), np.float32)
        return self.network.network.propose(self.network.distribution, events[self.network.columns], readings)

    def components(
        self, events: Array, proposals: Array, statistics: Sequence[Array] = (), with_cues: bool = True
    ) -> Components:
        """Each chain's uniform distribution and then its levels, chain after chain; and lastly the network.

        `statistics`, if given, stand in for what each chain's table would find.
        """
        events, count = np.ascontiguousarray(events), events.shape[1]
        rows = sum(len(chain.columns) + 1 for chain in self.chains) + bool(self.network)
        shares, masses = np.empty((2, rows, count), np.float32)
        cues = np.empty((self.gate_rows[0] if with_cues else 0, count), np.float32)
        row = cue = 0
        for index, (table, columns, weight) in enumerate(self.chains):
            found = statistics[index] if statistics else table.statistics(events, columns)
            split_by_level(found, table.discounts, weight, 1 / self.outcomes, shares[row:], masses[row:])
            if with_cues:
                write_cues(found, cues[cue:])
            row, cue = row + len(columns) + 1, cue + CUES_PER_LEVEL * (len(columns) - 1)
        if self.network:
            shares[-1], masses[-1] = self.network.weight * proposals[:2]
            if with_cues:  # how sure the network is
                cues[-2], cues[-1] = proposals[2], np.log(proposals[2]) * -0.25
        return Components(shares, masses, cues, events[self.gate_columns] + self.gate_rows[:-1, None])

    def log_probabilities(self, events: Array, readings: Array = NO_READINGS, known: LookedUp | None = None) -> Array:
        """`readings` are the network's, of the words that the events come from. What is `known` is not sought again."""
        if known and known.mixture is self:
            places = _places_among(
                known.events, np.ascontiguousarray(events), new_memo(len(known.logs) + events.shape[1])
            )
            logs, new = known.logs.take(places), np.flatnonzero(places < 0)
            logs[new] = self.log_probabilities(events.take(new, axis=1), readings)
            return logs
        return np.log(in_blocks(self._probabilities, events, self.proposals(events, readings)), dtype=np.float64)

    def _probabilities(self, events: Array, proposals: Array) -> Array:
        parts = self.components(events, proposals, with_cues=self.gate is not None)
        if self.gate:
            return mixed(self.gate, parts)[0]
        return parts.shares.sum(axis=0) / (parts.masses.sum(axis=0) if self.network else 1)


@kernel
def _places_among(known: Array, events: Array, memo: Array) -> Array:
    """For each of `events`, the place of an equal one among the `known`, or -1. Both are uint32 (fields, events)."""
    places = np.empty(events.shape[1], np.int64)
    for place, hashed in enumerate(_hashes(known)):
        numbered(memo, hashed, place)
    for place, hashed in enumerate(_hashes(events)):
        places[place] = numbered(memo, hashed, -1)
    return places


@kernel
def _hashes(events: Array) -> Array:
    """uint64 per event: a hash of its fields."""
    hashes = np.zeros(events.shape[1], np.uint64)
    for column in range(len(events)):
        for event in range(len(hashes)):
            hashes[event] = mix(hashes[event], events[column, event])
    return hashes


def in_blocks(look_up: Callable[..., Any], *arrays: Array) -> Array:
    """Apply `look_up` to a few columns of events at a time, so that what it finds stays in the processor's cache."""
    blocks = (slice(at, at + _EVENTS_AT_ONCE) for at in range(0, max(arrays[0].shape[1], 1), _EVENTS_AT_ONCE))
    found = [look_up(*(np.ascontiguousarray(array[:, block]) for array in arrays)) for block in blocks]
    return np.concatenate(found, axis=-1)
