"""Each word's log probability after those before it, perhaps interpolated with an n-gram model's. Logs are natural."""

from typing import Any, NamedTuple

import numpy as np

from treelet_lm.incremental.prefix_parser import PrefixParser
from treelet_lm.lines.batch import Lines
from treelet_lm.lines.kenlm_scores import Ngrams
from treelet_lm.lines.records import Record
from treelet_lm.support.arrays import Array


class WordScorer(NamedTuple):
    chart: PrefixParser
    ngrams: Ngrams | None
    weight: float  # of the n-gram model

    def logs(self, lines: Lines) -> list[Array]:
        """For each sentence to score, (words + 1, 2): the syntactic and the lexical part of each word and of the end.

        The lexical part includes an unknown word's spelling.
        """
        sentences = self.chart.read_sentences(lines.of_parsable(lines.encoded.ids))
        for logs, spelling in zip(sentences, lines.of_parsable(lines.encoded.spelling), strict=True):
            logs[:-1, 1] += spelling
        if self.ngrams:
            for logs, theirs in zip(sentences, self.ngrams.logs(lines, self.ngrams.seen(lines)), strict=True):
                total = self.interpolated(logs.sum(axis=1), theirs)
                logs[:, 0] = self.interpolated(logs[:, 0], 0.0)  # an n-gram model spends nothing on syntax
                logs[:, 1] = total - logs[:, 0]
        return sentences

    def records(self, lines: Lines) -> list[Record]:
        return lines.records(np.array([logs.sum() for logs in self.logs(lines)]))

    def interpolated(self, ours: Any, theirs: Any) -> Any:
        """log((1 - weight) * exp(ours) + weight * exp(theirs)), of numbers or arrays."""
        with np.errstate(divide="ignore"):
            return np.logaddexp(ours + np.log1p(-self.weight), theirs + np.log(self.weight))
