"""Targeted syntactic evaluation, after SyntaxGym: whether the surprisals of regions stand as a suite predicts."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.corpus.sources import Inputs
from treelet_lm.evaluation.panel import KENLM, OURS, Panel, Report, usable
from treelet_lm.evaluation.suite_files import METRICS, Item, Suite, read_suites
from treelet_lm.evaluation.suite_formulas import Region
from treelet_lm.lines.records import EMPTY, OK, TOO_LONG
from treelet_lm.model.model import Model
from treelet_lm.support.files import PathLike
from treelet_lm.support.progress import tracked

Reading = list[tuple[int, float]]  # of a sentence: where each token or word starts in it, and its surprisal
Surprisals = dict[Region, float]  # of an item

_FIELDS = {OURS: "surprisal", KENLM: "kenlm_surprisal"}


class SuitesResult(NamedTuple):
    report: Report
    suites: list[Suite]  # with the items that were judged
    surprisals: dict[str, list[list[Surprisals]]]  # by member, for each item of each suite

    def regions(self) -> Iterator[dict[str, Any]]:
        """A row for each region of each sentence."""
        for at, suite in enumerate(self.suites):
            for index, item in enumerate(suite.items):
                for condition, regions in item.conditions.items():
                    for number, content in regions.items():
                        bits = {
                            _FIELDS[member]: found[at][index][Region(condition, number)]
                            for member, found in self.surprisals.items()
                        }
                        place = {"suite": suite.name, "item": item.number, "condition": condition, "region": number}
                        yield {**place, **bits, "content": content}


def evaluate_suites(
    model: Model | PathLike,
    inputs: Inputs,
    *,
    kenlm: PathLike | None = None,
    encoding: str = "utf-8",
    exclude: Iterable[str] | None = (),
    jobs: int | None = None,
    **settings: Any,
) -> SuitesResult:
    """Each file is one suite. `settings` are those of `Model.surprisal`."""
    suites = read_suites(inputs, encoding, exclude)
    settings["method"] = "incremental"
    panel = Panel(model, kenlm, jobs, **settings)
    sentences = sentences_in(suites)
    read = panel.model.surprisal_batch(sentences, unit="token", kenlm=kenlm, jobs=jobs, **panel.keywords)
    read = tracked(read, "Reading", "sentences", len(sentences))
    # A suite's sentence often breaks off, so its end is in no region.
    rows = {sentence: found[:-1] for sentence, found in zip(sentences, read, strict=True)}
    suites, skipped = _judged(suites, rows)
    results, surprisals = {}, {}
    for member in panel.members:
        readings = {text: [(row.start, getattr(row, _FIELDS[member])) for row in found] for text, found in rows.items()}
        surprisals[member] = region_surprisals(suites, readings)
        results[member] = {**summary(suites, surprisals[member]), "skipped": skipped}
    return SuitesResult(panel.report(results), suites, surprisals)


def sentences_in(suites: Iterable[Suite]) -> list[str]:
    """The distinct ones."""
    items = (item for suite in suites for item in suite.items)
    return list(dict.fromkeys(_sentence(regions) for item in items for regions in item.conditions.values()))


def region_surprisals(suites: Iterable[Suite], readings: dict[str, Reading]) -> list[list[Surprisals]]:
    return [[_of_item(item, suite.metric, readings) for item in suite.items] for suite in suites]


def summary(suites: Sequence[Suite], surprisals: Sequence[Sequence[Surprisals]]) -> Report:
    by_name: dict[str, Report] = {}
    for suite, items in zip(suites, surprisals, strict=True):
        holds = np.array([[formula.holds(item.__getitem__) for formula in suite.predictions] for item in items])
        by_name[suite.name] = {
            "accuracy": float(holds.all(axis=1).mean()),
            "items": len(items),
            "predictions": holds.mean(axis=0).tolist(),
            "formulas": [formula.text for formula in suite.predictions],
        }
    return {
        "accuracy": fmean(one["accuracy"] for one in by_name.values()),
        "first_accuracy": fmean(one["predictions"][0] for one in by_name.values()),
        "suites": by_name,
    }


def _sentence(regions: dict[int, str]) -> str:
    return " ".join(filter(None, regions.values()))


def _of_item(item: Item, metric: str, readings: dict[str, Reading]) -> Surprisals:
    """An empty region has a sum of 0, and no mean or other metric: no comparison with that holds."""
    surprisals: Surprisals = {}
    for condition, regions in item.conditions.items():
        ends = list(accumulate(len(text) + bool(text) for text in regions.values()))
        shares: list[list[float]] = [[] for _ in regions]
        for start, bits in readings[_sentence(regions)]:
            shares[bisect_right(ends, start)].append(bits)
        values = [float(METRICS[metric](share)) if share or metric == "sum" else math.nan for share in shares]
        surprisals |= {Region(condition, number): value for number, value in zip(regions, values, strict=True)}
        surprisals[Region(condition, None)] = float(np.nansum(values))
    return surprisals


def _judged(suites: list[Suite], rows: dict[str, list[Any]]) -> tuple[list[Suite], int]:
    """Without the items that have a sentence with no values, and any suite left empty; and how many items went."""

    def status(item: Item) -> str:
        read = [rows[_sentence(regions)] for regions in item.conditions.values()]
        if not all(read):
            return EMPTY
        return OK if all(row.surprisal is not None for one in read for row in one) else TOO_LONG

    places = [f"{suite.name}, item {item.number}" for suite in suites for item in suite.items]
    statuses = np.array([status(item) for suite in suites for item in suite.items])
    is_kept = iter(usable([statuses], "items", places.__getitem__))
    kept = [suite._replace(items=[item for item in suite.items if next(is_kept)]) for suite in suites]
    return [suite for suite in kept if suite.items], int((statuses != OK).sum())
