"""Scoring the same text with our model and, if asked, with KenLM. Every comparison starts here."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, NoReturn

import numpy as np

from treelet_lm.errors import InputError, SettingError
from treelet_lm.evaluation.kenlm_model import KenlmModel
from treelet_lm.judge.judge import LINES_A_TASK, Judge, open_judge
from treelet_lm.judge.parses import JUDGING_MIX
from treelet_lm.lines.batch import Lines, in_batches
from treelet_lm.lines.case import is_cased
from treelet_lm.lines.records import OK, TOO_LONG, Record
from treelet_lm.lines.sentences import Sentence
from treelet_lm.model.model import Model
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike
from treelet_lm.support.progress import log, progress

OURS, KENLM = "treelet", "kenlm"
TITLES = {OURS: "Treelet", KENLM: "KenLM"}

Report = dict[str, Any]  # what `--json` prints

_WORDS_THAT_SHOW_CASE = 20
_SHARED = ("model:", "tok:", "split:", "case:", "version:")  # what our model decides for KenLM and a judge too


class Measure(StrEnum):
    FLUENCY = "fluency"
    SLOR = "slor"
    LOG_PROB = "log-prob"
    JUDGE = "judge"  # chosen by giving one

    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        raise SettingError(f"there is no measure {value!r}; choose from fluency, slor, log-prob")

    @property
    def column(self) -> str:
        return "log10_prob" if self == Measure.LOG_PROB else self.value

    @property
    def label(self) -> str:
        return {"slor": "SLOR", "log-prob": "log10 probability", "judge": "log odds"}.get(self.value, self.value)


class Scores(NamedTuple):
    """One member's view of some lines. The logarithms are NaN unless the status is `ok`."""

    status: Array  # the same for all members, so that they are compared on the same lines
    words: Array
    oovs: Array
    log10_prob: Array
    slor: Array
    fluency: Array
    judge: Array  # its log odds; NaN if there is none

    def by(self, measure: str) -> Array:
        return getattr(self, Measure(measure).column)

    def take(self, lines: Array | slice) -> "Scores":
        return Scores(*(column[lines] for column in self))


class Panel:
    """Its members, by name: our model and maybe KenLM's.

    Ours uses its `judging` mix if it has one, unless `mix` or the `Model` names another. With a `judge`, that takes the
    place of `by` for our model, whose other scores are then left out unless `all_scores` asks for them.
    """

    def __init__(
        self,
        model: Model | PathLike,
        kenlm: PathLike | None = None,
        jobs: int | None = None,
        *,
        by: str = Measure.FLUENCY,
        judge: Judge | PathLike | None = None,
        all_scores: bool = False,
        **settings: Any,
    ) -> None:
        if Measure(by) == Measure.JUDGE:
            raise SettingError("give the judge itself with --judge, and leave out --by")
        self.model = model if isinstance(model, Model) else Model(model)
        settings = {name: value for name, value in settings.items() if value is not None}
        if not self.model.has_own_mix and JUDGING_MIX in self.model.contents.contexts.config.mixes:
            settings.setdefault("mix", JUDGING_MIX)
        chosen = self.model.settings.updated(**settings)
        if chosen.method == "given":
            raise SettingError("--method given needs trees, and this command compares text; choose another")
        self.model.scorer(chosen.mix)  # refuses an unknown mix before any work
        self.keywords, self.settings, self._jobs = settings, chosen, jobs
        self.judge = None if judge is None else open_judge(judge, self.model)
        self.measures = {OURS: Measure.JUDGE if self.judge else Measure(by), KENLM: Measure(by)}
        self.members: dict[str, Callable[[Iterable[Sentence]], Iterator[Record]]] = {
            OURS: partial(self.model.score_batch, jobs=jobs, **settings)
        }
        own = self.model.signature(**settings).split("|")
        shared = [part for part in own if part.startswith(_SHARED)]
        if self.judge and not all_scores:
            self.members[OURS], own = self._unscored, shared
        self._signatures = {OURS: "|".join([self.judge.signature, *own] if self.judge else own)}
        if kenlm is not None:
            theirs = KenlmModel(kenlm, self.model)
            for mismatch in theirs.mismatches():
                log.warning(mismatch)
            self._signatures[KENLM] = "|".join([f"kenlm:{os.path.basename(kenlm)}", f"order:{theirs.order}", *shared])
            self.members[KENLM] = partial(theirs.score_batch, **settings)

    def _unscored(self, texts: Iterable[Sentence]) -> Iterator[Record]:
        """Only with their statuses and counts."""

        def counted(lines: Lines) -> list[Record]:
            records = lines.records(np.zeros(len(lines.parsable)))
            return [record._replace(log10_prob=None, slor=None, fluency=None) for record in records]

        return chain.from_iterable(in_batches(counted, self.model.contents, [texts], self.settings, LINES_A_TASK, 1))

    def scores(
        self, texts: Sequence[Sequence[Sentence]], advance: Callable[[int], None] | None = None
    ) -> dict[str, list[Scores]]:
        """For each member, the scores of each text. A line is scored once, however often it occurs.

        A caller that has a `progress` of its own gives its `advance`, which then counts the lines.
        """
        if advance is None:
            with progress("Scoring", "sentences", sum(map(len, texts))) as advance:
                return self.scores(texts, advance)
        distinct: dict[Sentence, int] = {}
        places = [[distinct.setdefault(_hashable(line), len(distinct)) for line in text] for text in texts]
        copies = Counter(chain.from_iterable(places))
        ours = self.members[OURS](list(distinct))
        if self.judge:
            odds = self.judge.log_odds(list(distinct), jobs=self._jobs, **self.keywords)
            ours = map(_with_odds, ours, odds)
        records: dict[str, list[Record]] = {OURS: []}
        for place, record in enumerate(ours):
            records[OURS].append(record)
            advance(copies[place])
        if KENLM in self.members:  # which takes next to no time
            records[KENLM] = list(self.members[KENLM](list(distinct)))
        by_line = zip(*records.values(), strict=True)
        status = [next((one.status for one in line if one.status != OK), OK) for line in by_line]
        scores = {name: _scores(found, np.array(status, str)) for name, found in records.items()}
        return {name: [found.take(np.array(lines, np.int64)) for lines in places] for name, found in scores.items()}

    def report(self, results: dict[str, Report]) -> Report:
        """Our result, with KenLM's under `kenlm`, and each with its signature."""
        signed = {name: {**result, "signature": self._signatures[name]} for name, result in results.items()}
        return {**signed.pop(OURS), **signed}


def segment_panel(model: Model | PathLike, **options: Any) -> Panel:
    """For MT, where a segment may hold several sentences even if it is tokenised."""
    options["split"] = "sentences"
    return Panel(model, **options)


def is_lower_cased(text: str) -> bool:
    """False of a text too short to tell."""
    is_long = len(text.split(maxsplit=_WORDS_THAT_SHOW_CASE)) > _WORDS_THAT_SHOW_CASE
    return is_long and not is_cased(text)


def by_member(report: Report) -> dict[str, Report]:
    """Undoes `Panel.report`."""
    return {OURS: report, **({KENLM: report[KENLM]} if KENLM in report else {})}


def columns_of(member: str, **columns: Array) -> dict[str, Array]:
    return {name if member == OURS else f"{member}_{name}": column for name, column in columns.items()}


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


def _with_odds(record: Record, odds: float | None) -> Record:
    """A judge may cut a line a little differently, and so find a sentence too long."""
    return record._replace(judge=odds, status=TOO_LONG if odds is None and record.status == OK else record.status)


def _scores(records: list[Record], status: Array) -> Scores:
    counts = np.array([(one.words, one.oovs) for one in records], np.int64).reshape(-1, 2)
    logs = np.array([(one.log10_prob, one.slor, one.fluency, one.judge) for one in records], float).reshape(-1, 4)
    logs[status != OK] = np.nan
    return Scores(status, *counts.T, *logs.T)


def _hashable(line: Sentence) -> Sentence:
    return line if isinstance(line, str) else tuple(line)
