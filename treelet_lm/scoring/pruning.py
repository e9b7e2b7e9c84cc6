"""The one rule by which a sentence's trees are pruned. docs/model.md tells it in words.

Each pass drops what has a posterior probability below about the beam. Where a sentence's probability is spread so
thinly that the forest would lose more than a small share of it, the sentence is parsed again with a lower beam.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treelet_lm.events.forest import Forest, joined
from treelet_lm.parsing.packing import Posteriors, packed_forest, posteriors_of
from treelet_lm.parsing.parser import Parser, Thresholds
from treelet_lm.scoring.arc_estimates import FLATTENING, Parsed, estimated_posteriors
from treelet_lm.scoring.mixture import LookedUp
from treelet_lm.scoring.scorer import Scorer
from treelet_lm.support.arrays import Array
from treelet_lm.support.parallel import weighed

SCORING_BEAM, PARSING_BEAM = 1e-4, 1e-3
LOWEST_BEAM = 1e-8  # only the user goes below it
CAUTION = 10  # where the first pass alone chooses what the model will score, it keeps what is so much less likely

_FULL_LENGTH, _STEEPNESS = 20, 7  # a shorter sentence costs little, and has no other words to make up for a loss
_TOLERANCE = 1.2  # the mass that may be lost for each word, over the root of the beam, with which it grows
_WIDENING = 4
_ARCS_A_WORD = 1000  # no larger lattice is widened, and no forest has more rules
_ARCS_AT_ONCE = 8000


class Forests(NamedTuple):
    """Those of several sentences, to be scored together."""

    sentences: list[int]  # the index of each root's
    forest: Forest
    looked_up: LookedUp | None  # the events that were looked up on the way


def starting_beam(beam: float, words: int) -> float:
    """For a sentence of so many words."""
    return max(beam * min(1, words / _FULL_LENGTH) ** _STEEPNESS, min(beam, LOWEST_BEAM))


def lower_beams(beam: float) -> Iterator[float]:
    """This beam and then far lower ones, for a search that has found too few trees."""
    yield beam
    while (beam := beam / 100) >= LOWEST_BEAM:
        yield beam


def forests_of(scorer: Scorer, parser: Parser, sentences: list[Array], beam: float) -> Iterator[Forests]:
    """Each sentence once, in any order. Its forest depends on no other sentence."""
    first = [starting_beam(beam, len(words)) for words in sentences]
    waiting, widening = list(range(len(sentences))), 1
    while todo := waiting:
        waiting = []
        parsed = ((at, _first_pass(parser, sentences[at], first[at] / widening)) for at in todo)
        for batch in weighed(parsed, _ARCS_AT_ONCE, lambda pair: len(pair[1].lattice.graph.weight)):
            estimates, looked_up = estimated_posteriors(scorer, [one for _, one in batch])
            forests = {}
            for (at, one), estimate in zip(batch, estimates, strict=True):
                forest_beam = (beam * first[at]) ** 0.5  # a short sentence needs less care than in the first pass
                threshold = Thresholds.of(forest_beam / widening).rules / (1 if scorer.arc_estimator else CAUTION)
                may_widen = first[at] / widening >= _WIDENING * LOWEST_BEAM
                if may_widen and _loses_much(one, estimate, threshold, forest_beam):
                    waiting.append(at)
                else:
                    forests[at] = _forest(one, estimate, threshold)
            if forests:
                yield Forests(list(forests), joined(list(forests.values())), looked_up)
        widening *= _WIDENING


def _first_pass(parser: Parser, words: Array, beam: float) -> Parsed:
    lattice = parser.lattice(words, Thresholds.of(beam))
    return Parsed(words, lattice, posteriors_of(lattice.graph._replace(weight=FLATTENING * lattice.graph.weight)))


def _loses_much(sentence: Parsed, estimate: Posteriors, threshold: float, beam: float) -> bool:
    """Whether the arcs below the threshold hold too much mass, in a lattice that is still within its budget."""
    words, graph = len(sentence.words), sentence.lattice.graph
    mass = estimate.mass.repeat(np.diff(graph.first_arc)) * estimate.share
    return len(mass) <= _ARCS_A_WORD * words and mass[mass < threshold].sum() > _TOLERANCE * beam**0.5 * words


def _forest(sentence: Parsed, estimate: Posteriors, threshold: float) -> Forest:
    most = _ARCS_A_WORD * len(sentence.words)
    while not (forest := packed_forest(sentence.lattice, sentence.words, estimate, threshold, most)):
        threshold *= _WIDENING
    return forest
