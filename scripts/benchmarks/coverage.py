"""How much the default forest leaves out, against a far wider beam and against sampling."""

from pathlib import Path

from benchmarks.texts import spread, tokens_in
from treelet_lm import Model


def run(model: Path, text: Path, sentences: int = 200, wide: float = 1e-6, samples: int = 10_000) -> dict[str, float]:
    """On evenly spread `sentences` of tokenised `text`."""
    opened, chosen = Model(model, tokenized=True), spread(list(tokens_in(text)), sentences)
    perplexities = {
        "perplexity": opened.perplexity(chosen),
        "wide_perplexity": opened.perplexity(chosen, beam=wide),
        "sampled_perplexity": opened.perplexity(chosen, method="sample", k=samples),
    }
    return {"over_lowest": perplexities["perplexity"] / min(perplexities.values()), **perplexities}
