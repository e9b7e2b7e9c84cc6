"""The seconds that each command and API call takes, on few sentences and on many."""

from collections.abc import Iterable
from itertools import cycle, islice
from pathlib import Path

from benchmarks.processes import TREELET_LM, measure, seconds_of
from benchmarks.texts import spread, tokens_in, write_lines
from treelet_lm import Model


def run(
    model: Path, text: Path, work: Path, sizes: Iterable[int] = (1, 1000), only: Iterable[str] = ()
) -> dict[str, float]:
    """Commands are whole processes on all cores. The text is repeated if it is too short.

    A size is the number of sentences that are scored, so `mt` and `pairs` get half as many segments or pairs.
    """
    sentences, opened, figures = list(tokens_in(text)), Model(model), {}
    opened.explain(sentences[0])  # loads the compiled code
    for size in sizes:
        chosen = list(islice(cycle(spread(sentences, size)), size))
        lines, half = [" ".join(tokens) for tokens in chosen], -(-size // 2)
        whole, one, other = (
            write_lines(part, work / name)
            for name, part in {"all": chosen, "one": chosen[:half], "other": chosen[-half:]}.items()
        )
        pairs, nbest, trees = work / "pairs.tsv", work / "nbest", work / "trees.mrg"
        rows = zip(["good", *lines[:half]], ["bad", *lines[-half:]], strict=True)
        pairs.write_text("".join(f"{good}\t{bad}\n" for good, bad in rows), "utf-8")
        nbest.write_text("".join(f"{at // 10} ||| {line} ||| lm= 0 ||| 0\n" for at, line in enumerate(lines)), "utf-8")
        commands = {
            "tokenize": [model, whole],
            "score": [model, whole],
            "perplexity": [model, whole],
            "parse": [model, whole, "--split", "lines", "-o", trees],
            "train": [trees, "-o", work / "model.tlm"],
            "mt": [model, one, "-i", other],
            "pairs": [model, pairs],
            "rerank": [model, nbest],
            "classify": [model, "--dev", one, other, "--test", one, other],
            "negatives": [whole, "--kind", "trigram"],
            "generate": [model, "-n", size, "--seed", 0],
            "ngram": [whole, "-o", work / "model.arpa"],
            "phrases": [whole],
        }
        for name, arguments in commands.items():
            if not only or name in only:
                figures[f"{name}_{size}"] = measure([*TREELET_LM, name, *arguments], runs=2 if size == 1 else 1).seconds
        for call in opened.score, opened.parse, opened.explain:
            if not only or f"model.{call.__name__}" in only:
                figures[f"model.{call.__name__}_{size}"] = seconds_of(list, map(call, lines))
    return figures
