"""One pass of `phrases` beside gensim's `Phrases`: whole processes, text in to text out."""

import subprocess
import sys
from pathlib import Path

from benchmarks.processes import TREELET_LM, measure

_GENSIM = """
import sys
from gensim.models.phrases import Phrases
from gensim.models.word2vec import LineSentence

lines = LineSentence(sys.argv[1])
phrases = Phrases(lines, min_count=2, threshold=0.5, scoring="npmi").freeze()
for words in lines:
    sys.stdout.buffer.write((" ".join(phrases[words]) + "\\n").encode())
"""


def run(text: Path, work: Path, python: str = sys.executable) -> dict[str, float]:
    """`speed` and `cpu_speed` are gensim's time over ours; `memory` is our peak over gensim's. `python` has gensim."""
    work.mkdir(parents=True, exist_ok=True)
    ours = [*TREELET_LM, "phrases", "--passes", "1", "--quiet"]
    subprocess.run(ours, input=b"a b\na b\n", stdout=subprocess.DEVNULL, check=True)  # compiles, if need be
    outputs = work / "phrases.ours.txt", work / "phrases.gensim.txt"
    seconds, cpu, peak = measure([*ours, text], output=outputs[0])
    their_seconds, their_cpu, their_peak = measure([python, "-c", _GENSIM, text], output=outputs[1])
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


def _share_of_same_lines(ours: Path, theirs: Path) -> float:
    with ours.open("rb") as our_lines, theirs.open("rb") as their_lines:
        filled = filter(bytes.strip, our_lines)  # gensim drops blank lines
        same = [one.split() == other.split() for one, other in zip(filled, their_lines, strict=False)]
    return sum(same) / max(len(same), 1)
