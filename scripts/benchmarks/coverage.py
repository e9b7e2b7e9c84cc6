"""How much the default forest leaves out, against a far larger forest and against sampling."""

from itertools import islice
from pathlib import Path

from benchmarks.texts import tokens_in
from treelet_lm import Model
from treelet_lm.scoring.widening import forest_for
from treelet_lm.support.strings import Strings


def run(model: Path, text: Path, sentences: int = 200, times: int = 20, samples: int = 10_000) -> dict[str, float]:
    """On the first `sentences` of tokenised `text`. The large forest has at least `times` as many edges."""
    opened = Model(model, tokenized=True)
    chosen = list(islice(tokens_in(text), sentences))

    def edges(beam: float) -> float:
        ids = (opened.vocabulary.ids(Strings.of(tokens)) for tokens in chosen)
        return sum(len(forest_for(opened.contents.parser, words, beam)[0].first_child) - 1 for words in ids) / len(
            chosen
        )

    usual, beam = edges(opened.settings.beam), opened.settings.beam / times**1.5
    while (large := edges(beam)) < times * usual and beam > 1e-9:
        beam /= 1.5
    perplexities = {
        "perplexity": opened.perplexity(chosen),
        "large_perplexity": opened.perplexity(chosen, beam=beam),
        "sampled_perplexity": opened.perplexity(chosen, method="sample", k=samples),
    }
    excess = perplexities["perplexity"] / min(perplexities.values())
    return {"over_lowest": excess, **perplexities, "edges": usual, "large_edges": large}
