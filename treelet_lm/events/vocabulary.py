"""The words that a model knows, and what stands for the others."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treelet_lm.estimation.kneser_ney import Table
from treelet_lm.events.spelling import learn_spelling, spelling_costs
from treelet_lm.language.language import Language, shipped
from treelet_lm.language.word_classes import class_names, classes_of
from treelet_lm.support.arrays import Array
from treelet_lm.support.strings import Lexicon, Strings

# Id 0 is the trie's ABSENT. Every id from UNKNOWN on is an outcome.
SENTENCE_START, SENTENCE_END, UNKNOWN, FIRST_CLASS = 1, 2, 3, 4
UNKNOWN_WORD = "<unk>"

# A tab keeps these apart from every real token.
_RESERVED = ["\tabsent", "\tstart", "\tend", UNKNOWN_WORD]
_SPELLED_EXAMPLES = 30_000
_LOG_OF_A_LETTER = -6.0


class Encoded(NamedTuple):
    ids: Array  # int32 per word
    spelling: Array  # float64 per word: the natural log probability of an unknown word's letters, else 0


@dataclass(frozen=True)
class Vocabulary:
    lexicon: Lexicon  # the reserved ids, the unknown-word classes if any, then words from frequent to rare
    counts: Array  # int64 per id: training tokens. Sentences are counted under SENTENCE_END
    spelling: Table | None  # None for a closed vocabulary, where every other word is <unk>
    lowercase: bool
    language: Language

    @staticmethod
    def learn(
        words: Strings,
        counts: Array,
        sentences: int,
        min_count: int,
        fixed: Strings | None,
        lowercase: bool,
        language: Language | None = None,
    ) -> "Vocabulary":
        """From distinct words in order of appearance, already lower-cased if `lowercase`. The default is English."""
        language = language or shipped()
        by_count = np.argsort(-counts, kind="stable")
        if fixed is None:
            names = class_names(language.words)
            listed = [Strings.of(f"\t{name}" for name in names), words.take(by_count[counts[by_count] >= min_count])]
            rare = by_count[-max(int((counts < max(min_count, 2)).sum()), min(len(counts), _SPELLED_EXAMPLES)) :]
            examples = words.take(rare[:: -(-len(rare) // _SPELLED_EXAMPLES)])
            spelling = learn_spelling(examples, classes_of(examples, language.words), len(names))
        else:
            fixed = fixed.rewritten(language.lowered) if lowercase else fixed
            listed = [words.take(by_count[Lexicon.of(fixed.distinct()[0]).find(words)[by_count] >= 0]), fixed]
            spelling = None
        lexicon = Lexicon.of(Strings.joined([Strings.of(_RESERVED), *listed]).distinct()[0])
        vocabulary = Vocabulary(lexicon, np.zeros(lexicon.strings.size, np.int64), spelling, lowercase, language)
        np.add.at(vocabulary.counts, vocabulary.ids(words), counts)
        vocabulary.counts[SENTENCE_END] = sentences
        return vocabulary

    def __len__(self) -> int:
        return self.lexicon.strings.size

    @property
    def outcomes(self) -> int:
        return len(self) - UNKNOWN

    @cached_property
    def first_word(self) -> int:
        """Lower ids stand for unknown words."""
        return FIRST_CLASS + (len(class_names(self.language.words)) if self.spelling else 0)

    def words(self) -> Strings:
        return self.lexicon.strings.take(np.arange(self.first_word, len(self)))

    def cased(self, words: Strings) -> Strings:
        return words.rewritten(self.language.lowered) if self.lowercase else words

    def classes(self, words: Strings) -> Array:
        """int32 per word: the class that it would have if it were unknown, from 0."""
        return classes_of(words, self.language.words)

    def ids(self, words: Strings) -> Array:
        words = self.cased(words)
        ids = self.lexicon.find(words)
        unknown = np.flatnonzero(ids < UNKNOWN)
        if len(unknown):
            ids[unknown] = FIRST_CLASS + self.classes(words.take(unknown)) if self.spelling else UNKNOWN
        return ids

    def frequencies(self, words: list[str]) -> list[int]:
        """How often each word was seen: at least once if it is in the vocabulary, and else 0."""
        ids = self.lexicon.find(self.cased(Strings.of(words)))
        return np.where(ids >= self.first_word, np.maximum(self.counts[ids], 1), 0).tolist()

    def commonest(self, count: int) -> dict[str, int]:
        """So many words, and how often each was seen."""
        ids = np.arange(self.first_word, min(self.first_word + count, len(self)))
        return dict(zip(self.lexicon.strings.take(ids).tolist(), self.counts[ids].tolist(), strict=True))

    def log_unigrams_of(self, words: list[str]) -> list[float]:
        """As `log_unigram`, with the spelling of unknown words, or a price for each letter if they are not spelled."""
        ids, spelling = self.encode(Strings.of(words))
        unspelled = (ids == UNKNOWN) * _LOG_OF_A_LETTER * np.array(list(map(len, words)))
        return (self.log_unigram(ids) + spelling + unspelled).tolist()

    def encode(self, words: Strings) -> Encoded:
        ids, spelling = self.ids(words), np.zeros(words.size)
        spelled = np.flatnonzero((ids >= FIRST_CLASS) & (ids < self.first_word))
        if len(spelled) and self.spelling:
            spelling[spelled] = spelling_costs(
                self.spelling, self.cased(words.take(spelled)), ids[spelled] - FIRST_CLASS
            )
        return Encoded(ids, spelling)

    def log_unigram(self, ids: Array) -> Array:
        """The natural log of each id's share of the training tokens. One never seen counts as seen once."""
        return np.log(np.maximum(self.counts[ids], 1) / self._tokens)

    @cached_property
    def _tokens(self) -> int:
        return int(np.maximum(self.counts[SENTENCE_END:], 1).sum())
