"""The perplexity of a model that is interpolated, word by word, with a KenLM model, beside that of each alone."""

from pathlib import Path

import numpy as np

from benchmarks.texts import spread, tokens_in
from treelet_lm import Model

_WEIGHTS = np.arange(1, 20) / 20


def run(
    model: Path, kenlm: Path, dev: Path, test: Path, sample: int = 300, jobs: int | None = None
) -> dict[str, float]:
    """The weight is tuned on an evenly spread `sample` of `dev`. Both files are trees or tokenised text.

    Both models pay for the spelling of unknown words, so all three perplexities are of the same strings.
    """
    opened, sentences = Model(model), list(tokens_in(test))

    def bits(some: list[list[str]]) -> np.ndarray:
        """Ours and KenLM's, for each token and sentence end."""
        lines = opened.surprisal_batch(some, unit="token", kenlm=kenlm, jobs=jobs)
        return np.array([(row.surprisal, row.kenlm_surprisal) for rows in lines for row in rows], float).T

    ours, theirs = bits(spread(list(tokens_in(dev)), sample))
    weight = max(_WEIGHTS, key=lambda one: np.logaddexp2(np.log2(1 - one) - ours, np.log2(one) - theirs).sum())
    ours, theirs = 2 ** bits(sentences).mean(axis=1)
    mixed = opened.perplexity(sentences, kenlm=kenlm, interpolate=weight, jobs=jobs)
    return {
        "weight": weight,
        "ours": ours,
        "kenlm": theirs,
        "interpolated": mixed,
        "over_the_better": mixed / min(ours, theirs),
    }
