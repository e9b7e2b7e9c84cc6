"""Sentences a second, on one core, beside the BLLIP parser."""

import sys
from pathlib import Path

from benchmarks.bllip import bllip_parses
from benchmarks.processes import TREELET_LM, measure, seconds_of
from benchmarks.texts import spread, tokens_in, write_lines
from treelet_lm import Model


def run(
    model: Path, paper_model: Path, text: Path, bllip: Path, work: Path, sample: int = 100, python: str = sys.executable
) -> dict[str, float]:
    """Ours are whole commands on all of the tokenised `text`, start-up and tokenising included.

    BLLIP parses an evenly spread `sample`, and its time is scaled by our own times for the sample and for the whole.
    `python` is an interpreter that has bllipparser.
    """
    sentences = list(tokens_in(text))
    few, lines = spread(sentences, sample), write_lines(sentences, work / "text")
    opened = Model(model)
    opened.score(few[0])
    batch = seconds_of(lambda: list(opened.score_batch(sentences, jobs=1)))
    scale = batch / seconds_of(lambda: list(opened.score_batch(few, jobs=1)))
    figures = {
        "loop_over_batch": batch / seconds_of(lambda: [opened.score(tokens) for tokens in sentences]),
        "two_cores_over_one": batch / seconds_of(lambda: list(opened.score_batch(sentences, jobs=2))),
    }
    theirs = {k: scale * bllip_parses(python, bllip, few, k)[0] for k in (1, 1000)}
    commands = {
        "forest": (["score", model], 1000),
        "kbest": (["score", paper_model, "--method", "kbest"], 1000),
        "one_best": (["parse", model, "--split", "lines"], 1),
    }
    for name, (arguments, k) in commands.items():
        command = [*TREELET_LM, *arguments, "--jobs", "1"]
        measure(command, write_lines(few[:1], work / "first"))  # compiles, if need be
        seconds = measure(command, lines).seconds
        figures |= {f"{name}_over_bllip_{k}": theirs[k] / seconds, f"{name}_per_second": len(sentences) / seconds}
    return figures | {f"bllip_{k}_per_second": len(sentences) / seconds for k, seconds in theirs.items()}
