"""The README's first model, beside one of its treebank alone."""

from pathlib import Path

import treelet_lm
from benchmarks.processes import TREELET_LM, measure

INPUTS = {
    "treebank": ["nltk:treebank"],
    "with_text": ["nltk:treebank", "nltk:brown", "nltk:state_union", "nltk:gutenberg", "--exclude", "bible*"],
}


def run(blimp: Path, work: Path, jobs: int = 2) -> dict[str, float]:
    """NLTK must have those corpora. Run `treelet-lm compile` first, or the times include compiling."""
    figures = {}
    for name, inputs in INPUTS.items():
        cost = measure([*TREELET_LM, "train", *inputs, "-o", work / name, "--jobs", jobs])
        model = treelet_lm.Model(work / name)
        figures[f"{name}_words"] = treelet_lm.describe(model)["training"]["words"]
        figures[f"{name}_cpu_minutes"] = cost.cpu_seconds / 60
        figures[f"{name}_peak_megabytes"] = cost.megabytes
        figures[f"{name}_blimp"] = treelet_lm.evaluate_pairs(model, blimp, jobs=jobs).report["accuracy"]
    return figures
