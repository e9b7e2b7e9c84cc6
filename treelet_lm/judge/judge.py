"""A learned judge: what it says of a line, and why."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.errors import InputError, SettingError
from treelet_lm.judge.features import FeatureSet, Span, Weights, keys_of
from treelet_lm.judge.file import checksum_of, read_arrays, write_arrays
from treelet_lm.judge.lsvm_features import LsvmFeatures
from treelet_lm.judge.plain_text import plain_sentences
from treelet_lm.judge.rerank_features import RerankFeatures
from treelet_lm.judge.treelet_features import TreeletFeatures
from treelet_lm.judge.tsg_features import TsgFeatures
from treelet_lm.lines.batch import Bursts
from treelet_lm.lines.records import Record, Scores, records_in
from treelet_lm.lines.sentences import Sentence, is_parsable, many
from treelet_lm.lines.settings import Settings
from treelet_lm.model.model import Model
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike
from treelet_lm.support.parallel import batched, ordered_map

FEATURE_SETS: dict[str, type[FeatureSet]] = {
    "treelet": TreeletFeatures,
    "rerank": RerankFeatures,
    "tsg": TsgFeatures,
    "lsvm": LsvmFeatures,
}
LINES_A_TASK = 32

_LONGEST_MARKED, _MARKS_A_SENTENCE = 4, 2


class Mark(NamedTuple):
    """A few words that counted against their line."""

    begin: int  # among the line's `tokens`
    end: int
    log_odds: float  # of all the patterns within them
    reason: str  # the one that weighs most


class Judge:
    """Tells lines of a good kind from those of a bad one. `learn_judge` makes one, and `open_judge` reads one.

    `about` has the name of its `features`, its `heaviest` ones, and its `accuracy` on held-out examples.
    """

    def __init__(self, model: Model, about: dict[str, Any], arrays: dict[str, Array]) -> None:
        self.model, self.about, self._arrays = model, about, arrays
        self.features = FEATURE_SETS[about["features"]](model, arrays)
        self.weights = Weights(arrays["keys"], arrays["weights"].astype(float), about["bias"])

    @cached_property
    def signature(self) -> str:
        return f"judge:{checksum_of(self.about, self._arrays)[:8]}|features:{self.about['features']}"

    def save(self, path: PathLike) -> None:
        write_arrays(path, self.about, self._arrays)

    def log_odds(
        self, lines: Iterable[Sentence], *, jobs: int | None = None, **settings: Any
    ) -> Iterator[float | None]:
        """For each line, the natural log odds that it is of the good kind; None if it is blank or too long.

        Of the settings, only `tokenized` and `split` play a part.
        """
        chosen = self.model.settings.updated(**settings)
        batches = ordered_map(lambda some: self._log_odds(some, chosen), batched(many(lines), LINES_A_TASK), jobs)
        return (odds for batch in batches for odds in batch)

    def records(self, bursts: Bursts, settings: Settings, jobs: int | None) -> Iterator[Record]:
        """Those of `Model.score_batch`, each with its `judge`."""
        if settings.method == "given":
            raise SettingError("a judge parses text for itself, so it cannot go with --method given")

        def amend(records: list[Record]) -> list[Record]:
            odds = self._log_odds([record.sentence for record in records], settings)
            return [record._replace(judge=one) for record, one in zip(records, odds, strict=True)]

        methods = self.model.methods
        return records_in(methods.case_check.watch(methods.scores(bursts, settings, jobs, amend=amend), Scores.texts))

    def _log_odds(self, lines: Iterable[Sentence], settings: Settings) -> list[float | None]:
        parsed = parsed_lines(self.model, type(self.features), lines, settings)
        return [self.weights.total(self.features.row(line, self.weights)) if line else None for line in parsed]

    def marks(self, line: Sentence, **settings: Any) -> tuple[list[str], list[Mark]]:
        """The tokens that the judge read, and in each sentence the phrases that counted most against the line."""
        [parsed] = parsed_lines(self.model, type(self.features), [line], self.model.settings.updated(**settings))
        tokens: list[str] = []
        marks: list[Mark] = []
        for sentence in parsed:
            names, spans = zip(*self.features.patterns(sentence, self.weights), strict=True)
            marks += _worst_phrases(names, np.array(spans) + len(tokens), self.weights.of(keys_of(names)))
            tokens += sentence.tokens
        return tokens, sorted(marks)


def open_judge(judge: Judge | PathLike, model: Model | PathLike) -> Judge:
    """It is refused with any model but the one that it was learned with."""
    model = model if isinstance(model, Model) else Model(model)
    about, arrays = (judge.about, judge._arrays) if isinstance(judge, Judge) else read_arrays(judge)
    if about["model"] != model.digest:
        raise InputError(
            f"{'the judge' if isinstance(judge, Judge) else judge}: was learned with another model "
            f"({about['model']}) than {model.path} ({model.digest}); give that model, or learn the judge again"
        )
    return Judge(model, about, arrays)


def parsed_lines(
    model: Model, features: type[FeatureSet], lines: Iterable[Sentence], settings: Settings
) -> list[list[Any]]:
    """What these features make of each sentence of each line. A line that is blank or too long has none."""
    split = [plain_sentences(model, line, settings) for line in lines]
    split = [sentences if all(map(is_parsable, sentences)) else [] for sentences in split]
    parsed = iter(features.parsed(model, [tokens for line in split for tokens in line]) if any(split) else ())
    return [list(islice(parsed, len(line))) for line in split]


def _worst_phrases(names: tuple[str, ...], spans: Array, weights: Array) -> list[Mark]:
    """Short spans that do not overlap, by the sum of the weights within them."""
    candidates = []
    short: set[Span] = {(begin, end) for begin, end in spans.tolist() if end - begin <= _LONGEST_MARKED}
    for begin, end in sorted(short):
        within = np.where((spans[:, 0] >= begin) & (spans[:, 1] <= end), weights, 0.0)
        candidates.append(Mark(begin, end, math.fsum(within), names[within.argmin()]))
    marks: list[Mark] = []
    for mark in sorted(candidates, key=lambda mark: mark.log_odds):
        if mark.log_odds < 0 and all(mark.end <= other.begin or other.end <= mark.begin for other in marks):
            marks.append(mark)
    return marks[:_MARKS_A_SENTENCE]
