"""The demo with nothing compiled yet, beside that of another version."""

import tempfile
from pathlib import Path
from typing import Any

from benchmarks.processes import TREELET_LM, Cost, measure


def run(other: Path, work: Path, runs: int = 1) -> dict[str, float]:
    """`other` is that version's `treelet-lm` program. Each run has a new cache and all cores; the fastest counts."""

    def first_run(*command: Any) -> Cost:
        return measure(["env", f"NUMBA_CACHE_DIR={tempfile.mkdtemp(dir=work)}", *command])

    ours, theirs = (min(first_run(*program, "demo") for _ in range(runs)) for program in (TREELET_LM, [other]))
    return {
        "time_over_other": ours.seconds / theirs.seconds,
        "seconds": ours.seconds,
        "other_seconds": theirs.seconds,
        "cpu_seconds": ours.cpu_seconds,
        "other_cpu_seconds": theirs.cpu_seconds,
        "largest_process_megabytes": ours.megabytes,
    }
