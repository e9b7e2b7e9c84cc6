"""Sentences a second, on one core, beside the BLLIP parser."""

import sys
from pathlib import Path

from benchmarks.bllip import bllip_parses
from benchmarks.processes import seconds_of
from benchmarks.texts import spread, tokens_in
from treelet_lm import Model
from treelet_lm.events.config import DEFAULT_MIX
from treelet_lm.parsers.own_parses import own_parses
from treelet_lm.scoring.pruning import PARSING_BEAM
from treelet_lm.support.parallel import batched


def run(
    model: Path, paper_model: Path, text: Path, bllip: Path, sample: int = 200, python: str = sys.executable
) -> dict[str, float]:
    """Both sides take the same evenly spread `sample` of the tokenised `text`. Neither's loading is timed.

    `python` is an interpreter that has bllipparser.
    """
    sentences, opened, paper = spread(list(tokens_in(text)), sample), Model(model), Model(paper_model)
    jobs = {
        "forest": lambda some: list(opened.score_batch(some, jobs=1)),
        "two_cores": lambda some: list(opened.score_batch(some, jobs=2)),
        "loop": lambda some: list(map(opened.score, some)),
        "kbest": lambda some: list(paper.score_batch(some, method="kbest", jobs=1)),
        "one_best": lambda some: [
            own_parses(opened, batch, 1, DEFAULT_MIX, PARSING_BEAM) for batch in batched(some, 32)
        ],
    }
    ours = {}
    for name, job in jobs.items():
        job(sentences[:1])  # compiles, if need be
        ours[name] = seconds_of(job, sentences)
    theirs = {k: bllip_parses(python, bllip, sentences, k)[0] for k in (1, 1000)}
    return {
        "forest_over_bllip_1000": theirs[1000] / ours["forest"],
        "kbest_over_bllip_1000": theirs[1000] / ours["kbest"],
        "one_best_over_bllip_1": theirs[1] / ours["one_best"],
        "two_cores_over_one": ours["forest"] / ours["two_cores"],
        "loop_over_batch": ours["forest"] / ours["loop"],
        "forest_per_second": len(sentences) / ours["forest"],
        "bllip_1000_per_second": len(sentences) / theirs[1000],
    }
