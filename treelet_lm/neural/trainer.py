"""One pass of gradient descent over the network's training trees."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from treelet_lm.events.config import READINGS, WORDS
from treelet_lm.events.vocabulary import SENTENCE_START
from treelet_lm.neural.layers import Candidates, Head, Layers, batches_of, sentences_in, side_by_side
from treelet_lm.support.arrays import Array, ranges

_WORDS_A_BATCH, _LEAST_BATCHES = 1024, 50
_LEARNING_RATE, _WEIGHT_DECAY, _WARM_UP = 4e-3, 0.05, 0.01
_SAMPLED_A_GROUP = 256


class Examples(NamedTuple):
    """Some trees, as the network sees them."""

    words: Array  # as a forest holds them
    events: dict[str, Array]  # by distribution: as `Network.propose` takes them, tree by tree
    starts: dict[str, Array]  # where each tree's events start, and lastly where they end


class Trainer:
    """AdamW, at a rate that falls to zero over the planned passes.

    A softmax is taken over the batch's own outcomes and a sample of the others, each weighed up by its chance of being
    among them (Bengio and Senécal 2008). The cost of a step then does not grow with the vocabulary.
    """

    def __init__(self, layers: Layers, examples: Examples, counts: Mapping[str, Array]) -> None:
        self._layers, self._examples = layers, examples
        self._begins, self._lengths = sentences_in(examples.words, SENTENCE_START)
        self._batch_size = min(_WORDS_A_BATCH, self._lengths.sum() // _LEAST_BATCHES + 1)
        self._drawn, self._corrections = {}, {}
        for kind, head in layers.heads.items():
            groups, weights = head.choices.pairs >> 32, counts[kind] ** 0.75
            self._drawn[kind] = np.minimum(_SAMPLED_A_GROUP * weights / np.bincount(groups, weights)[groups], 1)
            not_in_batch = np.exp(-counts[kind] * self._batch_size / self._lengths.sum())
            self._corrections[kind] = np.log1p(-(1 - self._drawn[kind]) * not_in_batch).astype(np.float32)
        by_decay = [[one for one in layers.parameters() if (one.dim() > 1) == decays] for decays in (True, False)]
        self.optimiser = torch.optim.AdamW(
            [{"params": by_decay[0], "weight_decay": _WEIGHT_DECAY}, {"params": by_decay[1], "weight_decay": 0}],
            betas=(0.9, 0.99),
            fused=True,
        )

    def run_pass(self, begin: float, end: float, rng: np.random.Generator, advance: Callable[[int], None]) -> None:
        """From `begin` to `end`, as shares of the whole schedule. Each batch holds sentences of like length."""
        self._layers.train()
        by_length = np.argsort(self._lengths + rng.random(len(self._lengths)))
        batches = batches_of(self._lengths, by_length, self._batch_size)
        for step, batch in enumerate(rng.permutation(len(batches)).tolist()):
            spent = begin + (end - begin) * (step + 0.5) / len(batches)
            for group in self.optimiser.param_groups:
                group["lr"] = _LEARNING_RATE * min(spent / _WARM_UP, 1 - spent)
            self.optimiser.zero_grad()
            self._loss(batches[batch], rng).backward()
            self.optimiser.step()
            advance(int((self._lengths[batches[batch]] - 1).sum()))

    def _loss(self, trees: Array, rng: np.random.Generator) -> Tensor:
        positions = side_by_side(self._begins[trees], self._lengths[trees])
        heads, inputs = self._layers.heads, self._examples.words[positions].reshape(-1)
        events = {kind: self._events_of(kind, head, trees) for kind, head in heads.items()}
        pairs = {}
        for kind, drawn in self._drawn.items():
            pairs[kind] = np.union1d(np.flatnonzero(rng.random(len(drawn)) < drawn), events[kind][-1])
        # One lookup for a word as input and as outcome, so that its table's gradient is made once.
        vectors = {
            kind: head.vectors(np.append(head.choices.outcomes[pairs[kind]], inputs[: len(inputs) * (kind == WORDS)]))
            for kind, head in heads.items()
        }
        vectors[WORDS], said = vectors[WORDS].split([len(pairs[WORDS]), len(inputs)])
        readings = self._layers.read(said.view(*positions.shape, -1))[0].flatten(0, 1)
        total = 0 * readings.sum()
        for kind, head in heads.items():
            if events[kind].shape[1]:
                corrections = readings.new_tensor(self._corrections[kind][pairs[kind]])
                biases = head.bias[head.indices(pairs[kind])] - corrections
                candidates = Candidates.of(pairs[kind].searchsorted(head.choices.first_pair), vectors[kind], biases)
                found, groups = head(readings, events[kind][:-1], candidates), events[kind][len(READINGS[kind])]
                places = found.starts + pairs[kind].searchsorted(events[kind][-1]) - candidates.first[groups]
                total = total - found.logs.index_select(0, head.indices(places)).sum()
        return total / self._batch_size

    def _events_of(self, kind: str, head: Head, trees: Array) -> Array:
        """Sorted by group, with rows of the batch's readings, and with a pair for the outcome. Others are left out."""
        starts, count = self._examples.starts[kind], len(READINGS[kind])
        sizes = starts[trees + 1] - starts[trees]
        tree = np.repeat(np.arange(len(trees)), sizes)
        events = self._examples.events[kind][:, ranges(starts[trees], sizes)].astype(np.int64)
        events[:count] = (events[:count] - self._begins[trees][tree]) * len(trees) + tree
        events[-1] = head.choices.find(events[count], events[-1])
        events = events[:, events[-1] >= 0]
        return events[:, np.argsort(events[count], kind="stable")]
