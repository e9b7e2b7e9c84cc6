"""The README's first model, beside one of its treebank alone."""

from pathlib import Path

import treelet_lm
from benchmarks.processes import TREELET_LM, measure
from benchmarks.texts import spread
from treelet_lm.evaluation.pair_files import read_pairs

INPUTS = {
    "treebank": ["nltk:treebank"],
    "with_text": ["nltk:treebank", "nltk:brown", "nltk:state_union", "nltk:gutenberg", "--exclude", "bible*"],
}


def run(blimp: Path, work: Path, limit: int | None = None, jobs: int = 2) -> dict[str, float]:
    """NLTK must have those corpora. `limit` evenly spread pairs are judged.

    Run `treelet-lm compile` first, or the times include compiling.
    """
    figures, pairs = {}, spread(read_pairs(blimp), limit)
    for name, inputs in INPUTS.items():
        cost = measure([*TREELET_LM, "train", *inputs, "-o", work / name, "--jobs", jobs])
        model = treelet_lm.Model(work / name)
        figures[f"{name}_words"] = treelet_lm.describe(model)["training"]["words"]
        figures[f"{name}_cpu_minutes"] = cost.cpu_seconds / 60
        figures[f"{name}_peak_megabytes"] = cost.megabytes
        figures[f"{name}_blimp"] = treelet_lm.compare_pairs(model, pairs, jobs=jobs).report["accuracy"]
    return figures
