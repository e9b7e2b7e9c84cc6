"""Reading word by word: its perplexity beside the forest's, and its speed on one core beside GPT-2's."""

from pathlib import Path

from benchmarks.gpt2 import Gpt2
from benchmarks.processes import seconds_of
from benchmarks.texts import spread, tokens_in
from treelet_lm import Model


def run(model: Path, text: Path, timed: int = 200, limit: int | None = None) -> dict[str, float]:
    """Perplexities are of all the tokenised `text`, or of `limit` sentences. Both sides read the same `timed` ones."""
    opened, gpt2 = Model(model, tokenized=True), Gpt2(threads=1)
    sentences = spread(list(tokens_in(text)), limit)
    forest, by_word = (opened.perplexity(sentences, method=method) for method in ("forest", "incremental"))
    lines = [" ".join(tokens) for tokens in spread(sentences, timed)]
    gpt2.word_surprisals(lines[:2])
    words = sum(len(line.split()) for line in lines)
    ours = words / seconds_of(lambda: list(opened.surprisal_batch(lines, jobs=1)))
    singly = words / seconds_of(lambda: [opened.surprisal(line) for line in lines])
    theirs = words / seconds_of(gpt2.word_surprisals, lines)
    return {
        "perplexity": by_word,
        "over_forest": by_word / forest,
        "words_per_second": ours,
        "singly_per_second": singly,
        "gpt2_per_second": theirs,
        "over_gpt2": ours / theirs,
    }
