"""What the high beam with which `train` parses text gains in speed, and costs in perplexity."""

import time
from itertools import islice
from pathlib import Path

import treelet_lm
from benchmarks.texts import spread, tokens_in, write_lines


def run(
    model: Path, text: Path, test: Path, work: Path, sentences: int = 16_000, limit: int = 1000
) -> dict[str, float]:
    """Trains on the first `sentences` of the tokenised `text`: as `train` parses them, and as `parse` does."""
    some = write_lines(islice(tokens_in(text), sentences), work / "text.txt")
    held_out, options = spread(list(tokens_in(test)), limit), {"tokenized": True, "jobs": 1}
    treelet_lm.Model(model).parse(held_out[0])  # compiles, if need be
    start = time.process_time()
    treelet_lm.parse_files(model, some, work / "trees.mrg", **options)
    slow = treelet_lm.train(work / "trees.mrg", jobs=1)
    middle = time.process_time()
    fast = treelet_lm.train(some, parser=model, **options)
    end = time.process_time()
    return {
        "speed_over_parse_and_train": (middle - start) / (end - middle),
        "words_a_second": fast.contents.training["words"] / (end - middle),
        "perplexity_over_parse_and_train": fast.perplexity(held_out) / slow.perplexity(held_out),
    }
