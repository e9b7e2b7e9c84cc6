"""A few lines of text, cut into tokens and looked up together, since that work holds Python's lock."""

from itertools import chain, pairwise

import numpy as np

from treelet_lm.events.vocabulary import Vocabulary
from treelet_lm.model.columns import STATUSES, Columns
from treelet_lm.model.records import EMPTY, NO_PARSE, OK, TOO_LONG
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.scoring.given import WordTotals, word_totals
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.strings import Strings


class Lines:
    """Each line has a text to show, and the tokens of each of its sentences. A blank line has no sentence."""

    def __init__(self, vocabulary: Vocabulary, texts: list[str], lines: list[list[list[str]]]) -> None:
        self.texts, self.sentences = texts, list(chain.from_iterable(lines))
        self.line_of = np.arange(len(lines)).repeat(list(map(len, lines)))  # per sentence
        self.words = Strings.of(chain.from_iterable(self.sentences))
        self.starts = starts_of(list(map(len, self.sentences)))  # of each sentence among the words
        self.encoded = vocabulary.encode(self.words)
        self.totals = word_totals(vocabulary, self.encoded, np.arange(self.words.size), self.starts)  # per sentence
        self.parsable = np.flatnonzero(self.totals.words <= MAX_WORDS)  # the sentences to score

    def of_parsable(self, values: Array) -> list[Array]:
        """Values that the words have, for each sentence to score."""
        pieces = [values[begin:end] for begin, end in pairwise(self.starts.tolist())]
        return [pieces[at] for at in self.parsable]

    def summed(self, values: Array, sentences: Array | slice = slice(None)) -> Array:
        """For each line, the sum of values that these sentences have."""
        return np.bincount(self.line_of[sentences], values, len(self.texts))

    def columns(self, logs: Array, errors: Array, trees: Array) -> Columns:
        """From the log probability of each sentence to score, its standard error, and its outside trees."""
        totals, logs = WordTotals(*map(self.summed, self.totals)), self.summed(logs, self.parsable)
        failures = [totals.words == 0, self.summed(self.totals.words > MAX_WORDS) > 0, np.isnan(logs)]
        status = np.select(failures, list(map(STATUSES.index, (EMPTY, TOO_LONG, NO_PARSE))), STATUSES.index(OK))
        errors, trees = np.sqrt(self.summed(errors**2, self.parsable)), self.summed(trees, self.parsable)
        return Columns.of(Strings.of(self.texts), status, totals, logs, errors, trees)
