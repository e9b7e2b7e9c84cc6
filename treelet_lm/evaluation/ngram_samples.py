"""Sentences of chosen lengths, sampled from an n-gram model.

Many sentences grow side by side, and one that ends at a length that is wanted is kept. That is rejection
sampling, and exact. It would never reach a very long sentence, so once few are left, those are copied
to keep up the number. Those that end later may then share their first words.
"""

from collections import Counter
from collections.abc import Container, Sequence

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.estimation.trie import ABSENT
from treelet_lm.events.vocabulary import SENTENCE_END, SENTENCE_START, UNKNOWN
from treelet_lm.generation.draws import OutcomeSampler
from treelet_lm.scoring.mixture import NO_READINGS, Mixture, WeightedChain
from treelet_lm.support.arrays import Array
from treelet_lm.support.progress import progress
from treelet_lm.training.ngram import NgramModel

_FEWEST, _MOST = 2048, 16384  # sentences that start together
_COPY_BELOW = 1 / 16
_FRUITLESS_ROUNDS = 50


class NgramSampler:
    def __init__(self, model: NgramModel, seed: int) -> None:
        self._order, self._rng = model.order, np.random.default_rng(seed)
        self._words = model.vocabulary.lexicon.strings.tolist()
        chain = WeightedChain(model.table, np.arange(model.order), 1.0)
        ungated = Mixture([chain], model.outcomes, np.empty(0, np.int64), np.zeros(1, np.uint32), None)
        self.sampler = OutcomeSampler(ungated, SENTENCE_END)

    def sentences(self, lengths: Sequence[int], unwanted: Container[tuple[str, ...]] = ()) -> list[list[str]]:
        """One of each length, which is at least 1. None is `unwanted` or has an unknown word."""
        needed, fruitless = Counter(lengths), 0
        found: dict[int, list[list[str]]] = {length: [] for length in needed}
        with progress("Sampling", "sentences", len(lengths)) as advance:
            while needed := +needed:
                before = needed.total()
                for ids in self._round(min(max(_FEWEST, before), _MOST), max(needed)):
                    if needed[len(ids)] and (words := tuple(self._words[one] for one in ids)) not in unwanted:
                        needed[len(ids)] -= 1
                        found[len(ids)].append(list(words))
                advance(before - needed.total())
                fruitless = fruitless + 1 if needed.total() == before else 0
                if fruitless == _FRUITLESS_ROUNDS:
                    raise InputError(
                        f"the n-gram model gives no new sentence of length {min(+needed)}; "
                        "give it more varied text with --train"
                    )
        return [found[length].pop() for length in lengths]

    def next_words(self, contexts: Array) -> Array:
        """One draw for each column of uint32 (order - 1, draws), whose first row is the previous word."""
        events = np.vstack((contexts, np.full(contexts.shape[1], SENTENCE_END, np.uint32)))
        return np.array(self.sampler.draw(events, NO_READINGS, self._rng), np.uint32)

    def _round(self, size: int, longest: int) -> list[list[int]]:
        """The sentences that end, of `size` that start."""
        padding, floor = self._order - 1, int(size * _COPY_BELOW)
        growing = np.full((size, padding), ABSENT, np.uint32)
        growing[:, -1:] = SENTENCE_START
        ended = []
        for _ in range(longest + 1):
            words = self.next_words(growing[:, ::-1][:, :padding].T)
            ended += growing[words == SENTENCE_END, padding:].tolist()
            growing = np.column_stack((growing, words))[words > UNKNOWN]
            if not len(growing):
                break
            if len(growing) < floor:
                growing = np.vstack((growing, self._rng.choice(growing, floor - len(growing))))
        return ended
