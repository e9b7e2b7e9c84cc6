"""Whether the fluency score prefers real sentences to nonsense, and still tells good ones from bad, beside SLOR.

`data` holds mt/fr-en, with reference.txt.gz and the statistical systems JHU.txt.gz and uedin-wmt13.txt.gz.
KenLM's figures have `kenlm_` in front.
"""

from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.junk import KINDS, junk_of
from benchmarks.texts import spread
from treelet_lm.evaluation.judges import Measure, columns_of
from treelet_lm.evaluation.mt import compare_systems, reference_wins
from treelet_lm.evaluation.segment_files import read_segments

LEAST_WORDS = 6
STATISTICAL = ("JHU", "uedin-wmt13")


def run(
    model: Path, kenlm: Path, data: Path, junk: int = 300, limit: int | None = None, jobs: int | None = None
) -> dict[str, Any]:
    """How often the reference beats statistical MT, and each kind of nonsense made from `junk` of its segments.

    `limit` takes only so many segments of the MT output.
    """
    reference, *systems = read_segments([data / f"mt/fr-en/{name}.txt.gz" for name in ("reference", *STATISTICAL)])
    real = spread([line for line in reference.lines if len(line.split()) >= LEAST_WORDS], junk)
    reference, *systems = (text._replace(lines=spread(list(text.lines), limit)) for text in (reference, *systems))
    mt = compare_systems(model, reference, systems, kenlm=kenlm, jobs=jobs)
    scores = mt.panel.scores([real, *(junk_of(real, kind) for kind in KINDS)])
    figures = {}
    for judge, (sound, *made) in scores.items():
        first, *outputs = (one.take(mt.judged) for one in mt.scores[judge])
        for by in Measure.FLUENCY, Measure.SLOR:
            found = {kind: np.mean(sound.by(by) > one.by(by)) for kind, one in zip(KINDS, made, strict=True)}
            found["statistical_mt"] = np.mean([reference_wins(first, output, by) for output in outputs])
            figures |= columns_of(judge, **{f"{by}_{name}": figure for name, figure in found.items()})
    return figures
