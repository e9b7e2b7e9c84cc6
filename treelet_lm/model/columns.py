"""Records by column. Given trees are scored faster than Python can make and print an object for each."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from treelet_lm.model.records import EMPTY, NO_PARSE, OK, TOO_LONG, Record
from treelet_lm.support.arrays import Array
from treelet_lm.support.strings import Strings

STATUSES = (OK, EMPTY, TOO_LONG, NO_PARSE)


class Columns(NamedTuple):
    """Records of consecutive lines."""

    line: int  # the first
    status: Array  # int64: an index into STATUSES
    counts: Array  # int64 (3, records): words, oovs, and trees or 0
    scores: Array  # float64 (4, records): log10_prob, log10_unigram, slor and standard_error; NaN for None
    sentences: Strings

    @staticmethod
    def of(records: list[Record]) -> "Columns":
        lines, status, words, oovs, prob, unigram, slor, sentences, error, trees = zip(*records, strict=True)
        return Columns(
            lines[0],
            np.array([STATUSES.index(name) for name in status]),
            np.array([words, oovs, [number or 0 for number in trees]]),
            np.array([prob, unigram, slor, error], np.float64),
            Strings.of(sentence.replace("\n", " ") for sentence in sentences),  # a newline would end the string
        )

    def records(self) -> Iterator[Record]:
        lines, status = range(self.line, self.line + len(self.status)), map(STATUSES.__getitem__, self.status.tolist())
        *scores, error = np.where(np.isnan(self.scores), None, self.scores).tolist()  # type: ignore[call-overload]
        words, oovs, trees = self.counts.tolist()
        fields = lines, status, words, oovs, *scores, self.sentences.tolist(), error, (one or None for one in trees)
        return map(Record._make, zip(*fields, strict=True))


def records_in(blocks: Iterable[Columns]) -> Iterator[Record]:
    return chain.from_iterable(map(Columns.records, blocks))
