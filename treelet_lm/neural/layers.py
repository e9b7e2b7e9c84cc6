"""The network's forward pass, which training and scoring share.

An LSTM reads the words so far, and never the tree. Its state at a position, the reading, is therefore the same in
every parse, so it splits no node of a chart, and sums over trees stay exact. For each kind of event a head turns the
readings and a few of the event's fields into a query, and a softmax compares that with the vectors of the outcomes.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from treelet_lm.events.config import CHILDREN, READINGS, WORDS, NetworkSettings
from treelet_lm.events.contexts import Contexts
from treelet_lm.neural.choices import Choices
from treelet_lm.support.arrays import Array, starts_of

_SYMBOL_WIDTH = 64


class Candidates(NamedTuple):
    """The pairs that a softmax is taken over: all of them, or in training a sample."""

    first: Array  # int64 per group, and lastly their number
    by_group: dict[int, tuple[Tensor, Tensor]]  # vectors and biases, for the groups that have a choice to make

    @staticmethod
    def of(first: Array, vectors: Tensor, biases: Tensor) -> "Candidates":
        groups = np.flatnonzero(np.diff(first) > 1)
        cuts = np.unique([0, *first[groups], *first[groups + 1], first[-1]])
        sizes = np.diff(cuts).tolist() or [0]
        pieces = list(zip(vectors.split(sizes), biases.split(sizes), strict=True))
        return Candidates(first, {group: pieces[cuts.searchsorted(first[group])] for group in groups.tolist()})


class Distributions(NamedTuple):
    logs: Tensor  # those of each context's candidates, end to end, after one zero
    starts: Array  # int64 per context: where its own start. A context with no choice to make has the zero
    peaks: Tensor  # per context: its largest


class Head(nn.Module):
    def __init__(self, contexts: Contexts, settings: NetworkSettings, kind: str, choices: Choices) -> None:
        super().__init__()
        self.choices, self.dropout = choices, settings.dropout
        width = settings.embedding if kind == WORDS else _SYMBOL_WIDTH
        self.field_rows = starts_of([contexts.size(name) for name in settings.fields(kind)])
        self.readings = nn.ModuleList(nn.Linear(settings.hidden, settings.hidden) for _ in READINGS[kind])
        self.fields = nn.Parameter(0.1 * torch.randn(self.field_rows[-1], settings.hidden))
        self.query = nn.Linear(settings.hidden, width)
        self.features = nn.Parameter(0.05 * torch.randn(choices.features.max() + 1, width))
        self.bias = nn.Parameter(torch.zeros(len(choices.pairs)))

    def indices(self, array: Array) -> Tensor:
        return torch.as_tensor(np.ascontiguousarray(array, np.int64), device=self.bias.device)

    def vectors(self, outcomes: Array) -> Tensor:
        return functional.embedding_bag(self.indices(self.choices.features[outcomes]), self.features, mode="sum")

    def dropped(self, values: Tensor) -> Tensor:
        """Dropout, in half the time that PyTorch's own takes on a CPU."""
        if not self.training:
            return values
        return values * torch.rand_like(values).gt_(self.dropout).div_(1 - self.dropout)

    def forward(self, readings: Tensor, contexts: Array, candidates: Candidates) -> Distributions:
        """`contexts` are columns in order of group: rows of `readings`, then the group and the other fields."""
        rows, values = contexts[: len(self.readings)], contexts[len(self.readings) :]
        hidden = functional.embedding_bag(self.indices(values.T + self.field_rows[:-1]), self.fields, mode="sum")
        for layer, row in zip(self.readings, rows, strict=True):
            hidden = hidden + layer(readings).index_select(0, self.indices(row))
        groups, sizes = np.unique(values[0], return_counts=True)
        logs, peaks = [hidden.new_zeros(1)], []
        for group, queries in zip(groups.tolist(), self.query(hidden.relu()).split(sizes.tolist()), strict=True):
            if group in candidates.by_group:
                vectors, biases = candidates.by_group[group]
                found = torch.addmm(biases, queries, vectors.T).log_softmax(1)
                logs.append(found.flatten())
                peaks.append(found.detach().amax(1))
            else:
                peaks.append(hidden.new_zeros(len(queries)))
        widths = np.diff(candidates.first)[values[0]]
        starts = (1 + starts_of(widths * (widths > 1))[:-1]) * (widths > 1)
        return Distributions(torch.cat(logs), starts, torch.cat(peaks))


class Layers(nn.Module):
    def __init__(self, contexts: Contexts, settings: NetworkSettings, choices: Mapping[str, Choices]) -> None:
        super().__init__()
        self.lstm = nn.LSTM(settings.embedding, settings.hidden)
        self.of_words, self.of_children = (Head(contexts, settings, kind, choices[kind]) for kind in (WORDS, CHILDREN))
        self.heads = {WORDS: self.of_words, CHILDREN: self.of_children}

    def read(self, vectors: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        """From word vectors (positions, sentences, embedding): the reading after each, and the LSTM's last state."""
        readings, state = self.lstm(self.of_words.dropped(vectors), state)
        return self.of_words.dropped(readings), state


def sentences_in(words: Array, start_marker: int) -> tuple[Array, Array]:
    """In a forest's word ids: the position of each sentence's last start marker, and its words plus one."""
    is_word = np.concatenate(([False], words != start_marker, [False]))
    begins, ends = np.flatnonzero(np.diff(is_word)).reshape(-1, 2).T
    return begins - 1, ends - begins + 1


def side_by_side(begins: Array, lengths: Array) -> Array:
    """int64 (longest, sentences): the positions of some sentences. A short one repeats its last."""
    return begins + np.minimum(np.arange(lengths.max())[:, None], lengths - 1)


def batches_of(lengths: Array, order: Array, size: int) -> list[Array]:
    """The sentences in this order, cut into batches of about `size` positions."""
    return np.split(order, np.flatnonzero(np.diff(np.cumsum(lengths[order]) // size)) + 1)
