"""Sentences of chosen lengths, sampled from an n-gram model.

Many sentences grow side by side, and one that ends at a length that is wanted is kept. That is rejection
sampling, and exact. It would never reach a very long sentence, so once few are left, survivors are copied
to keep up the number. Those that end later may then share their first words.
"""

import functools
from bisect import bisect
from collections import Counter
from collections.abc import Container, Sequence

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.estimation.kneser_ney import split_by_level
from treelet_lm.estimation.trie import ABSENT, entries
from treelet_lm.events.vocabulary import SENTENCE_END, SENTENCE_START, UNKNOWN
from treelet_lm.support.arrays import Array
from treelet_lm.support.reporting import progress
from treelet_lm.training.ngram import NgramModel

_FEWEST, _MOST = 2048, 16384  # sentences that start together
_COPY_BELOW = 1 / 16
_FRUITLESS_ROUNDS = 50
_CACHED_CONTEXTS = 1 << 18


class NgramSampler:
    def __init__(self, model: NgramModel, seed: int) -> None:
        self._model, self._rng = model, np.random.default_rng(seed)
        self._words = model.vocabulary.lexicon.strings.tolist()
        self._seen_in = functools.lru_cache(_CACHED_CONTEXTS)(self._cumulative_counts)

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
        model, draws = self._model, contexts.shape[1]
        events = np.vstack((contexts, np.full(draws, SENTENCE_END, np.uint32)))
        shares, masses = np.empty((2, model.order + 1, draws), np.float32)
        statistics = model.table.statistics(events, np.arange(model.order))
        split_by_level(statistics, model.table.discounts, 1.0, 0.0, shares, masses)
        # Choose the level that gives the word, and then the word. Level -1 is the uniform distribution.
        bounds = masses.cumsum(axis=0, dtype=np.float64)
        levels = (bounds <= self._rng.random(draws) * bounds[-1]).sum(axis=0) - 1
        places: Array = self._rng.random(size=(draws,))
        words = []
        for context, level, draw in zip(contexts.T.tolist(), levels.tolist(), places.tolist(), strict=True):
            if level < 0:
                words.append(SENTENCE_END + int(draw * model.outcomes))
            else:
                outcomes, cumulative = self._seen_in(*context[:level])
                words.append(outcomes[bisect(cumulative, draw * cumulative[-1])])
        return np.array(words, np.uint32)

    def _round(self, size: int, longest: int) -> list[list[int]]:
        """The sentences that end, of `size` that start."""
        padding, floor = self._model.order - 1, int(size * _COPY_BELOW)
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

    def _cumulative_counts(self, *context: int) -> tuple[list[int], list[float]]:
        table = self._model.table
        outcomes, counts = entries(table.trie, table.root, np.array(context, np.int64))
        order = outcomes.argsort()  # so that a seed does not depend on the trie's layout
        counts = counts[order].astype(np.float64)
        discounts = table.discounts[len(context)][np.minimum(counts, 3).astype(np.int64) - 1]
        return outcomes[order].tolist(), (counts - discounts).cumsum().tolist()
