"""Counts of words and of adjacent pairs, in memory that follows the number of distinct ones."""

import numpy as np

from treelet_lm.phrases.blocks import SPACE, Words
from treelet_lm.phrases.scorers import Scorer
from treelet_lm.phrases.table import Pass
from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import lean
from treelet_lm.support.strings import Lexicon, Strings, intern

_NO_WORD = -1


class Counts:
    """Text and pairs wait until they are a fair share of what they merge into, so the work is linear."""

    def __init__(self) -> None:
        self.total = 0
        self._lexicon = Lexicon.of(Strings.of([]))
        self._word_counts = np.zeros(0, np.int64)
        self._pairs = np.zeros(0, np.int64)  # sorted: left word << 32 | right word
        self._pair_counts = np.zeros(0, np.int64)
        self._waiting_text = bytearray()
        self._waiting_pairs: list[Array] = []
        self._previous = _NO_WORD  # the last word counted, if its line goes on

    def add(self, block: bytes) -> None:
        self._waiting_text += block
        if len(self._waiting_text) >= len(self._lexicon.strings.data):
            self._count_text()
        if 4 * sum(map(len, self._waiting_pairs)) >= len(self._pairs):
            self._merge_pairs()

    def phrases(self, scorer: Scorer, threshold: float, min_count: int) -> Pass:
        """The pairs that are frequent and strong enough, strongest first."""
        self._count_text()
        self._merge_pairs()
        frequent = self._pair_counts >= min_count
        pairs, counts = self._pairs[frequent], self._pair_counts[frequent]
        words = np.stack([pairs >> 32, pairs & 0xFFFFFFFF], axis=1)
        left, right = self._word_counts[words].T
        scores = scorer.score(counts, left, right, self.total, min_count)
        chosen = np.flatnonzero(scores > threshold)
        chosen = chosen[np.lexsort((-counts[chosen], -scores[chosen]))]
        spelled = self._lexicon.strings.take(words[chosen].ravel())
        data = spelled.data.copy()
        data[spelled.starts[1::2] - 1] = SPACE
        return Pass(Strings.from_lines(data.tobytes()), counts[chosen], scores[chosen])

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
        new, self._waiting_pairs = np.concatenate(self._waiting_pairs), []
        new.sort()
        new_counts = np.empty(len(new), np.int64)
        unseen = _add_to_seen(self._pairs, self._pair_counts, new, new_counts)
        # These two are most of the memory, so they grow in place. No view of them is ever kept.
        for array in (self._pairs, self._pair_counts):
            array.resize(len(array) + unseen, refcheck=False)
        _insert(self._pairs, self._pair_counts, new[:unseen], new_counts)


@lean
def _add_to_seen(pairs: Array, counts: Array, new: Array, new_counts: Array) -> int:
    """Add the sorted occurrences `new` to the `counts` of the sorted `pairs`. All are int64.

    Pairs that were not there move to the front of `new`, with their counts in `new_counts`. Returns how many they
    are.
    """
    unseen = at = done = 0
    while done < len(new):
        pair, begin = new[done], done
        while done < len(new) and new[done] == pair:
            done += 1
        while at < len(pairs) and pairs[at] < pair:
            at += 1
        if at < len(pairs) and pairs[at] == pair:
            counts[at] += done - begin
        else:
            new[unseen], new_counts[unseen] = pair, done - begin
            unseen += 1
    return unseen


@lean
def _insert(pairs: Array, counts: Array, new: Array, new_counts: Array) -> None:
    """Merge sorted pairs into sorted ones that end in as many free places."""
    old = len(pairs) - len(new) - 1
    for at in range(len(new) - 1, -1, -1):
        while old >= 0 and pairs[old] > new[at]:
            pairs[old + at + 1], counts[old + at + 1] = pairs[old], counts[old]
            old -= 1
        pairs[old + at + 1], counts[old + at + 1] = new[at], new_counts[at]
