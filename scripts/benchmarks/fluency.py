"""Whether the fluency score prefers real sentences to nonsense, and still tells good ones from bad, beside SLOR.

`data` holds mt/fr-en, with reference.txt.gz and the statistical systems JHU.txt.gz and uedin-wmt13.txt.gz;
jfleg/dev.src.txt.gz and dev.ref0.txt.gz; and wikipedia/part-0.txt.bz2, with a paragraph on each line.
KenLM's figures have `kenlm_` in front.
"""

from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from benchmarks.junk import KINDS, junk_of, with_typo
from benchmarks.texts import spread
from treelet_lm.evaluation.mt import compare_systems
from treelet_lm.evaluation.panel import Measure, columns_of
from treelet_lm.evaluation.segment_files import read_segments
from treelet_lm.evaluation.statistics import outcomes

LEAST_WORDS = 6
STATISTICAL = ("JHU", "uedin-wmt13")


def run(
    model: Path, kenlm: Path, data: Path, junk: int = 300, limit: int | None = None, jobs: int | None = None
) -> dict[str, Any]:
    """How often the reference beats statistical MT, and each kind of nonsense made from `junk` of its segments.

    Also how often it beats a copy with a typo, how often a correction beats a learner's sentence, and the share of
    Wikipedia's paragraphs below 0. `limit` takes only so many segments, sentences and paragraphs.
    """
    reference, *systems = read_segments([data / f"mt/fr-en/{name}.txt.gz" for name in ("reference", *STATISTICAL)])
    real = spread([line for line in reference.lines if len(line.split()) >= LEAST_WORDS], junk)
    reference, *systems = (text._replace(lines=spread(list(text.lines), limit)) for text in (reference, *systems))
    mt = compare_systems(model, reference, systems, kenlm=kenlm, jobs=jobs)
    rng, sound = Random(0), reference.lines
    typos = [(line, typo) for line in sound if (typo := with_typo(line, rng)) != line]
    jfleg = read_segments([data / f"jfleg/dev.{name}.txt.gz" for name in ("ref0", "src")])
    contests = {kind: (real, junk_of(real, kind)) for kind in KINDS}
    contests["typo"] = [good for good, _ in typos], [bad for _, bad in typos]
    contests["jfleg"] = list(jfleg[0].lines), list(jfleg[1].lines)
    paragraphs = spread(list(read_segments(data / "wikipedia/part-0.txt.bz2")[0].lines), limit)
    scores = mt.panel.scores([paragraphs, *(side for sides in contests.values() for side in sides)])
    figures = {}
    for member, (wikipedia, *sides) in scores.items():
        contest = mt.contests[member].take(mt.judged)
        for by in Measure.FLUENCY, Measure.SLOR:
            pairs = zip(contests, sides[::2], sides[1::2], strict=True)
            found = {name: outcomes(good.by(by), bad.by(by)).mean() for name, good, bad in pairs}
            found["statistical_mt"] = np.mean([contest._replace(by=by).rival_wins(at) for at in contest.systems])
            found["wikipedia_below_0"] = np.mean(wikipedia.by(by) < 0)
            figures |= columns_of(member, **{f"{by}_{name}": figure for name, figure in found.items()})
    return figures
