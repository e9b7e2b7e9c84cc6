"""Finds each sentence a forest that is wide enough for the full model.

The first pass prunes by its own probabilities, and where the full model disagrees, the right tree may be cut. The
sign of that is the forest's fringe, the rules that the first pass finds barely likely enough. If the full model puts
much of its probability there, more lies just outside, so the beam is widened and the sentence is parsed again.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from treelet_lm.events.forest import Forest, joined
from treelet_lm.parsing.hypergraph import inside
from treelet_lm.parsing.packing import packed_forest, posteriors_of
from treelet_lm.parsing.parser import Parser, Pruning
from treelet_lm.scoring.guide import guided_posteriors
from treelet_lm.scoring.scorer import Scored, Scorer
from treelet_lm.support.arrays import Array

Result = TypeVar("Result")

_FLATTENING = 0.7  # of the first pass's log weights, since it is surer than it should be
_WIDENING = 10  # the fringe lies within this factor of the beam, and each round divides the beam by it
_WIDEST_BEAM = 1e-8  # no round goes beyond it by itself
_WIDEST_EARLY = 3e-7  # below this the earlier passes cost far more, unless the beam asks for it
_MOST_GAIN = 8  # where the tolerance is above this, the fringe is not even looked at
_SIZE_AT_ONCE = 20_000


class Found(NamedTuple):
    """A sentence's forest under the full model. It may be joined to those of other sentences."""

    forest: Forest
    scored: Scored
    place: int  # of its root
    log_sum: float


def forest_for(parser: Parser, words: Array, beam: float, scorer: Scorer | None = None) -> tuple[Forest, Array]:
    """The likely rules of a sentence, and their posterior probabilities under the first pass.

    Those are at least `beam`, unless the scorer has a guide. That knows far better which rules matter, so then it
    chooses them, and keeps far fewer. Every step prunes less in a short sentence, where that costs little.
    """
    early = min(beam, max(beam * (len(words) / 30) ** 3, beam / 100, _WIDEST_EARLY))
    symbols = min(early * min(10, len(words) / 3), 0.1)
    lattice = parser.lattice(words, Pruning(3 * early, symbols, symbols, early / 5))
    plain = posteriors_of(lattice.graph._replace(weight=lattice.graph.weight * _FLATTENING))
    if not (scorer and scorer.guide):
        return packed_forest(lattice, words, beam, plain, plain)
    guided = guided_posteriors(lattice, plain, words, scorer.contexts, scorer.guide)
    return packed_forest(lattice, words, 0.08 * beam**0.5 * min(1, len(words) / 22) ** 2, guided, plain)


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
    while waiting := [at for at in range(len(sentences)) if at not in results]:
        rounds = _scored_forests(scorer, parser, [sentences[at] for at in waiting], beam, best)
        for at, (found, fringe_gain, size) in zip(waiting, rounds, strict=True):
            words = len(sentences[at])
            is_enough = min(fringe_gain, _MOST_GAIN) <= _tolerance(words, size)
            if is_enough or beam / _WIDENING < _WIDEST_BEAM:
                results[at] = use(found)
        beam /= _WIDENING
    return [results[at] for at in range(len(sentences))]


def _tolerance(words: int, size: int) -> float:
    """The gain, as a natural log, that is worth another round. Its cost grows with the sentence and the forest."""
    return max(0.01, (words / 19) ** 5, (words / 17) ** 10, size / 30_000, (size / 12_000) ** 3)


def _fringe_gains(scored: Scored, sums: Array, is_fringe: Array, best: bool) -> Array:
    """For each root, what the fringe adds to the log sum. With `best`, at most what it adds to the best tree."""
    is_fringe = np.append(is_fringe, False)  # the last stands for NO_EDGE
    core = scored.graph._replace(weight=np.where(is_fringe.take(scored.edge), -np.inf, scored.graph.weight))
    gains = sums - inside(core, False)[scored.roots]
    return np.minimum(gains, (inside(scored.graph, True) - inside(core, True))[scored.roots]) if best else gains


def _scored_forests(
    scorer: Scorer, parser: Parser, sentences: list[Array], beam: float, best: bool
) -> Iterator[tuple[Found, float, int]]:
    """Each with what its fringe adds to the log sum, and the size of it and its lattice.

    Small forests are joined, to share lookups.
    """
    batch: list[tuple[Forest, Array]] = []
    for count, words in enumerate(sentences, 1):
        batch.append(forest_for(parser, words, beam, scorer))
        sizes = [len(forest.children) + 2 * len(forest.symbol) for forest, _ in batch]
        if sum(sizes) > _SIZE_AT_ONCE or count == len(sentences):
            forests, posteriors = zip(*batch, strict=True)
            lengths = map(len, sentences[count - len(batch) : count])
            forest, batch = joined(list(forests)), []
            scored = scorer.score(forest, shared=True)
            sums, gains = scored.sums(), np.zeros(len(sizes))
            if min(map(_tolerance, lengths, sizes)) < _MOST_GAIN:
                gains = _fringe_gains(scored, sums, np.concatenate(posteriors) < beam * _WIDENING, best)
            for place, size in enumerate(sizes):
                yield Found(forest, scored, place, float(sums[place])), gains[place], size
