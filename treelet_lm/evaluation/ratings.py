"""How well the model's scores agree with people's ratings of the same sentences."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from treelet_lm.corpus.sources import one_source
from treelet_lm.corpus.tables import Column, Table, number_in, read_table
from treelet_lm.errors import InputError
from treelet_lm.evaluation.panel import OURS, Measure, Panel, Report, usable
from treelet_lm.evaluation.statistics import FOLDS, RESAMPLES, best_threshold, interval, matthews
from treelet_lm.lines.records import OK
from treelet_lm.lines.sentences import Sentence
from treelet_lm.model.model import Model
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike

_MISSING = ("", "-", ".", "?", "na", "n/a", "#n/a", "nan", "null", "none")
_VERDICTS = {
    **dict.fromkeys(("true", "yes", "good", "grammatical", "acceptable", "correct"), 1.0),
    **dict.fromkeys(("false", "no", "bad", "ungrammatical", "unacceptable", "incorrect"), 0.0),
}


def evaluate_ratings(
    model: Model | PathLike, table: PathLike, column: Column, rating: Column, *, encoding: str = "utf-8", **options: Any
) -> Report:
    """`compare_ratings` on two columns of TSV or CSV, each given by its header or its number from 1."""
    read = read_table(one_source(table, "table", encoding), [column, rating])
    return compare_ratings(model, read.cells(column), _ratings(read, rating), place=read.place, **options)


def compare_ratings(
    model: Model | PathLike,
    sentences: Sequence[Sentence],
    ratings: Sequence[float | None],
    *,
    by: str = Measure.FLUENCY,
    seed: int = 0,
    place: Callable[[int], str] = lambda at: f"sentence {at + 1}",
    **options: Any,
) -> Report:
    """A sentence whose rating is None or NaN is skipped. `options` are those of `Panel`."""
    given = np.array(ratings, float)
    if len(given) != len(sentences) or not len(given):
        raise InputError(f"there are {len(sentences):,} sentences and {len(given):,} ratings; give one for each")
    panel = Panel(model, by=by, seed=seed, **options)
    scores = panel.scores([sentences])
    kept = usable([scores[OURS][0].status, np.where(np.isfinite(given), OK, "unrated")], "sentences", place)
    if len(np.unique(given[kept])) < 2:
        raise InputError(f"{place(0)}: all the sentences have one rating, so nothing can correlate with it")
    counts, results = {"sentences": int(kept.sum()), "skipped": int((~kept).sum())}, {}
    for member, [found] in scores.items():
        measure = panel.measures[member]
        results[member] = _agreement(found.by(measure)[kept], given[kept], seed) | counts | {"by": measure.value}
    return panel.report(results)


def _ratings(table: Table, column: Column) -> list[float | None]:
    ratings = []
    for at, cell in enumerate(table.cells(column)):
        ratings.append(_VERDICTS.get(cell.lower(), number_in(cell)))
        if ratings[-1] is None and cell.lower() not in _MISSING:
            raise InputError(
                f"{table.place(at)}: the rating {cell[:40]!r} is not a number; "
                "check that --rating names the right column, and leave the cell empty where there is no rating"
            )
    return ratings


def _agreement(scores: Array, ratings: Array, seed: int) -> Report:
    from scipy.stats import mannwhitneyu, rankdata

    draws = np.random.default_rng(seed).integers
    resamples = (draws(len(scores), size=len(scores)) for _ in range(RESAMPLES))
    scaled = ratings / np.abs(ratings).max()  # so that no sum overflows
    report = {
        "pearson": _pearson(scores, scaled),
        "interval": interval(np.array([_pearson(scores[rows], scaled[rows]) for rows in resamples])),
        "spearman": _pearson(rankdata(scores), rankdata(ratings)),
    }
    if len(np.unique(ratings)) > 2:
        return report
    is_good = ratings == ratings.max()
    good, bad = scores[is_good], scores[~is_good]
    threshold = best_threshold(good, bad, by_matthews=True)
    return report | {
        "auc": float(mannwhitneyu(good, bad).statistic) / (len(good) * len(bad)),
        "threshold": threshold,
        "mcc_tuned": float(matthews(good, bad, threshold)),
        "mcc": _cross_validated_mcc(scores, is_good),
    }


def _pearson(first: Array, second: Array) -> float:
    """0 if either never varies."""
    from scipy.stats import pearsonr

    return float(pearsonr(first, second).statistic) if np.ptp(first) and np.ptp(second) else 0.0


def _cross_validated_mcc(scores: Array, is_good: Array) -> float:
    """Each sentence is judged by a threshold that was tuned on the other folds."""
    fold, margins = np.arange(len(scores)) % FOLDS, np.empty(len(scores))
    for held_out in (fold == number for number in np.unique(fold)):
        threshold = best_threshold(scores[~held_out & is_good], scores[~held_out & ~is_good], by_matthews=True)
        margins[held_out] = scores[held_out] - threshold
    return float(matthews(margins[is_good], margins[~is_good], 0.0))
