"""Scoring the same text with our model and, if asked, with KenLM. Every comparison starts here."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.errors import InputError, SettingError
from treelet_lm.evaluation.kenlm import KenlmModel
from treelet_lm.language.sentences import split_sentences
from treelet_lm.model.case import is_cased
from treelet_lm.model.model import Model
from treelet_lm.model.records import EMPTY, OK, Record, slor_of
from treelet_lm.model.sentences import Sentence
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike
from treelet_lm.support.reporting import log, progress

JUDGING_MIX = "judging"
OURS, KENLM = "treelet", "kenlm"
TITLES = {OURS: "Treelet", KENLM: "KenLM"}

Report = dict[str, Any]  # what `--json` prints

_WORDS_THAT_SHOW_CASE = 20
_SHARED = ("model:", "tok:", "case:", "version:")


class Measure(StrEnum):
    LOG_PROB = "log-prob"
    SLOR = "slor"


class Scores(NamedTuple):
    """One judge's view of some lines. The logarithms are NaN unless the status is `ok`."""

    status: Array  # the same for all judges, so that they are compared on the same lines
    words: Array
    oovs: Array
    log10_prob: Array
    slor: Array

    def by(self, measure: str) -> Array:
        return self.slor if Measure(measure) == Measure.SLOR else self.log10_prob

    def take(self, lines: Array | slice) -> "Scores":
        return Scores(*(column[lines] for column in self))


class Judge(NamedTuple):
    signature: str
    score_batch: Callable[[Iterable[Sentence]], Iterator[Record]]


class Panel:
    """The judges, by name. Ours uses its `judging` mix if it has one, unless `mix` names another."""

    def __init__(
        self, model: Model | PathLike, kenlm: PathLike | None = None, jobs: int | None = None, **settings: Any
    ) -> None:
        self.model = model if isinstance(model, Model) else Model(model)
        settings = {name: value for name, value in settings.items() if value is not None}
        if JUDGING_MIX in self.model.contents.contexts.config.mixes:
            settings.setdefault("mix", JUDGING_MIX)
        chosen = self.model.settings.updated(**settings)
        if chosen.method == "given":
            raise SettingError("--method given needs trees, and this command compares text; choose another")
        self.model.scorer(chosen.mix)  # refuses an unknown mix before any work
        self._tokenized = chosen.tokenized
        self.judges = {
            OURS: Judge(self.model.signature(**settings), partial(self.model.score_batch, jobs=jobs, **settings))
        }
        if kenlm is not None:
            theirs = KenlmModel(kenlm, self.model)
            for mismatch in theirs.mismatches():
                log.warning(mismatch)
            self.judges[KENLM] = Judge(self._kenlm_signature(theirs), partial(theirs.score_batch, **settings))

    def scores(self, texts: Sequence[Sequence[Sentence]], *, split: bool = False) -> dict[str, list[Scores]]:
        """For each judge, the scores of each text. A sentence is scored once, however often it occurs.

        With `split`, a line of several sentences gets the sum of their scores.
        """
        distinct: dict[tuple[str, ...], int] = {}
        parts: dict[Sentence, list[int]] = {}
        lines = [line if isinstance(line, str) else tuple(line) for text in texts for line in text]
        for line in lines:
            if line not in parts:
                sentences = split_sentences(line) if split and isinstance(line, str) else [line]
                tokenised = (tuple(self.model.tokens(one, self._tokenized)) for one in sentences)
                parts[line] = [distinct.setdefault(tokens, len(distinct)) for tokens in tokenised if tokens]
        records = {name: _records(judge, list(distinct)) for name, judge in self.judges.items()}
        failures = {at: one.status for found in records.values() for at, one in enumerate(found) if one.status != OK}
        statuses = [
            next((failures[at] for at in parts[line] if at in failures), OK if parts[line] else EMPTY) for line in lines
        ]
        ends = np.cumsum([len(text) for text in texts]).tolist()
        summed = {name: _summed(found, [parts[line] for line in lines], statuses) for name, found in records.items()}
        return {
            name: [scores.take(slice(end - len(text), end)) for text, end in zip(texts, ends, strict=True)]
            for name, scores in summed.items()
        }

    def _kenlm_signature(self, kenlm: KenlmModel) -> str:
        """Our model gives it the tokens and the unigram."""
        shared = [part for part in self.judges[OURS].signature.split("|") if part.startswith(_SHARED)]
        return "|".join([f"kenlm:{os.path.basename(kenlm.path)}", f"order:{kenlm.order}", *shared])

    def report(self, results: dict[str, Report]) -> Report:
        """Our result, with KenLM's under `kenlm`, and each with its signature."""
        signed = {name: {**result, "signature": self.judges[name].signature} for name, result in results.items()}
        return {**signed.pop(OURS), **signed}


def is_lower_cased(text: str) -> bool:
    """False of a text too short to tell."""
    is_long = len(text.split(maxsplit=_WORDS_THAT_SHOW_CASE)) > _WORDS_THAT_SHOW_CASE
    return is_long and not is_cased(text)


def by_judge(report: Report) -> dict[str, Report]:
    """Undoes `Panel.report`."""
    return {OURS: report, **({KENLM: report[KENLM]} if KENLM in report else {})}


def columns_of(judge: str, **columns: Array) -> dict[str, Array]:
    return {name if judge == OURS else f"{judge}_{name}": column for name, column in columns.items()}


def cells_of(column: Array) -> list[Any]:
    """With None for NaN."""
    return [cell if cell == cell else None for cell in column.tolist()]


def usable(statuses: Sequence[Array], unit: str, place: Callable[[int], str]) -> Array:
    """Which items are `ok` in every one of `statuses`. The others are reported."""
    table = np.array(statuses)
    kept = (table == OK).all(axis=0)
    skipped = np.flatnonzero(~kept)
    if len(skipped):
        causes = Counter(table[(table[:, skipped] != OK).argmax(axis=0), skipped].tolist())
        why = ", ".join(f"{number:,} {status}" for status, number in causes.items())
        if not kept.any():
            raise InputError(f"{place(0)}: none of the {unit} can be scored ({why})")
        first = place(int(skipped[0]))
        log.warning(f"Skipped {len(skipped):,} of {len(kept):,} {unit} (%s), the first at %s.", why, first)
    return kept


def _records(judge: Judge, sentences: list[tuple[str, ...]]) -> list[Record]:
    records = []
    with progress("Scoring", "sentences", len(sentences)) as advance:
        for record in judge.score_batch(sentences):
            records.append(record)
            advance(1)
    return records


def _summed(records: list[Record], parts: list[list[int]], statuses: list[str]) -> Scores:
    """`parts` lists each line's records."""
    sentences = np.array([len(part) for part in parts], np.int64)
    table = np.array([(one.words, one.oovs, one.log10_prob, one.log10_unigram) for one in records], float)
    sums = np.zeros((len(parts), 4))
    used = np.array([at for part in parts for at in part], np.int64)
    np.add.at(sums, np.repeat(np.arange(len(parts)), sentences), table.reshape(-1, 4)[used])
    status = np.array(statuses, str)
    sums[status != OK, 2:] = np.nan
    words, oovs, prob, unigram = sums.T
    return Scores(
        status, words.astype(np.int64), oovs.astype(np.int64), prob, slor_of(prob, unigram, words + sentences)
    )
