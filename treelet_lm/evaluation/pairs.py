"""Minimal pairs: how often the good sentence outscores the bad one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.corpus.sources import Inputs
from treelet_lm.corpus.tables import Column
from treelet_lm.errors import InputError
from treelet_lm.evaluation.pair_files import Pair, read_pairs
from treelet_lm.evaluation.panel import OURS, Measure, Panel, Report, cells_of, columns_of, usable
from treelet_lm.evaluation.statistics import TIE, outcomes
from treelet_lm.model.model import Model
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike


class PairsResult(NamedTuple):
    report: Report
    pairs: list[Pair]
    columns: dict[str, Array]  # per pair: `good_score`, `bad_score` and `correct`, and KenLM's likewise

    def rows(self) -> Iterator[dict[str, Any]]:
        columns = {name: cells_of(column) for name, column in self.columns.items()}
        for at, pair in enumerate(self.pairs):
            cells = {name: column[at] for name, column in columns.items()}
            yield {"group": pair.group, **cells, "good": pair.good, "bad": pair.bad}


def evaluate_pairs(
    model: Model | PathLike,
    inputs: Inputs,
    *,
    good: Column | None = None,
    bad: Column | None = None,
    encoding: str = "utf-8",
    exclude: Iterable[str] | None = (),
    **options: Any,
) -> PairsResult:
    """`compare_pairs` on files. `good` and `bad` name the columns, where a header does not say which they are."""
    return compare_pairs(model, read_pairs(inputs, encoding, exclude, good, bad), **options)


def compare_pairs(
    model: Model | PathLike, pairs: Iterable[Sequence[str]], *, by: str = Measure.LOG_PROB, **options: Any
) -> PairsResult:
    """Each pair is (good, bad), or (good, bad, group). A tie counts half. `options` are those of `Panel`."""
    listed = [Pair(*pair) for pair in pairs]
    if not listed:
        raise InputError("there are no pairs to compare")
    panel = Panel(model, by=by, **options)
    sides = [pair.good for pair in listed], [pair.bad for pair in listed]
    scores = panel.scores(sides)
    statuses = [side.status for side in scores[OURS]]
    judged = usable(statuses, "pairs", lambda at: listed[at].place or f"pair {at + 1}")
    kept = [listed[at] for at in np.flatnonzero(judged)]
    has_oovs = judged & (sum(side.oovs for side in scores[OURS]) > 0)
    unknown = sum(_differs_in_unknown_word(panel, listed[at]) for at in np.flatnonzero(has_oovs))
    results: dict[str, Report] = {}
    columns: dict[str, Array] = {}
    for member, (good, bad) in scores.items():
        measure = panel.measures[member]
        correct = np.where(judged, outcomes(good.by(measure), bad.by(measure)), np.nan)
        columns |= columns_of(member, good_score=good.by(measure), bad_score=bad.by(measure), correct=correct)
        results[member] = {
            **_tally(correct[judged]),
            "skipped": len(listed) - len(kept),
            "differ_in_unknown_word": unknown,
            "by": measure.value,
            "groups": _tallies([pair.group for pair in kept], correct[judged]),
            "categories": _tallies([pair.category for pair in kept], correct[judged]),
        }
    return PairsResult(panel.report(results), listed, columns)


def _differs_in_unknown_word(panel: Panel, pair: Pair) -> bool:
    """Such a pair is decided by spelling or by chance, more than by grammar."""
    good, bad = (Counter(panel.model.tokens(sentence, **panel.keywords)) for sentence in pair[:2])
    return any(token not in panel.model for token in (good - bad) + (bad - good))


def _tally(correct: Array) -> Report:
    return {"accuracy": float(correct.mean()), "pairs": len(correct), "ties": int((correct == TIE).sum())}


def _tallies(names: list[str], correct: Array) -> dict[str, Report]:
    members: dict[str, list[int]] = {}
    for at, name in enumerate(names):
        members.setdefault(name, []).append(at)
    return {name: _tally(correct[members[name]]) for name in sorted(members) if name}
