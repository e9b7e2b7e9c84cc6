"""Telling real sentences from false ones by a score or a learned judge: each alone by a threshold, and in pairs."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from treelet_lm.corpus.text import read_sentences
from treelet_lm.errors import InputError, SettingError
from treelet_lm.evaluation.panel import KENLM, OURS, Measure, Panel, Report, Scores, usable
from treelet_lm.evaluation.segment_files import Text
from treelet_lm.evaluation.statistics import TIE, best_threshold, matthews, outcomes, threshold_accuracy
from treelet_lm.judge.judge import Judge
from treelet_lm.judge.learning import learn_judge
from treelet_lm.model.model import Model
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike, check_writable
from treelet_lm.support.progress import log

Files = tuple[PathLike, PathLike]  # of good sentences, and of bad ones


def classify(
    model: Model | PathLike,
    dev: Files | None = None,
    test: Files | None = None,
    *,
    train: Files | None = None,
    features: str | None = None,
    save: PathLike | None = None,
    encoding: str = "utf-8",
    input_format: str | None = None,
    **options: Any,
) -> Report:
    """`classify_texts` on files. With `train`, it first learns a judge with these `features`, and may `save` it."""
    has_judge = options.get("judge") is not None
    if train and has_judge:
        raise SettingError("--train learns a new judge, so leave out --judge")
    if not train and (features or save):
        raise SettingError("--features and --save are for learning a judge, so they need --train GOOD BAD")
    if not (dev or train or has_judge):
        raise SettingError("give --train GOOD BAD to learn a judge, or --dev GOOD BAD to tune a threshold")
    if not (test or save):
        raise SettingError("give --test GOOD BAD, the sentences to judge" + ", or --save JUDGE" * bool(train))
    if options.get(KENLM) is not None and not dev:
        raise SettingError("--kenlm is judged by a threshold, so it needs --dev GOOD BAD")
    read = partial(read_sentences, encoding=encoding, input_format=input_format)
    texts = [[_trimmed(Text(str(path), list(read(path)))) for path in paths or ()] for paths in (dev, test)]
    if train:
        if save:
            check_writable(save)
        panel = Panel(model, **options)  # refuses wrong options before the long work
        model, jobs, (good, bad) = panel.model, options.get("jobs"), map(read, train)
        options["judge"] = learn_judge(model, good, bad, features or "treelet", jobs=jobs, **panel.keywords)
        if save:
            options["judge"].save(save)
    return classify_texts(model, *texts, **options)


def classify_texts(model: Model | PathLike, dev: Sequence[Text], test: Sequence[Text], **options: Any) -> Report:
    """Tune a threshold on `dev` and apply it to `test`. A judge needs no `dev`. `options` are those of `Panel`."""
    texts = [_trimmed(text) for text in (*dev, *test)]
    is_paired = bool(test) and len(texts[-2].lines) == len(texts[-1].lines)
    if test and not is_paired:
        log.warning("%s and %s differ in length, so there is no pairwise accuracy.", test[0].name, test[1].name)
    panel = Panel(model, **options)
    scores = panel.scores([text.lines for text in texts])
    kept = [_usable(text, found) for text, found in zip(texts, scores[OURS], strict=True)]
    results = {}
    for member, found in scores.items():
        measure = panel.measures[member]
        values = [one.by(measure) for one in found]
        scored = [one[lines] for one, lines in zip(values, kept, strict=True)]
        result = _of_judge(panel.judge) if panel.judge and measure == Measure.JUDGE else {}
        if dev:
            threshold = best_threshold(scored[0], scored[1])
            result |= {"threshold": threshold, "dev_accuracy": threshold_accuracy(scored[0], scored[1], threshold)}
        if test:
            wins = outcomes(*values[-2:])[kept[-2] & kept[-1]] if is_paired else np.empty(0)
            result = _tested(scored[-2], scored[-1], wins, result["threshold"]) | result
        results[member] = result | {"by": measure.value, "skipped": sum(int((~lines).sum()) for lines in kept)}
    return panel.report(results)


def _of_judge(judge: Judge) -> Report:
    return {"threshold": 0.0, "dev_accuracy": judge.about["accuracy"], "heaviest": judge.about["heaviest"]}


def _tested(good: Array, bad: Array, wins: Array, threshold: float) -> Report:
    return {
        "accuracy": threshold_accuracy(good, bad, threshold),
        "baseline": max(len(good), len(bad)) / (len(good) + len(bad)),
        "mcc": float(matthews(good, bad, threshold)),
        "pairwise_accuracy": float(wins.mean()) if len(wins) else None,
        "good": len(good),
        "bad": len(bad),
        "pairs": len(wins),
        "ties": int((wins == TIE).sum()),
    }


def _trimmed(text: Text) -> Text:
    """Without blank lines at its end."""
    lines = list(text.lines)
    while lines and not "".join(lines[-1]).strip():
        lines.pop()
    if not lines:
        raise InputError(f"{text.name}: holds no sentences")
    return Text(text.name, lines)


def _usable(text: Text, scores: Scores) -> Array:
    return usable([scores.status], "sentences", lambda at: f"{text.name}, line {at + 1}")
