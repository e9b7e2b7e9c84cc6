"""Words a second under --method given, beside KenLM's query."""

from pathlib import Path

from benchmarks.processes import TREELET_LM, measure
from benchmarks.texts import tokens_in, write_lines


def run(model: Path, kenlm: Path, treebank: Path, kenlm_bin: Path, work: Path) -> dict[str, float]:
    """Whole commands that print a line for each sentence, the fastest of three. `query` uses one core."""
    text = write_lines(tokens_in(treebank), work / "text")
    words = sum(map(len, tokens_in(text)))
    ours = [*TREELET_LM, "score", model, treebank, "--method", "given"]
    theirs = measure([kenlm_bin / "query", "-v", "sentence", kenlm], text, runs=3).seconds
    every_core, one_core = (measure([*ours, *flags], runs=3).seconds for flags in ([], ["--jobs", "1"]))
    return {
        "speed": theirs / every_core,
        "speed_on_one_core": theirs / one_core,
        "words_per_second": words / every_core,
        "kenlm_words_per_second": words / theirs,
    }
