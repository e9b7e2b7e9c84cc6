"""Scoring one sentence, beside the smallest cached Numba program."""

import sys
from pathlib import Path

from benchmarks.processes import TREELET_LM, measure

_SMALLEST = """
import numba

@numba.njit(cache=True)
def successor(number):
    return number + 1

successor(1)
"""


def run(model: Path, work: Path) -> dict[str, float]:
    """Whole processes, the fastest of seven each."""
    (work / "smallest.py").write_text(_SMALLEST)
    (work / "sentence").write_text("The owls of Zennor hunt mice in the old barn.\n")
    ours = measure([*TREELET_LM, "score", model], work / "sentence", runs=7).seconds
    theirs = measure([sys.executable, work / "smallest.py"], runs=7).seconds
    return {
        "time_over_smallest": ours / theirs,
        "seconds": ours,
        "smallest_seconds": theirs,
        "help_seconds": measure([*TREELET_LM, "--help"], runs=7).seconds,
    }
