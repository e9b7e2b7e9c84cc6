"""Finds each sentence a forest that is wide enough for the full model.

The first pass prunes by its own probabilities, and where the full model disagrees, the right tree may be cut. The
sign of that is the forest's fringe, the rules that only just passed the beam. If the full model puts much of its
probability there, more lies just outside, so the beam is widened and the sentence is parsed again.

The grammar of a learned language is less sure, and its forests grow faster while they gain less. So one that is
already large for its sentence is not widened, and one of twice that size is packed more tightly.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from treelet_lm.events.forest import Forest, joined
from treelet_lm.parsing.hypergraph import inside
from treelet_lm.parsing.packing import packed_forest
from treelet_lm.parsing.parser import Parser, Pruning
from treelet_lm.scoring.scorer import Scored, Scorer
from treelet_lm.support.arrays import Array

Result = TypeVar("Result")

_FLATTENING = 0.7
_FLATTENING_WITH_HEADS_LAST = 0.5
_WIDENING = 10  # the fringe lies within this factor of the beam, and each round divides the beam by it
_WIDEST_BEAM = 1e-8  # no round goes beyond it by itself
_WIDEST_EARLY = 3e-7  # below this the earlier passes cost far more, unless the beam asks for it
_LARGE, _LARGE_AT_BEAM = 60, 1e-4  # children for each word; a wider beam that is asked for allows more
_TIGHTENING = 2
_MOST_GAIN = 8  # where the tolerance is above this, the fringe is not even looked at
_CHILDREN_AT_ONCE = 8000


class Found(NamedTuple):
    """A sentence's forest under the full model. It may be joined to those of other sentences."""

    forest: Forest
    scored: Scored
    place: int  # of its root
    log_sum: float


def forest_for(
    parser: Parser, words: Array, beam: float, large: float = math.inf, flattening: float = _FLATTENING
) -> tuple[Forest, Array]:
    """The rules to which the first pass gives a posterior probability of at least `beam`, and those probabilities.

    A forest with over `large` children for each word is packed again with a tighter beam.
    """
    # The earlier passes prune less in a short sentence, where they cost little.
    early = min(beam, max(beam * (len(words) / 22) ** 3, beam / 50, _WIDEST_EARLY))
    symbols = min(early * min(10, len(words) / 3), 0.1)
    lattice = parser.lattice(words, Pruning(early, symbols, symbols, early / 5))
    packed = packed_forest(lattice, words, beam, flattening)
    if len(packed[0].children) > large * len(words):
        return packed_forest(lattice, words, beam * _TIGHTENING, flattening)
    return packed


def over_forests(
    scorer: Scorer,
    parser: Parser,
    sentences: list[Array],
    beam: float,
    use: Callable[[Found], Result],
    best: bool = False,
) -> list[Result]:
    """What `use` makes of each sentence's last forest. That forest depends on no other sentence.

    Where only the `best` trees are wanted, the best one must also lie in the fringe for the forest to be widened.
    """
    results: dict[int, Result] = {}
    # A learned language's first pass is unsure nearly everywhere, so there a large forest is no sign of a lost tree.
    is_english = scorer.contexts.vocabulary.language.text.penn_tokens
    large = math.inf if is_english else _LARGE * max(_LARGE_AT_BEAM / beam, 1)
    while waiting := [at for at in range(len(sentences)) if at not in results]:
        rounds = _scored_forests(scorer, parser, [sentences[at] for at in waiting], beam, _TIGHTENING * large, best)
        for at, (found, fringe_gain, size) in zip(waiting, rounds, strict=True):
            words = len(sentences[at])
            is_enough = min(fringe_gain, _MOST_GAIN) <= _tolerance(words, size)
            if is_enough or size > large * words or beam / _WIDENING < _WIDEST_BEAM:
                results[at] = use(found)
        beam /= _WIDENING
    return [results[at] for at in range(len(sentences))]


def _tolerance(words: int, size: int) -> float:
    """The gain, as a natural log, that is worth another round. Its cost grows with the sentence and the forest."""
    return max(0.01, (words / 21) ** 5, (words / 17) ** 10, size / 30_000, (size / 12_000) ** 3)


def _fringe_gains(scored: Scored, sums: Array, is_fringe: Array, best: bool) -> Array:
    """For each root, what the fringe adds to the log sum. With `best`, at most what it adds to the best tree."""
    is_fringe = np.append(is_fringe, False)  # the last stands for NO_EDGE
    core = scored.graph._replace(weight=np.where(is_fringe.take(scored.edge), -np.inf, scored.graph.weight))
    gains = sums - inside(core, False)[scored.roots]
    return np.minimum(gains, (inside(scored.graph, True) - inside(core, True))[scored.roots]) if best else gains


def _scored_forests(
    scorer: Scorer, parser: Parser, sentences: list[Array], beam: float, large: float, best: bool
) -> Iterator[tuple[Found, float, int]]:
    """Each with what its fringe adds to the log sum, and its size. Small forests are joined, to share lookups."""
    batch: list[tuple[Forest, Array]] = []
    # Where heads come last, the probability is spread over very many trees, and a tight forest loses too much of it.
    heads_last = scorer.contexts.vocabulary.language.dependencies.get("heads_last")
    packing = (math.inf, _FLATTENING_WITH_HEADS_LAST) if heads_last else (large, _FLATTENING)
    for count, words in enumerate(sentences, 1):
        batch.append(forest_for(parser, words, beam, *packing))
        sizes = [len(forest.children) for forest, _ in batch]
        if sum(sizes) > _CHILDREN_AT_ONCE or count == len(sentences):
            forests, posteriors = zip(*batch, strict=True)
            lengths = map(len, sentences[count - len(batch) : count])
            forest, batch = joined(list(forests)), []
            scored = scorer.score(forest, shared=True)
            sums, gains = scored.sums(), np.zeros(len(sizes))
            if min(map(_tolerance, lengths, sizes)) < _MOST_GAIN:
                gains = _fringe_gains(scored, sums, np.concatenate(posteriors) < beam * _WIDENING, best)
            for place, size in enumerate(sizes):
                yield Found(forest, scored, place, float(sums[place])), gains[place], size
