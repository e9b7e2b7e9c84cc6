"""What scoring says of one sentence."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.scoring.given import WordTotals
from treelet_lm.support.arrays import Array

OK, EMPTY, TOO_LONG, NO_PARSE = "ok", "empty", "too_long", "no_parse"
LOG10_OF_E = 1 / math.log(10)

_CAUSES = {
    EMPTY: "it has no words",
    TOO_LONG: f"a sentence in it has more than {MAX_WORDS} words, so split that",
    NO_PARSE: "the parser gave it no tree",
}


class Record(NamedTuple):
    """One line of `treelet-lm score`. The scores are None unless `status` is `ok`."""

    line: int
    status: str
    words: int
    oovs: int
    log10_prob: float | None
    log10_unigram: float | None
    slor: float | None
    sentence: str
    standard_error: float | None = None  # of `log10_prob`, under the method `sample`
    trees: int | None = None  # how many distinct ones were summed, where they came from outside
    fluency: float | None = None
    sentences: int = 1  # in the line
    judge: float | None = None  # a judge's log odds that the line is of the good kind


def column_names(with_error: bool, with_judge: bool = False) -> list[str]:
    """Those that `score` writes."""
    first = Record._fields[: Record._fields.index("sentence") + 1]
    return [*first, *["standard_error"] * with_error, "fluency", *["judge"] * with_judge]


class Scores(NamedTuple):
    """Of consecutive lines."""

    records: list[Record]
    tokens: list[list[list[str]]] | None = None  # of each line's sentences; None for trees, whose texts are tokens

    def texts(self) -> list[str]:
        """Of the lines that have words."""
        return [record.sentence for record in self.records if record.words]


def records_of(
    texts: Sequence[str],
    statuses: Sequence[str],
    totals: WordTotals,
    logs: Array,
    divisors: Array,
    *,
    first: int = 1,
    sentences: Array | int = 1,
    errors: Array | float = np.nan,
    trees: Array | int = 0,
) -> list[Record]:
    """From natural logarithms, numbered from `first`. `divisors` are those of the fluency score."""
    tokens = np.maximum(totals.words + sentences, 1)
    slor, fluency = (logs - totals.unigram) / tokens, (logs - divisors) / tokens
    scores = LOG10_OF_E * np.array(np.broadcast_arrays(logs, totals.unigram, slor, errors, fluency))
    cells = scores.astype(object)
    cells[np.isnan(scores) | (np.array(statuses) != OK)] = None
    *main, error, fluency = cells.tolist()
    words, oovs, counts, sums = np.array(np.broadcast_arrays(totals.words, totals.oovs, sentences, trees), int).tolist()
    fields = count(first), statuses, words, oovs, *main, texts, error, (one or None for one in sums), fluency, counts
    return list(map(Record, *fields))


def records_in(batches: Iterable[Scores]) -> Iterator[Record]:
    return (record for batch in batches for record in batch.records)


def checked(record: Record) -> Record:
    """For callers that return a bare number, which cannot carry a status."""
    if record.status != OK:
        raise InputError(f"sentence {record.line} has no score ({record.status}): {_CAUSES[record.status]}")
    return record


@dataclass
class Totals:
    """Sums over the records that have a score, and a count of the rest."""

    log10_prob: float = 0.0
    sentences: int = 0
    words: int = 0
    oovs: int = 0
    variance: float | None = None  # of `log10_prob`, under the method `sample`
    has_lists: bool = False  # some sentence summed several outside trees
    skipped: Counter[str] = field(default_factory=Counter)  # by status

    def add(self, record: Record) -> None:
        if record.log10_prob is None:
            self.skipped[record.status] += 1
            return
        self.log10_prob += record.log10_prob
        self.sentences += record.sentences
        self.words += record.words
        self.oovs += record.oovs
        if record.standard_error is not None:
            self.variance = (self.variance or 0.0) + record.standard_error**2
        if record.trees is not None and record.trees > record.sentences:
            self.has_lists = True

    @property
    def tokens(self) -> int:
        return self.words + self.sentences

    @property
    def perplexity(self) -> float:
        return self.perplexity_of(self.log10_prob)

    def perplexity_of(self, log10_prob: float) -> float:
        """Of a log10 probability for these same tokens."""
        if not self.sentences:
            causes = ", ".join(f"{count:,} {status}" for status, count in self.skipped.items())
            raise InputError(f"there is no sentence to score{f' ({causes})' if causes else ''}")
        exponent = -log10_prob / self.tokens
        return 10**exponent if exponent < 308 else math.inf
