"""A trained network at work: it reads sentences, and proposes each event's outcome. Its arrays are NumPy's."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import torch

from treelet_lm.events.config import CHILDREN, READINGS, WORDS, NetworkSettings
from treelet_lm.events.contexts import Contexts
from treelet_lm.events.vocabulary import SENTENCE_START
from treelet_lm.neural.choices import Choices
from treelet_lm.neural.layers import Candidates, Distributions, Layers, batches_of, sentences_in, side_by_side
from treelet_lm.support.arrays import Array
from treelet_lm.support.storage import under

_POSITIONS_AT_ONCE, _CONTEXTS_AT_ONCE = 2000, 512


@contextmanager
def threads(count: int) -> Iterator[None]:
    """PyTorch's own threads, for a while. Scoring has one, since it shares sentences among the cores itself."""
    usual = torch.get_num_threads()
    if usual != count:
        torch.set_num_threads(count)
    try:
        yield
    finally:
        if usual != count:
            torch.set_num_threads(usual)


def arrays_of(layers: Layers) -> dict[str, Array]:
    """All that a model file holds of a network."""
    arrays = {f"weights/{name}": values.cpu().numpy().copy() for name, values in layers.state_dict().items()}
    for kind, head in layers.heads.items():
        arrays |= {f"{kind}/{name}": array for name, array in head.choices._asdict().items()}
    return arrays


class Network:
    """Safe across threads."""

    def __init__(self, contexts: Contexts, settings: NetworkSettings, arrays: Mapping[str, Array]) -> None:
        choices = {kind: Choices(**under(f"{kind}/", arrays)) for kind in (WORDS, CHILDREN)}
        with torch.random.fork_rng(devices=[]), threads(1):  # the caller's random numbers stay as they were
            self._layers = Layers(contexts, settings, choices).eval().requires_grad_(False)
            self._layers.load_state_dict({name: torch.tensor(one) for name, one in under("weights/", arrays).items()})
            self._candidates = {
                kind: Candidates.of(head.choices.first_pair, head.vectors(head.choices.outcomes), head.bias)
                for kind, head in self._layers.heads.items()
            }
        self.width = settings.hidden

    def read(self, words: Array) -> Array:
        """float32 (positions, width): the reading after each of these word ids, which are as a forest holds them."""
        readings = np.zeros((len(words), self.width), np.float32)
        begins, lengths = sentences_in(words, SENTENCE_START)
        with threads(1):
            for some in batches_of(lengths, np.argsort(lengths), _POSITIONS_AT_ONCE):
                positions = side_by_side(begins[some], lengths[some])
                found = self._layers.read(self._vectors(words[positions]))[0].numpy()
                is_own = np.arange(len(positions))[:, None] < lengths[some]
                readings[positions[is_own]] = found[is_own]
        return readings

    def read_on(self, memories: Array, words: Array) -> Array:
        """One more word for each memory, float32 (readers, 2, width): the reading, and the LSTM's cell."""
        with threads(1):
            state = torch.tensor(memories).transpose(0, 1).contiguous().split(1)
            return torch.cat(self._layers.read(self._vectors(words[None]), state)[1]).transpose(0, 1).numpy()

    def propose(self, kind: str, events: Array, readings: Array) -> Array:
        """float32 (3, events): the outcome's probability, that of all outcomes, and that of the likeliest.

        `events` are columns as `Head` takes them, with their outcome. The second is 0 in a group never seen, else 1.
        """
        choices, group = self._layers.heads[kind].choices, events[len(READINGS[kind])]
        pair = choices.find(group, events[-1])
        order = np.lexsort((*events[:-1], group))
        is_new = np.append(True, np.diff(events[:-1, order], axis=1).any(axis=0))[: len(order)]
        context, firsts = np.cumsum(is_new) - 1, np.flatnonzero(is_new)
        proposed = np.zeros((3, events.shape[1]), np.float32)
        for first in range(0, len(firsts), _CONTEXTS_AT_ONCE):
            found = self._distributions(kind, events[:-1, order[firsts[first : first + _CONTEXTS_AT_ONCE]]], readings)
            ours = slice(*np.searchsorted(context, [first, first + _CONTEXTS_AT_ONCE]))
            some, own = order[ours], context[ours] - first
            places = found.starts[own] + np.maximum(pair[some] - choices.first_pair[group[some]], 0)
            proposed[0, some], proposed[2, some] = np.exp([found.logs.numpy()[places], found.peaks.numpy()[own]])
        proposed[0] *= pair >= 0
        proposed[1] = np.diff(choices.first_pair)[group] > 0
        return proposed

    def draw(self, kind: str, event: Array, readings: Array, luck: float) -> int:
        """An outcome for one event's context, from a uniform random number."""
        choices, found = self._layers.heads[kind].choices, self._distributions(kind, event[:-1, None], readings)
        running = np.cumsum(np.exp(found.logs.numpy()[found.starts[0] :], dtype=np.float64))
        pair = choices.first_pair[event[len(READINGS[kind])]] + running.searchsorted(luck * running[-1])
        return int(choices.outcomes[pair])

    def _vectors(self, words: Array) -> torch.Tensor:
        return self._layers.of_words.vectors(words.reshape(-1)).view(*words.shape, -1)

    def _distributions(self, kind: str, contexts: Array, readings: Array) -> Distributions:
        count = len(READINGS[kind])
        used, rows = np.unique(contexts[:count], return_inverse=True)
        with threads(1):
            asked = np.vstack((rows.reshape(count, -1), contexts[count:]))
            return self._layers.heads[kind](torch.from_numpy(readings[used]), asked, self._candidates[kind])
