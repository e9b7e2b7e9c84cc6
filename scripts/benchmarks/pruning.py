"""How often the default beam loses much of a short sentence's probability."""

import gzip
import json
from pathlib import Path

import numpy as np

from benchmarks.texts import spread
from treelet_lm import Model


def run(
    model: Path, blimp: Path, limit: int | None = None, mix: str = "judging", wide: float = 1e-6
) -> dict[str, float]:
    """On the good sentences of BLiMP's gzipped JSON lines, or `limit` of them evenly spread. Losses are in log10."""
    with gzip.open(blimp, "rt", encoding="utf-8") as file:
        sentences = spread([json.loads(line)["sentence_good"] for line in file], limit)
    opened = Model(model, mix=mix)
    usual, widest, first = (
        np.array([record.log10_prob for record in opened.score_batch(sentences, **settings)])
        for settings in ({}, {"beam": wide}, {"k": 1})
    )
    best = np.array([opened.parse(sentence)[0][1] for sentence in sentences])
    return {
        "percent_losing_over_0.1": 100 * np.mean(widest - usual > 0.1),
        "percent_losing_over_1": 100 * np.mean(widest - usual > 1),
        "mean_loss": np.mean(widest - usual),
        "below_best_tree": np.sum(usual < np.maximum(best, first) - 1e-6),
    }
