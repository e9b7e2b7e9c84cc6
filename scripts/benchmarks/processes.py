"""Timing whole commands."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

TREELET_LM = [sys.executable, "-m", "treelet_lm"]

# Linux starts a child's peak memory at its parent's, so a small process stands between.
_MEASURE = """
import resource, subprocess, sys, time
with open(sys.argv[1], "rb") as source, open(sys.argv[2], "wb") as output:
    started = time.perf_counter()
    ran = subprocess.run(sys.argv[3:], stdin=source, stdout=output, stderr=subprocess.PIPE)
    seconds = time.perf_counter() - started
if ran.returncode:
    sys.exit(ran.stderr.decode())
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # peak resident memory


def measure(
    command: list[Any], source: Path | str = os.devnull, output: Path | str = os.devnull, runs: int = 1
) -> Cost:
    """The fastest of `runs` runs."""
    arguments = [sys.executable, "-S", "-c", _MEASURE, *map(str, [source, output, *command])]
    seconds, cpu, peak = min(
        [float(figure) for figure in subprocess.check_output(arguments).split()] for _ in range(runs)
    )
    return Cost(seconds, cpu, peak / (2**20 if sys.platform == "darwin" else 2**10))


def seconds_of(work: Any, *arguments: Any) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started
