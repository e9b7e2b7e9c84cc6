"""The SG score of Hu et al. (2020) on SyntaxGym's test suites, beside a KenLM model and GPT-2.

It is the mean, over the suites but three, of how often a suite's first prediction holds.
"""

import re
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.gpt2 import Gpt2
from treelet_lm.evaluation.panel import by_member, columns_of
from treelet_lm.evaluation.suites import evaluate_suites, region_surprisals, sentences_in, summary

LEFT_OUT = ("fgd-embed3", "fgd-embed4", "nn-nv-rpl")
CIRCUITS = {  # by how their suites' names start
    "agreement": ("number",),
    "licensing": ("npi", "reflexive"),
    "garden_paths": ("mvrr", "npz"),
    "gross_state": ("subordination",),
    "center_embedding": ("center",),
    "long_distance": ("fgd", "cleft"),
}


def run(model: Path, kenlm: Path, suites: Path, jobs: int | None = None) -> dict[str, Any]:
    """`suites` is a folder of them. The peers' figures have `kenlm_` and `gpt2_` in front."""
    result = evaluate_suites(model, suites, kenlm=kenlm, jobs=jobs)
    sentences = sentences_in(result.suites)
    readings = {
        sentence: [(word.start(), bits) for word, bits in zip(re.finditer(r"\S+", sentence), found, strict=True)]
        for sentence, found in zip(sentences, Gpt2().word_surprisals(sentences), strict=True)
    }
    reports = by_member(result.report) | {"gpt2": summary(result.suites, region_surprisals(result.suites, readings))}
    figures = {}
    for member, report in reports.items():
        first = {name: one["predictions"][0] for name, one in report["suites"].items() if name not in LEFT_OUT}
        groups = {"sg_score": ("",), **CIRCUITS}
        means = {group: fmean(first[name] for name in first if name.startswith(groups[group])) for group in groups}
        figures |= columns_of(member, **means)
    return figures
