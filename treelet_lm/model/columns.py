"""Records by column, as every method makes them. Given trees are scored faster than Python can make objects."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from treelet_lm.model.records import EMPTY, LOG10_OF_E, NO_PARSE, OK, TOO_LONG, Record, slor_of
from treelet_lm.model.sentences import Tokens
from treelet_lm.scoring.given import WordTotals
from treelet_lm.support.arrays import Array
from treelet_lm.support.strings import Strings

STATUSES = (OK, EMPTY, TOO_LONG, NO_PARSE)


class Columns(NamedTuple):
    """The records of consecutive lines."""

    line: int  # the first
    status: Array  # int64: an index into STATUSES
    counts: Array  # int64 (4, records): words, oovs, sentences, and trees or 0
    scores: Array  # float64 (5, records): log10_prob, log10_unigram, slor, standard_error, fluency; NaN for None
    texts: Strings
    tokens: list[list[Tokens]] | None = None  # of each line's sentences; None for trees, whose texts are tokens

    @staticmethod
    def of(
        texts: Strings,
        status: Array,
        totals: WordTotals,
        logs: Array,
        divisors: Array,
        sentences: Array | int = 1,
        *,
        errors: Array | float = np.nan,
        trees: Array | int = 0,
    ) -> "Columns":
        """From natural logarithms, numbered from 1. `divisors` are those of the fluency score."""
        prob, unigram = logs * LOG10_OF_E, totals.unigram * LOG10_OF_E
        tokens = np.maximum(totals.words + sentences, 1)
        slor, fluency = slor_of(prob, unigram, tokens), slor_of(prob, divisors * LOG10_OF_E, tokens)
        scores = np.array(np.broadcast_arrays(prob, unigram, slor, errors * LOG10_OF_E, fluency))
        scores[:, status != STATUSES.index(OK)] = np.nan
        counts = np.array(np.broadcast_arrays(totals.words, totals.oovs, sentences, trees), np.int64)
        return Columns(1, status, counts, scores, texts)

    def with_unscored(self, before: Array, statuses: list[str]) -> "Columns":
        """With a record that has only a status before each of these."""
        return Columns(
            self.line,
            np.insert(self.status, before, list(map(STATUSES.index, statuses))),
            np.insert(self.counts, before, 0, axis=1),
            np.insert(self.scores, before, np.nan, axis=1),
            Strings.of(np.insert(np.array(self.texts.tolist(), object), before, "")),
        )

    def first_texts(self, most: int) -> list[str]:
        """Of the lines that have words."""
        return self.texts.take(np.flatnonzero(self.counts[0])[:most]).tolist()

    def records(self) -> Iterator[Record]:
        lines, status = range(self.line, self.line + len(self.status)), map(STATUSES.__getitem__, self.status.tolist())
        *scores, error, fluency = np.where(np.isnan(self.scores), None, self.scores).tolist()  # type: ignore[call-overload]
        words, oovs, sentences, trees = self.counts.tolist()
        fields = lines, status, words, oovs, *scores, self.texts.tolist(), error, (one or None for one in trees)
        return map(Record._make, zip(*fields, fluency, sentences, strict=True))


NO_COLUMNS = Columns(1, np.zeros(0, np.int64), np.zeros((4, 0), np.int64), np.zeros((5, 0)), Strings.of([]))


def records_in(blocks: Iterable[Columns]) -> Iterator[Record]:
    return chain.from_iterable(map(Columns.records, blocks))
