"""Telling real sentences from false ones by their fluency: each alone by a threshold, and in pairs."""

from collections.abc import Sequence
from typing import Any

from treelet_lm.corpus.text import read_sentences
from treelet_lm.errors import InputError
from treelet_lm.evaluation.panel import OURS, Measure, Panel, Report, Scores, usable
from treelet_lm.evaluation.segment_files import Text
from treelet_lm.evaluation.statistics import TIE, best_threshold, matthews, outcomes, threshold_accuracy
from treelet_lm.model.model import Model
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike
from treelet_lm.support.progress import log


def classify(
    model: Model | PathLike,
    dev: tuple[PathLike, PathLike],
    test: tuple[PathLike, PathLike],
    *,
    encoding: str = "utf-8",
    input_format: str | None = None,
    **options: Any,
) -> Report:
    """`classify_texts` on files. `dev` and `test` are each (good, bad)."""
    texts = [
        Text(str(path), list(read_sentences(path, encoding=encoding, input_format=input_format)))
        for path in (*dev, *test)
    ]
    return classify_texts(model, texts[:2], texts[2:], **options)


def classify_texts(
    model: Model | PathLike, dev: Sequence[Text], test: Sequence[Text], *, by: str = Measure.FLUENCY, **options: Any
) -> Report:
    """Tune a threshold on `dev` and apply it to `test`. `options` are those of `Panel`."""
    texts, measure = [_trimmed(text) for text in (*dev, *test)], Measure(by)
    is_paired = len(texts[2].lines) == len(texts[3].lines)
    if not is_paired:
        log.warning("%s and %s differ in length, so there is no pairwise accuracy.", test[0].name, test[1].name)
    panel = Panel(model, **options)
    scores = panel.scores([text.lines for text in texts])
    kept = [_usable(text, found) for text, found in zip(texts, scores[OURS], strict=True)]
    results = {}
    for judge, found in scores.items():
        dev_good, dev_bad, good, bad = (one.by(measure)[lines] for one, lines in zip(found, kept, strict=True))
        threshold = best_threshold(dev_good, dev_bad)
        both = kept[2] & kept[3] if is_paired else slice(0)
        wins = outcomes(found[2].by(measure)[both], found[3].by(measure)[both])
        results[judge] = {
            "accuracy": threshold_accuracy(good, bad, threshold),
            "baseline": max(len(good), len(bad)) / (len(good) + len(bad)),
            "mcc": float(matthews(good, bad, threshold)),
            "pairwise_accuracy": float(wins.mean()) if len(wins) else None,
            "threshold": threshold,
            "by": measure.value,
            "dev_accuracy": threshold_accuracy(dev_good, dev_bad, threshold),
            "good": len(good),
            "bad": len(bad),
            "pairs": len(wins),
            "ties": int((wins == TIE).sum()),
            "skipped": sum(int((~lines).sum()) for lines in kept),
        }
    return panel.report(results)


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
