"""From sentences to the forests of their likely trees, at one beam.

Every step prunes less in a short sentence, where that costs little.
"""

from typing import NamedTuple

from treelet_lm.events.forest import Forest
from treelet_lm.parsing.packing import packed_forest, posteriors_of
from treelet_lm.parsing.parser import Parser, Pruning
from treelet_lm.scoring.guide import Parsed, guided_posteriors
from treelet_lm.scoring.mixture import LookedUp
from treelet_lm.scoring.scorer import Scorer
from treelet_lm.support.arrays import Array

_FLATTENING = 0.7  # of the first pass's log weights, since it is surer than it should be
_WIDEST_EARLY = 3e-7  # below this the earlier passes cost far more, unless the beam asks for it


class Packed(NamedTuple):
    forests: tuple[Forest, ...]
    posteriors: tuple[Array, ...]  # for each forest: the probability that the first pass gives each edge
    looked_up: LookedUp | None  # what the guide found on the way


def first_pass(parser: Parser, beam: float, words: Array, is_sure: bool = True) -> Parsed:
    """A grammar that `is_sure` of its kinds of phrase can prune a long sentence harder by them."""
    early = min(beam, max(beam * (len(words) / 30) ** 3, beam / 100, _WIDEST_EARLY))
    symbols = min(early * min(10, len(words) / 3), 0.1)
    kinds = 3 * early if is_sure else min(3 * early, beam)
    lattice = parser.lattice(words, Pruning(kinds, symbols, symbols, early / 5))
    return Parsed(words, lattice, posteriors_of(lattice.graph._replace(weight=lattice.graph.weight * _FLATTENING)))


def packed(sentences: list[Parsed], beam: float, scorer: Scorer | None = None) -> Packed:
    """The rules to which the first pass gives at least `beam`, unless the scorer has a guide.

    A guide knows far better which rules matter, so then it chooses them, by a threshold that can be higher.
    """
    likely, looked_up, thresholds = [one.plain for one in sentences], None, [beam] * len(sentences)
    if scorer and scorer.guide:
        likely, looked_up = guided_posteriors(sentences, scorer.contexts, scorer.guide)
        most = 3 if scorer.network else 1  # a network makes each rule several times as dear
        thresholds = [0.08 * beam**0.5 * min(most, (len(one.words) / 22) ** 3) for one in sentences]
    forests, posteriors = zip(
        *(
            packed_forest(lattice, words, threshold, guided, plain)
            for (words, lattice, plain), threshold, guided in zip(sentences, thresholds, likely, strict=True)
        ),
        strict=True,
    )
    return Packed(forests, posteriors, looked_up)
