"""What scoring says of one sentence."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from treelet_lm.errors import InputError
from treelet_lm.parsing.parser import MAX_WORDS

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


def column_names(with_error: bool) -> list[str]:
    """Those that `score` writes."""
    return [*Record._fields[: Record._fields.index("sentence") + 1], *["standard_error"] * with_error, "fluency"]


def slor_of(log10_prob: Any, log10_unigram: Any, tokens: Any) -> Any:
    """Of numbers or arrays. `tokens` counts the words and each sentence's end."""
    return (log10_prob - log10_unigram) / tokens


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
