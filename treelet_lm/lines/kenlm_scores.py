"""A KenLM model's probabilities of the tokens that one of our models reads. docs/scoring.md gives the reasons.

KenLM's `<unk>` stands for all the words that it does not know, while a model of ours says which word it was.
So each such word also costs its share of them under our unigram, which includes its spelling.
"""

import heapq
import os
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.events.vocabulary import UNKNOWN, UNKNOWN_WORD, Vocabulary
from treelet_lm.lines.batch import Lines
from treelet_lm.lines.records import LOG10_OF_E
from treelet_lm.support.arrays import Array

_MARKERS = ("<s>", "</s>")  # ordinary words to us


class Seen(NamedTuple):
    """What KenLM makes of each word of some lines."""

    words: Array  # str objects: the word, or <unk>
    is_known: Array
    shares: Array  # the natural log of an unknown word's share of <unk>, else 0


class Ngrams:
    def __init__(self, path: str, vocabulary: Vocabulary) -> None:
        self.path, self.kenlm, self._vocabulary = path, _load(path), vocabulary
        self.is_shared = np.array([word in self for word in vocabulary.words().tolist()], np.bool_)  # per word of ours
        unknown = [np.arange(UNKNOWN, vocabulary.first_word), vocabulary.first_word + np.flatnonzero(~self.is_shared)]
        self._log_unknown = np.logaddexp.reduce(vocabulary.log_unigram(np.concatenate(unknown)))

    def __contains__(self, word: str) -> bool:
        return word not in _MARKERS and "\0" not in word and word in self.kenlm

    def seen(self, lines: Lines) -> Seen:
        cased = self._vocabulary.cased(lines.words).tolist()
        words = np.array([word if word in self else UNKNOWN_WORD for word in cased], object)
        is_known = words != UNKNOWN_WORD
        return Seen(words, is_known, np.where(is_known, 0.0, lines.unigram - self._log_unknown))

    def logs(self, lines: Lines, seen: Seen) -> list[Array]:
        """For each sentence to score, the natural log probability of each word and of the end."""
        return [
            np.array([score for score, _, _ in self.kenlm.full_scores(" ".join(words))]) / LOG10_OF_E
            + np.append(shares, 0.0)
            for words, shares in zip(lines.of_parsable(seen.words), lines.of_parsable(seen.shares), strict=True)
        ]

    def start(self) -> Any:
        """KenLM's state at the start of a sentence."""
        import kenlm

        self.kenlm.BeginSentenceWrite(state := kenlm.State())
        return state

    def read(self, state: Any, word: str) -> tuple[float, Any]:
        """The natural log probability of a word as `seen` gives it, and the state after it."""
        after = type(state)()
        return self.kenlm.BaseScore(state, word, after) / LOG10_OF_E, after

    def likeliest(self, state: Any, n: int) -> list[str]:
        """Of the words that both models know, and the sentence's end."""
        words, after = ["</s>", *compress(self._vocabulary.words().tolist(), self.is_shared)], type(state)()
        return heapq.nlargest(n, words, key=lambda word: self.kenlm.BaseScore(state, word, after))

    def log_unigram(self, word: str) -> float:
        return self.kenlm.score(word, bos=False, eos=False) / LOG10_OF_E


def _load(path: str) -> Any:
    try:
        import kenlm
    except ImportError:
        raise InputError(
            '--kenlm needs the kenlm extra; in your clone of treelet-lm, run: pip install ".[kenlm]"'
        ) from None
    if not os.path.isfile(path):
        raise InputError(f"{path}: no such file; give an ARPA or binary KenLM model")
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    try:
        return kenlm.Model(path, config)
    except (OSError, UnicodeDecodeError) as error:
        cause = str(error.__cause__ or "").strip().rpartition("\n")[2][:300]
        raise InputError(f"{path}: KenLM cannot read this as an ARPA or binary model. {cause}".strip()) from None
