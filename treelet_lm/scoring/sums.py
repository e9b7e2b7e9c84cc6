"""The ways of summing over a sentence's trees with the built-in parser. Logarithms are natural."""

from typing import NamedTuple

import numpy as np

from treelet_lm.events.expansion import NO_EDGE
from treelet_lm.events.forest import Forest
from treelet_lm.parsing.hypergraph import inside, part_of, sample_derivation
from treelet_lm.parsing.kbest import best_derivations
from treelet_lm.parsing.packing import derived_trees, subtree_ends
from treelet_lm.parsing.parser import Parser, Thresholds
from treelet_lm.scoring.pruning import CAUTION, SCORING_BEAM, forests_of, lower_beams, starting_beam
from treelet_lm.scoring.scorer import Scored, Scorer, TreeScorer
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.jit.compiled import kernel

_DRAWS = 4093


class Estimate(NamedTuple):
    log_probability: float
    standard_error: float | None = None  # of the logarithm


class Parses(NamedTuple):
    """Trees of one sentence, end to end in preorder."""

    log_probability: Array  # per tree
    symbol: Array  # int32 per node
    end: Array  # int32 per node, as in `Trees`


def forest_sums(scorer: Scorer, parser: Parser, sentences: list[Array], beam: float) -> list[Estimate]:
    """For each sentence, the sum over all the trees that pruning leaves."""
    sums = np.empty(len(sentences))
    for places, forest, looked_up in forests_of(scorer, parser, sentences, beam):
        sums[places] = scorer.score(forest, shared=True, looked_up=looked_up).sums()
    return list(map(Estimate, sums.tolist()))


def kbest_sum(scorer: Scorer, parser: Parser, words: Array, k: int) -> Estimate:
    """The sum over the first pass's k best trees. The k-th of a long list is unlikely, so the beam falls with k."""
    beam = starting_beam(SCORING_BEAM / CAUTION * min(1, 1000 / k), len(words))
    lattice = parser.lattice(words, Thresholds.of(beam))
    trees = derived_trees(lattice, best_derivations(lattice.graph, k)[2], words, scorer.contexts.alphabet.is_tag)
    return Estimate(np.logaddexp.reduce(scorer.sums(trees, shared=True)))


def sampled_sum(scorer: TreeScorer, parser: Parser, words: Array, k: int, seed: int) -> Estimate:
    """Importance sampling, with the unpruned first pass as the proposal."""
    rng = np.random.default_rng([seed, *words.tolist()])
    lattice = parser.lattice(words, Thresholds(kinds=0.0, symbols=0.0, arcs=0.1 / k), rng.random(_DRAWS))
    scores = inside(lattice.graph, False)
    samples = [sample_derivation(lattice.graph, scores, rng) for _ in range(k)]
    arcs, starts = np.concatenate(samples), starts_of([len(sample) for sample in samples])
    proposal = np.add.reduceat((lattice.graph.weight - lattice.boost)[arcs], starts[:-1]) - scores[0]
    trees = derived_trees(lattice, arcs, words, scorer.contexts.alphabet.is_tag)
    log_weights = scorer.sums(trees, shared=True) - proposal
    weights = np.exp(log_weights - log_weights.max())
    error = weights.std(ddof=1) / weights.mean() / np.sqrt(k) if k > 1 else None
    return Estimate(log_weights.max() + np.log(weights.mean()), error)


def best_parses(scorer: Scorer, parser: Parser, sentences: list[Array], k: int, beam: float) -> list[Parses]:
    """For each sentence, the k trees of its forest that the full model likes best. One that holds too few grows."""
    found: dict[int, Parses] = {}
    wanting = list(range(len(sentences)))
    for lower in lower_beams(beam):
        for places, forest, looked_up in forests_of(scorer, parser, [sentences[at] for at in wanting], lower):
            scored = scorer.score(forest, shared=True, looked_up=looked_up)
            found |= {wanting[at]: _best_in(scorer, forest, scored, root, k) for root, at in enumerate(places)}
        wanting = [at for at in wanting if len(found[at].log_probability) < k]
    return [found[at] for at in range(len(sentences))]


def _best_in(scorer: Scorer, forest: Forest, scored: Scored, place: int, k: int) -> Parses:
    """Under the forest's root at this place."""
    goal = int(scored.roots[place])
    end = int(scored.roots[place + 1]) if place + 1 < len(scored.roots) else len(scored.graph.first_arc) - 1
    scores, _, arcs = best_derivations(part_of(scored.graph, goal, end), k)
    edges = scored.edge[scored.graph.first_arc[goal] :]
    return Parses(scores, *_preorder(forest, int(forest.roots[place]), edges, arcs, scorer.contexts.alphabet.is_tag))


@kernel
def _preorder(forest: Forest, root: int, edge_of_arc: Array, arcs: Array, is_tag: Array) -> tuple[Array, Array]:
    """The symbols and ends of trees under a root, given their arcs end to end in preorder."""
    edges, count, room = np.empty(len(arcs), np.int32), 0, 0
    for arc in arcs:
        if edge_of_arc[arc] != NO_EDGE:
            edges[count] = edge = edge_of_arc[arc]
            count, room = count + 1, room + forest.first_child[edge + 1] - forest.first_child[edge] + 1
    symbol, stop, stack = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.int32)
    tags = np.empty(room, np.bool_)
    nodes = depth = used = 0
    while used < count or depth:
        node = stack[depth - 1] if depth else root
        symbol[nodes], stop[nodes], tags[nodes] = forest.symbol[node], forest.stop[node], is_tag[forest.symbol[node]]
        nodes, depth = nodes + 1, max(depth - 1, 0)
        if not tags[nodes - 1]:
            for listed in range(forest.first_child[edges[used] + 1] - 1, forest.first_child[edges[used]] - 1, -1):
                stack[depth], depth = forest.children[listed], depth + 1
            used += 1
    return symbol[:nodes], subtree_ends(tags[:nodes], stop[:nodes])
