"""What weights are fitted to: development trees, or a slice of the corpus with its own counts left out."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from treelet_lm.estimation.gate import Components
from treelet_lm.estimation.leave_out import OwnCounts, leave_out
from treelet_lm.estimation.rows import RowLayout, pack
from treelet_lm.estimation.trie import STATISTICS
from treelet_lm.events.config import WORDS
from treelet_lm.events.contexts import Contexts
from treelet_lm.scoring.mixture import Mixture, WeightedChain
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.cluster import Threads
from treelet_lm.support.storage import drop_pages
from treelet_lm.support.strings import Lexicon
from treelet_lm.training.counting import events_by_kind
from treelet_lm.trees import Trees

if TYPE_CHECKING:
    from treelet_lm.neural.network import Network

LEAST_WORDS = 10_000  # with fewer, the config's own weights do better than fitted ones

_SENTENCES_AT_ONCE = 64
_TRIE_MAPPED_AT_ONCE = 8 << 20  # bytes


class HeldOut(NamedTuple):
    """The events of some sentences, for one distribution."""

    events: Array
    sizes: Array  # per sentence: how many events it has
    hashes: Array  # per sentence
    proposals: Array  # as `Mixture.proposals` gives them

    def select(self, wanted: Array) -> "HeldOut":
        """`wanted` is bool per sentence."""
        if wanted.all():
            return self
        kept = np.repeat(wanted, self.sizes)
        events, proposals = self.events.compress(kept, axis=1), self.proposals.compress(kept, axis=1)
        return HeldOut(events, self.sizes[wanted], self.hashes[wanted], proposals)


def held_out_events(
    contexts: Contexts, rules: Lexicon | None, trees: Trees, hashes: Array, network: "Network | None" = None
) -> dict[str, HeldOut]:
    """By distribution. Whole yields have no weights to fit."""
    forest = contexts.forest(trees)
    events = events_by_kind(contexts, rules, forest)
    words, nodes = np.diff(trees.leaves()[1]), np.diff(trees.roots)
    # Every node but the root is chosen as a child, and every phrase ends in a stop; head-outward, in one on each side.
    stops = nodes - words + (nodes - words - 1) * contexts.config.head_outward
    sizes = {kind: words if kind == WORDS else nodes - 1 + stops for kind in events}
    proposals = {kind: np.empty((0, found.shape[1]), np.float32) for kind, found in events.items()}
    if network and (settings := contexts.config.network):
        readings = network.read(forest.words)
        for kind, found in events.items():
            proposals[kind] = network.propose(kind, found[contexts.columns(kind, settings.chain(kind))], readings)
    kinds = [WORDS] if rules else events
    return {kind: HeldOut(events[kind].copy(), sizes[kind], hashes, proposals[kind]) for kind in kinds}


def joined(parts: Iterable[HeldOut]) -> HeldOut:
    return HeldOut(*(np.concatenate(column, axis=-1) for column in zip(*parts, strict=True)))


def once_each(held_out: HeldOut) -> tuple[HeldOut, Array]:
    """The first of each sentence's copies, and their number."""
    _, firsts, counts = np.unique(held_out.hashes, return_index=True, return_counts=True)
    copies = np.bincount(firsts, counts, len(held_out.hashes)).astype(np.int64)
    return held_out.select(copies > 0), copies[copies > 0]


def no_components(mixtures: list[Mixture], held_out: HeldOut) -> list[Components]:
    """Each mixture's rows, without any event."""
    return [mixture.components(held_out.events[:, :0], held_out.proposals[:, :0]) for mixture in mixtures]


def held_out_components(
    mixtures: list[Mixture], held_out: HeldOut, were_counted: bool, threads: Threads, frugal: bool = False
) -> list[Components]:
    """What each mixture gives each event. A sentence is used once, and if it was counted all its copies are left out.

    A `frugal` call never has much of a mapped trie in memory.
    """
    (events, sizes, _, proposals), copies = once_each(held_out)
    starts, shapes = starts_of(sizes), no_components(mixtures, held_out)
    wholes = [Components(*(np.empty((len(part), starts[-1]), part.dtype) for part in parts)) for parts in shapes]
    chains = {tuple(chain.columns): chain for mixture in mixtures for chain in mixture.chains}
    swept = {key: _in_one_sweep(chain, events) for key, chain in chains.items() if frugal}

    def fill(first: int) -> None:
        bounds = starts[first : first + _SENTENCES_AT_ONCE + 1]
        own = OwnCounts(bounds - bounds[0], copies[first : first + _SENTENCES_AT_ONCE])
        block = slice(bounds[0], bounds[-1])
        some, found = np.ascontiguousarray(events[:, block]), {}
        for key, (table, columns, _) in chains.items():  # a chain that mixtures share is looked up once
            found[key] = swept[key](block) if frugal else table.statistics(some, columns)
            if were_counted:
                leave_out(found[key], some, columns, own)
        for mixture, whole in zip(mixtures, wholes, strict=True):
            statistics = [found[tuple(chain.columns)] for chain in mixture.chains]
            for target, part in zip(whole, mixture.components(some, proposals[:, block], statistics), strict=True):
                target[:, block] = part

    list(threads.map(fill, range(0, len(sizes), _SENTENCES_AT_ONCE)))
    return wholes


def _in_one_sweep(chain: WeightedChain, events: Array) -> Callable[[slice], Array]:
    """Gives the chain's statistics for any block of these events.

    Each distinct event is looked up beforehand, in the order of the trie, whose pages are let go as they are passed.
    """
    table, columns, _ = chain
    rows = pack(events, columns, RowLayout.for_sizes((events[columns].max(axis=1) + 1).tolist()))
    order, place = np.lexsort(rows.T[::-1]), np.empty(len(rows), np.int32)
    is_new = np.append(True, np.diff(rows[order], axis=0).any(axis=1))
    place[order], distinct = is_new.cumsum() - 1, order[is_new]
    found = np.empty((len(columns), STATISTICS, len(distinct)), np.float32)
    step = -(-len(distinct) * _TRIE_MAPPED_AT_ONCE // table.trie.nbytes)
    for first in range(0, len(distinct), step):
        found[:, :, first : first + step] = table.statistics(events.take(distinct[first : first + step], 1), columns)
        drop_pages(table.trie.words)
    return lambda block: found.take(place[block], axis=2)
