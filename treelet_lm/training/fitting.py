"""Fits a mix's weights, on development trees or on a slice of the corpus with its own counts left out."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from treelet_lm.estimation.gate import Components, Gate
from treelet_lm.estimation.gate_fitting import fit_gate
from treelet_lm.estimation.held_out import OwnCounts
from treelet_lm.events.config import WORDS, Fitting
from treelet_lm.events.contexts import Contexts
from treelet_lm.scoring.mixture import Mixture
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.strings import Lexicon
from treelet_lm.training.counting import events_by_kind
from treelet_lm.trees import Trees

if TYPE_CHECKING:
    from treelet_lm.neural.network import Network

LEAST_WORDS = 10_000  # with fewer, the config's own weights do better than fitted ones

_SENTENCES_AT_ONCE = 64


class HeldOut(NamedTuple):
    """The events of some sentences, for one distribution."""

    events: Array
    sizes: Array  # per sentence: how many events it has
    hashes: Array  # per sentence
    proposals: Array  # as `Mixture.proposals` gives them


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


def held_out_components(mixture: Mixture, held_out: HeldOut, were_counted: bool, prune: int) -> Components:
    """What the model gives each event. A sentence that was counted is used once, with all its copies left out."""
    events, sizes, hashes, proposals = held_out
    copies = np.ones(len(sizes), np.int64)
    if were_counted:
        _, firsts, counts = np.unique(hashes, return_index=True, return_counts=True)
        copies[:] = 0
        copies[firsts] = counts
        kept = np.repeat(copies > 0, sizes)
        events, proposals, sizes, copies = events[:, kept], proposals[:, kept], sizes[copies > 0], copies[copies > 0]
    starts = starts_of(sizes)
    shapes = mixture.components(events[:, :0], proposals[:, :0])
    whole = Components(*(np.empty((len(part), starts[-1]), part.dtype) for part in shapes))
    for first in range(0, len(sizes), _SENTENCES_AT_ONCE):
        bounds = starts[first : first + _SENTENCES_AT_ONCE + 1]
        own = OwnCounts(bounds - bounds[0], copies[first : first + _SENTENCES_AT_ONCE], prune)
        block = slice(bounds[0], bounds[-1])
        parts = mixture.components(events[:, block], proposals[:, block], own if were_counted else None)
        for target, part in zip(whole, parts, strict=True):
            target[:, block] = part
    return whole


def fitted_gate(mixture: Mixture, held_out: HeldOut, fitting: Fitting, were_counted: bool, prune: int) -> Gate:
    parts = held_out_components(mixture, held_out, were_counted, prune)
    return fit_gate(parts, int(mixture.gate_rows[-1]), fitting.hidden, fitting.epochs)
