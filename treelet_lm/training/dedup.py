"""Marks the sentences whose words have occurred before, by their 64-bit hash."""

import sys
from functools import partial

import numpy as np

from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.training.budget import Budget
from treelet_lm.training.shards import Corpus, Shard

_BYTES_A_SENTENCE = 96  # for its hash and its place, while they are sorted


def without_repeats(corpus: Corpus, budget: Budget, copies: int = sys.maxsize) -> Corpus:
    """Of every so many `copies` of a sentence, only the first is kept.

    Hashes are split into as many classes as memory demands. Only a bit a sentence is held throughout.
    """
    workers, share = budget.spread()
    sizes = [shard.sentences for shard in corpus.shards]
    starts = starts_of([-(-size // 8) * 8 for size in sizes])  # each shard's bits start at a byte
    kept = np.full(starts[-1] // 8, 255, np.uint8)
    classes = -(-sum(sizes) * _BYTES_A_SENTENCE // share)
    for repeats in workers.map(partial(_repeats, corpus.shards, starts, classes, copies), range(classes)):
        np.bitwise_and.at(kept, repeats >> 3, ~(128 >> (repeats & 7)).astype(np.uint8))
    bits = np.split(kept, starts[1:-1] // 8)
    return Corpus([shard._replace(kept=its.tobytes()) for shard, its in zip(corpus.shards, bits, strict=True)])


def _repeats(shards: list[Shard], starts: Array, classes: int, copies: int, wanted: int) -> Array:
    """The places of the sentences in one class that are to be left out."""
    hashes, places = [], []
    for shard, start in zip(shards, starts, strict=False):
        its = shard.hashes()
        ours = np.flatnonzero((its >> np.uint64(32)) % np.uint64(classes) == wanted)
        hashes.append(its[ours])
        places.append(ours + start)
    order = np.argsort(hashed := np.concatenate(hashes), kind="stable")
    earlier_copies = np.arange(len(order)) - np.searchsorted(hashed[order], hashed[order])
    return np.concatenate(places)[order[earlier_copies % copies > 0]]
