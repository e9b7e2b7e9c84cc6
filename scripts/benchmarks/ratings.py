"""Agreement with people's judgements of sentences, beside a KenLM model and GPT-2.

`data` holds, in acceptability/, gug.tsv.gz (Heilman et al. 2014) and cola-in_domain_train.tsv.gz and
cola-in_domain_dev.tsv.gz (Warstadt et al. 2019). The peers' figures have `kenlm_` and `gpt2_` in front.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.gpt2 import Gpt2
from benchmarks.texts import spread
from treelet_lm.corpus.sources import find_sources
from treelet_lm.corpus.tables import read_table
from treelet_lm.evaluation.panel import OURS, Panel, columns_of
from treelet_lm.evaluation.statistics import best_threshold, matthews


def run(model: Path, kenlm: Path, data: Path, tuning: int = 1000, jobs: int | None = None) -> dict[str, Any]:
    """Pearson's correlation on GUG's dev rows. MCC on CoLA's dev set, with a threshold tuned on `tuning` rows of train.

    All judge by fluency, GPT-2 with our divisor under its own probability. Since that divisor suits our vocabulary,
    GPT-2 is also judged by its mean log probability per token, under `gpt2_mean_`.
    """
    sets = _gug_dev(data), spread(_cola(data, "train"), tuning), _cola(data, "dev")
    texts = [[sentence for sentence, _ in rows] for rows in sets]
    ratings, *labels = (np.array([rating for _, rating in rows]) for rows in sets)
    panel, gpt2 = Panel(model, kenlm, jobs), Gpt2()
    judged = panel.scores(texts)
    scores = {member: [one.fluency for one in found] for member, found in judged.items()}
    for text, ours in zip(texts, judged[OURS], strict=True):
        tokens = ours.words + [len(panel.model.sentences(line)) for line in text]
        log10_probs = np.array([-bits.sum() for bits in gpt2.word_surprisals(text)]) * math.log10(2)
        scores.setdefault("gpt2", []).append(ours.fluency + (log10_probs - ours.log10_prob) / tokens)
        scores.setdefault("gpt2_mean", []).append(log10_probs / tokens)
    figures = {}
    for member, (gug, train, dev) in scores.items():
        threshold = best_threshold(train[labels[0] == 1], train[labels[0] == 0], by_matthews=True)
        good, bad = dev[labels[1] == 1], dev[labels[1] == 0]
        pearson = np.corrcoef(gug, ratings)[0, 1]
        figures |= columns_of(member, gug_pearson=pearson, cola_mcc=matthews(good, bad, threshold))
    return figures


def _gug_dev(data: Path) -> list[tuple[str, float]]:
    table = read_table(find_sources(data / "acceptability/gug.tsv.gz")[0], ["Sentence", "Average", "Dataset"])
    rows = zip(table.cells("Sentence"), table.cells("Average"), table.cells("Dataset"), strict=True)
    return [(sentence, float(rating)) for sentence, rating, part in rows if part == "dev"]


def _cola(data: Path, part: str) -> list[tuple[str, float]]:
    table = read_table(find_sources(data / f"acceptability/cola-in_domain_{part}.tsv.gz")[0], [4, 2])
    return list(zip(table.cells(4), map(float, table.cells(2)), strict=True))
