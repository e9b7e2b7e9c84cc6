"""One pass of `phrases` beside gensim's `Phrases`: whole processes, text in to text out."""

import os
import subprocess
import sys
import time
from pathlib import Path

_GENSIM = """
import sys
from gensim.models.phrases import Phrases
from gensim.models.word2vec import LineSentence

lines = LineSentence(sys.argv[1])
phrases = Phrases(lines, min_count=2, threshold=0.5, scoring="npmi").freeze()
for words in lines:
    sys.stdout.buffer.write((" ".join(phrases[words]) + "\\n").encode())
"""
# Linux starts a child's peak memory at its parent's, so a small process stands between.
_MEASURE = """
import resource, subprocess, sys
with open(sys.argv[1], "wb") as output:
    subprocess.run(sys.argv[2:], stdout=output, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def run(text: Path, work: Path) -> dict[str, float]:
    """`speed` and `cpu_speed` are gensim's time over ours; `memory` is our peak over gensim's."""
    work.mkdir(parents=True, exist_ok=True)
    ours = [sys.executable, "-m", "treelet_lm", "phrases", "--passes", "1", "--quiet"]
    subprocess.run(ours, input=b"a b\na b\n", stdout=subprocess.DEVNULL, check=True)  # compiles, if need be
    outputs = work / "phrases.ours.txt", work / "phrases.gensim.txt"
    seconds, cpu, peak = _measure([*ours, os.fspath(text)], outputs[0])
    their_seconds, their_cpu, their_peak = _measure(
        [sys.executable, "-c", _GENSIM, os.fspath(text)], outputs[1]
    )
    return {
        "speed": their_seconds / seconds,
        "cpu_speed": their_cpu / cpu,
        "memory": peak / their_peak,
        "seconds": seconds,
        "gensim_seconds": their_seconds,
        "megabytes": peak,
        "gensim_megabytes": their_peak,
        "same_lines": _share_of_same_lines(*outputs),
    }


def _measure(command: list[str], output: Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes."""
    started = time.perf_counter()
    cpu, peak = subprocess.check_output(
        [sys.executable, "-S", "-c", _MEASURE, os.fspath(output), *command]
    ).split()
    seconds = time.perf_counter() - started
    return seconds, float(cpu), int(peak) / (2**20 if sys.platform == "darwin" else 2**10)


def _share_of_same_lines(ours: Path, theirs: Path) -> float:
    with ours.open("rb") as our_lines, theirs.open("rb") as their_lines:
        filled = filter(bytes.strip, our_lines)  # gensim drops blank lines
        same = [one.split() == other.split() for one, other in zip(filled, their_lines, strict=False)]
    return sum(same) / max(len(same), 1)
