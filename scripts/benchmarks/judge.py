"""How often a learned judge prefers the reference to MT, beside fluency and GPT-2; and how fast it is."""

import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import treelet_lm
from benchmarks.texts import spread
from treelet_lm.corpus.sources import find_sources
from treelet_lm.corpus.tables import read_table
from treelet_lm.evaluation.panel import OURS, Measure
from treelet_lm.evaluation.segment_files import Text, read_segments
from treelet_lm.evaluation.statistics import outcomes
from treelet_lm.lines.typed_words import typed_forms

SYSTEMS = {
    "fr-en": ("JHU", "uedin-wmt13", "rbmt-1"),
    "de-en": ("JHU", "uedin-wmt13", "uedin-syntax"),
    "zh-en": ("Facebook-AI", "Online-A"),
}


def run(
    model: Path, data: Path, work: Path, system: str = "JHU", gpt2: int = 0, save: Path | None = None
) -> dict[str, Any]:
    """The judge learns from the first two thirds of one system from French, and all tests are on the last third.

    GPT-2 is given `gpt2` evenly spread segments of each, as are the figures that end in `sample`. It is judged by
    SLOR with our unigram model, and by its mean log probability for each word. Speeds are in CPU time.
    """
    opened, start = treelet_lm.Model(model), time.process_time()
    good, bad = (text.lines[: len(text.lines) * 2 // 3] for text in _texts(data, "fr-en", [system]))
    judge = treelet_lm.learn_judge(opened, good, bad, jobs=1)
    figures: dict[str, Any] = {"learning_seconds": time.process_time() - start}
    judge.save(path := save or work / "mt.judge")
    figures["kilobytes"] = path.stat().st_size / 1000
    for pair, names in SYSTEMS.items():
        texts = [Text(name, lines[len(lines) * 2 // 3 :]) for name, lines in _texts(data, pair, names)]
        result = treelet_lm.compare_systems(opened, texts[0], texts[1:], judge=judge, jobs=1)
        contest, kept = result.contests[OURS], np.flatnonzero(result.judged)
        sample = np.array(spread(kept.tolist(), gpt2))
        theirs = _gpt2_scores(texts, contest.take(sample), sample) if gpt2 else {}
        for at, name in enumerate(names, 1):
            figures[f"{pair} {name} judge"] = contest.take(kept).rival_wins(at).mean()
            figures[f"{pair} {name} fluency"] = contest.take(kept)._replace(by=Measure.FLUENCY).rival_wins(at).mean()
            if gpt2:
                figures[f"{pair} {name} judge, sample"] = contest.take(sample).rival_wins(at).mean()
            for by, scores in theirs.items():
                figures[f"{pair} {name} GPT-2 {by}, sample"] = outcomes(scores[0], scores[at]).mean()
    lines = spread(list(_texts(data, "fr-en", [])[0].lines[len(good) :]), 300)
    return figures | _marks(judge, data) | _habits(judge, lines) | _speeds(judge, lines, work)


def _texts(data: Path, pair: str, systems: Any) -> list[Text]:
    return read_segments([data / f"mt/{pair}/{name}.txt.gz" for name in ("reference", *systems)])


def _gpt2_scores(texts: list[Text], contest: Any, sample: np.ndarray) -> dict[str, np.ndarray]:
    """(texts, segments). Output of the wrong length loses, as it does for us."""
    from benchmarks.gpt2 import Gpt2

    distinct = list({text.lines[line] for text in texts for line in sample})
    bits = dict(zip(distinct, map(np.sum, Gpt2().word_surprisals(distinct)), strict=True))
    logs = -np.log10(2) * np.array([[bits[text.lines[line]] for line in sample] for text in texts])
    tokens = np.array([one.words + 1 for one in contest.scores])
    unigram = np.array([one.log10_prob - one.slor * (one.words + 1) for one in contest.scores])
    scores = {"SLOR": (logs - unigram) / tokens, "mean": logs / tokens}
    return {by: np.where(contest.is_ruled_out, -np.inf, values) for by, values in scores.items()}


def _marks(judge: treelet_lm.Judge, data: Path) -> dict[str, float]:
    """How often the worst mark overlaps an error that a rater found, and how often a phrase as long would by chance."""
    hits = []
    for target in read_table(find_sources(data / "mt/mqm-grammar.tsv.gz")[0], ["target"]).cells("target"):
        before, span, after = re.split("</?v>", target)
        tokens, marks = judge.marks(before + span + after)
        ends = np.cumsum([len("".join(one.form.split())) for one in typed_forms(before + span + after, tokens, False)])
        begin, end = (len("".join(text.split())) for text in (before, before + span))
        inside = (ends > begin) & (np.append(0, ends[:-1]) < end)
        if marks and span.strip():
            worst = min(marks, key=lambda mark: mark.log_odds)
            overlaps = np.convolve(inside, np.ones(worst.end - worst.begin), "valid") > 0
            hits.append((overlaps[worst.begin], overlaps.mean()))
    return dict(zip(("the worst mark meets the error", "by chance"), np.mean(hits, axis=0), strict=True))


def _habits(judge: treelet_lm.Judge, lines: list[str]) -> dict[str, float]:
    """Of the lines that a change of typing alters, the share whose log odds stay the same."""
    changes: dict[str, Callable[[str], str]] = {
        "curly quotes": lambda line: re.sub(r'"([^"]*)"', r"“\1”", line).replace("'", "’"),
        "single quotes": lambda line: line.replace('"', "'"),
        "spaces before marks": lambda line: re.sub(r"(?<=\w\w\w)([,;:?!](?= )|[.?!]$)", r" \1", line),
        "a small first letter": lambda line: line[:1].lower() + line[1:],
    }
    odds, figures = dict(zip(lines, judge.log_odds(lines, jobs=1), strict=True)), {}
    for name, change in changes.items():
        altered = [line for line in lines if change(line) != line]
        again = list(judge.log_odds(map(change, altered), jobs=1))
        figures[f"unmoved by {name}"] = np.isclose(again, [odds[line] for line in altered]).mean()
    return figures


def _speeds(judge: treelet_lm.Judge, lines: list[str], work: Path) -> dict[str, float]:
    (text := work / "lines.txt").write_text("\n".join(lines), "utf-8")

    def seconds(results: Any) -> float:
        start = time.process_time()
        list(results)
        return time.process_time() - start

    plain, with_judge = (seconds(treelet_lm.score_files(judge.model, text, judge=one, jobs=1)) for one in (None, judge))
    alone = seconds(judge.log_odds(lines, jobs=1))
    return {"speed of score --judge, over score": plain / with_judge, "speed of the judge alone": plain / alone}
