"""A few lines of text, looked up together since that work holds Python's lock, and their records."""

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from treelet_lm.events.vocabulary import SENTENCE_END, Vocabulary
from treelet_lm.model.columns import STATUSES, Columns
from treelet_lm.model.records import EMPTY, NO_PARSE, OK, TOO_LONG
from treelet_lm.model.sentences import Tokens
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.scoring.fluency import log_divisors
from treelet_lm.scoring.given import WordTotals
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.strings import Strings


class Lines:
    """Each line is the tokens of each of its sentences; a blank line has no sentence. Logarithms are natural."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        tokens: list[list[Tokens]],
        texts: Sequence[str] = (),
        first: int = 1,
        longest: float = MAX_WORDS,
    ) -> None:
        self.texts, self.first = texts or [""] * len(tokens), first  # what records show, and the first one's number
        self.vocabulary, self.tokens, self.sentences = vocabulary, tokens, list(chain.from_iterable(tokens))
        self.line_of = np.arange(len(tokens)).repeat(list(map(len, tokens)))  # per sentence
        self.starts = starts_of(list(map(len, self.sentences)))  # of each sentence among the words
        self.is_too_long = np.diff(self.starts) > longest
        self.parsable = np.flatnonzero(~self.is_too_long)  # the sentences to score
        self.words = Strings.of(chain.from_iterable(self.sentences))
        self.encoded = vocabulary.encode(self.words)
        self.is_unknown = self.encoded.ids < vocabulary.first_word
        self.unigram = vocabulary.log_unigram(self.encoded.ids) + self.encoded.spelling
        self.end_unigram = vocabulary.log_unigram(np.array([SENTENCE_END]))[0]

    def of_parsable(self, values: Array) -> list[Array]:
        """Values that the words have, for each sentence to score."""
        pieces = [values[begin:end] for begin, end in pairwise(self.starts.tolist())]
        return [pieces[at] for at in self.parsable]

    def spelling(self) -> Array:
        """For each sentence to score, the log probability of its unknown words' letters."""
        return np.add.reduceat(self.encoded.spelling, self.starts[:-1])[self.parsable]

    def columns(self, logs: Array, errors: Array | float = np.nan, trees: Array | int = 0) -> Columns:
        """From each scored sentence's log probability or NaN, its standard error, and how many trees it sums."""

        def summed(values: Array | float, sentences: Array | slice = slice(None)) -> Array:
            lines = self.line_of[sentences]
            return np.bincount(lines, np.broadcast_to(values, len(lines)), len(self.texts))

        per_word = self.is_unknown.astype(np.int64), self.encoded.spelling, self.unigram
        oovs, spelling, unigram = (summed(np.add.reduceat(values, self.starts[:-1])) for values in per_word)
        words, sentences, logs = summed(np.diff(self.starts)), summed(1), summed(logs, self.parsable)
        failures = [words == 0, summed(self.is_too_long) > 0, np.isnan(logs)]
        starts = starts_of(words[words > 0].astype(np.int64))
        divisors = np.zeros(len(self.texts))
        divisors[words > 0] = log_divisors(
            self.vocabulary, self.words, self.encoded, np.arange(starts[-1]), starts, sentences[words > 0], self.unigram
        )
        return Columns.of(
            Strings.of(self.texts),
            np.select(failures, list(map(STATUSES.index, (EMPTY, TOO_LONG, NO_PARSE))), STATUSES.index(OK)),
            WordTotals(words, oovs, spelling, unigram + sentences * self.end_unigram),
            logs,
            divisors,
            sentences,
            errors=np.sqrt(summed(np.square(errors), self.parsable)),
            trees=summed(trees, self.parsable),
        )._replace(line=self.first, tokens=self.tokens)
