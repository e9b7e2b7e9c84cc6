"""Finds each sentence a forest that is wide enough for the full model.

The first pass prunes by its own probabilities, and where the full model disagrees, the right tree may be cut. The
sign of that is the forest's fringe, the rules that the first pass finds barely likely enough. If the full model puts
much of its probability there, more lies just outside, so the beam is widened and the sentence is parsed again.

The grammar of a learned language is less sure everywhere, and its forests grow faster while they gain less. So such
a forest is not widened if it is already large for its sentence.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from treelet_lm.events.forest import Forest, joined
from treelet_lm.language.language import ENGLISH
from treelet_lm.parsing.hypergraph import inside
from treelet_lm.parsing.parser import Parser
from treelet_lm.scoring.forests import first_pass, packed
from treelet_lm.scoring.scorer import Scored, Scorer
from treelet_lm.support.arrays import Array
from treelet_lm.support.parallel import weighed

Result = TypeVar("Result")

_WIDENING = 10  # the fringe lies within this factor of the beam, and each round divides the beam by it
_WIDEST_BEAM = 1e-8  # no round goes beyond it by itself
_LARGE = 400  # the size for each word
_MOST_GAIN = 8  # where the tolerance is above this, the fringe is not even looked at
_ARCS_AT_ONCE = 8000


class Found(NamedTuple):
    """A sentence's forest under the full model. It may be joined to those of other sentences."""

    forest: Forest
    scored: Scored
    place: int  # of its root
    log_sum: float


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
    is_sure = scorer.contexts.vocabulary.language.name == ENGLISH
    while waiting := [at for at in range(len(sentences)) if at not in results]:
        rounds = _scored_forests(scorer, parser, [sentences[at] for at in waiting], beam, best, is_sure)
        for at, (found, fringe_gain, size) in zip(waiting, rounds, strict=True):
            words = len(sentences[at])
            is_enough = min(fringe_gain, _MOST_GAIN) <= _tolerance(words, size)
            if is_enough or (size > _LARGE * words and not is_sure) or beam / _WIDENING < _WIDEST_BEAM:
                results[at] = use(found)
        beam /= _WIDENING
    return [results[at] for at in range(len(sentences))]


def _tolerance(words: int, size: int) -> float:
    """The gain, as a natural log, that is worth another round. Its cost grows with the sentence and the forest."""
    by_size = max(size / 30_000 * min(1, words / 16) ** 3, (size / 12_000) ** 3)
    return max(0.01, (words / 19) ** 5, (words / 17) ** 10, by_size)


def _fringe_gains(scored: Scored, sums: Array, is_fringe: Array, best: bool) -> Array:
    """For each root, what the fringe adds to the log sum. With `best`, at most what it adds to the best tree."""
    is_fringe = np.append(is_fringe, False)  # the last stands for NO_EDGE
    core = scored.graph._replace(weight=np.where(is_fringe.take(scored.edge), -np.inf, scored.graph.weight))
    gains = sums - inside(core, False)[scored.roots]
    return np.minimum(gains, (inside(scored.graph, True) - inside(core, True))[scored.roots]) if best else gains


def _scored_forests(
    scorer: Scorer, parser: Parser, sentences: list[Array], beam: float, best: bool, is_sure: bool
) -> Iterator[tuple[Found, float, int]]:
    """Each with what its fringe adds to the log sum, and the size of it and its lattice.

    Several sentences are taken together, to share lookups.
    """
    parsed = (first_pass(parser, beam, words, is_sure) for words in sentences)
    for batch in weighed(parsed, _ARCS_AT_ONCE, lambda one: len(one.lattice.graph.weight)):
        forests, posteriors, looked_up = packed(batch, beam, scorer)
        forest, sizes = joined(list(forests)), [len(one.children) + 2 * len(one.symbol) for one in forests]
        scored = scorer.score(forest, shared=True, looked_up=looked_up)
        sums, gains = scored.sums(), np.zeros(len(sizes))
        if min(map(_tolerance, (len(one.words) for one in batch), sizes)) < _MOST_GAIN:
            gains = _fringe_gains(scored, sums, np.concatenate(posteriors) < beam * _WIDENING, best)
        for place, size in enumerate(sizes):
            yield Found(forest, scored, place, float(sums[place])), gains[place], size
