"""What scoring says of one sentence."""

import math
from typing import NamedTuple

OK, EMPTY, TOO_LONG, NO_PARSE = "ok", "empty", "too_long", "no_parse"
LOG10_OF_E = 1 / math.log(10)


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

    @staticmethod
    def scored(
        line: int,
        sentence: str,
        words: int,
        oovs: int,
        log: float,
        log_unigram: float,
        error: float | None = None,
    ) -> "Record":
        """From natural logarithms."""
        prob, unigram = float(log) * LOG10_OF_E, float(log_unigram) * LOG10_OF_E
        error = None if error is None else float(error) * LOG10_OF_E
        return Record(
            line, OK, words, oovs, prob, unigram, slor_of(prob, unigram, words + 1), sentence, error
        )

    @staticmethod
    def unscored(line: int, sentence: str, status: str, words: int = 0, oovs: int = 0) -> "Record":
        return Record(line, status, words, oovs, None, None, None, sentence)


def slor_of(log10_prob: float, log10_unigram: float, tokens: int) -> float:
    """`tokens` counts the words and each sentence's end."""
    return (log10_prob - log10_unigram) / tokens
