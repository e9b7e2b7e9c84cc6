"""Counts of words and of adjacent pairs, in memory that follows the number of distinct ones."""

import numpy as np

from treelet_lm.phrases.blocks import Words
from treelet_lm.phrases.scorers import Scorer
from treelet_lm.phrases.table import Pass
from treelet_lm.support.arrays import Array
from treelet_lm.support.strings import Lexicon, Strings, intern

_NO_WORD = -1


class Counts:
    """Text and pairs wait until they are a fair share of what they merge into, so the work is linear."""

    def __init__(self) -> None:
        self.total = 0
        self._lexicon = Lexicon.of(Strings.of([]))
        self._word_counts = np.zeros(0, np.int64)
        self._pairs = np.array([_NO_WORD])  # sorted: left word << 32 | right word, after one that is never seen
        self._pair_counts = np.zeros(1, np.int64)
        self._waiting_text = bytearray()
        self._waiting_pairs: list[Array] = []
        self._previous = _NO_WORD  # the last word counted, if its line goes on

    def add(self, block: bytes) -> None:
        self._waiting_text += block
        if len(self._waiting_text) >= 2 * len(self._lexicon.strings.data):
            self._count_text()
        if 2 * sum(map(len, self._waiting_pairs)) >= len(self._pairs):
            self._merge_pairs()

    def phrases(self, scorer: Scorer, threshold: float, min_count: int) -> Pass:
        """The pairs that are frequent and strong enough, strongest first."""
        self._count_text()
        self._merge_pairs()
        frequent = self._pair_counts >= min_count
        pairs, counts = self._pairs[frequent], self._pair_counts[frequent]
        words = np.stack([pairs >> 32, pairs & 0xFFFFFFFF], axis=1)
        left, right = self._word_counts[words].T
        scores = scorer(counts, left, right, self.total, min_count)
        chosen = np.flatnonzero(scores > threshold)
        chosen = chosen[np.lexsort((-counts[chosen], -scores[chosen]))]
        spelled = self._lexicon.strings.spaced(words[chosen].ravel(), 2 * np.arange(len(chosen) + 1))
        return Pass(spelled, counts[chosen], scores[chosen])

    def _count_text(self) -> None:
        text, self._waiting_text = bytes(self._waiting_text), bytearray()
        words = Words.of(text)
        if text.find(b"\n", 0, words.begins[0] if len(words.begins) else len(text)) >= 0:
            self._previous = _NO_WORD
        if not len(words.begins):
            return
        distinct, local = intern(words.data, words.begins, words.ends)
        known = self._numbered(distinct)
        self._word_counts[known] += np.bincount(local)
        self.total += len(local)
        ids = np.concatenate(([self._previous], known.take(local)))
        within_line = np.concatenate(([self._previous != _NO_WORD], ~words.is_last[:-1]))
        self._waiting_pairs.append((ids[:-1] << 32 | ids[1:])[within_line])
        self._previous = _NO_WORD if words.is_last[-1] else int(ids[-1])

    def _numbered(self, distinct: Strings) -> Array:
        """The number of each word in the lexicon, which takes in the new ones."""
        known = self._lexicon.find(distinct).astype(np.int64)
        new = np.flatnonzero(known < 0)
        known[new] = self._lexicon.strings.size + np.arange(len(new))
        self._lexicon = Lexicon.of(Strings.joined([self._lexicon.strings, distinct.take(new)]))
        self._word_counts = np.concatenate((self._word_counts, np.zeros(len(new), np.int64)))
        return known

    def _merge_pairs(self) -> None:
        if not self._waiting_pairs:
            return
        pairs, counts = np.unique(np.concatenate(self._waiting_pairs), return_counts=True)
        self._waiting_pairs, places = [], self._pairs.searchsorted(pairs)
        is_new = self._pairs.take(places, mode="clip") != pairs
        self._pair_counts[places[~is_new]] += counts[~is_new]
        self._pairs = np.insert(self._pairs, places[is_new], pairs[is_new])
        self._pair_counts = np.insert(self._pair_counts, places[is_new], counts[is_new])
