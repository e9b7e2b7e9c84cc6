"""The ways of summing over one sentence's trees with the built-in parser. Logarithms are natural."""

from typing import NamedTuple

import numpy as np

from treelet_lm.arrays import Array, starts_of
from treelet_lm.compiled import kernel
from treelet_lm.estimation.forest import Forest
from treelet_lm.parsing.hypergraph import inside, sample_derivation
from treelet_lm.parsing.kbest import best_derivations
from treelet_lm.parsing.packing import derived_trees, packed_forest, subtree_ends
from treelet_lm.parsing.parser import Parser, Pruning
from treelet_lm.scoring.scorer import NO_EDGE, Scorer

_FLATTENING = 0.7
_DRAWS = 4093


class Estimate(NamedTuple):
    log_probability: float
    standard_error: float | None = None  # of the logarithm


class Parses(NamedTuple):
    """Trees of one sentence, end to end in preorder."""

    log_probability: Array  # per tree
    symbol: Array  # int32 per node
    end: Array  # int32 per node, as in `Trees`


def forest_for(parser: Parser, words: Array, beam: float) -> Forest:
    """The rules to which the first pass gives a posterior probability of at least `beam`."""
    lattice = parser.lattice(words, Pruning(beam, min(10 * beam, 0.1), beam / 5))
    return packed_forest(lattice, words, beam, _FLATTENING)


def forest_sum(scorer: Scorer, parser: Parser, words: Array, beam: float) -> Estimate:
    return Estimate(scorer.score(forest_for(parser, words, beam), shared=True).sums()[0])


def first_pass_best(scorer: Scorer, parser: Parser, words: Array, k: int) -> Forest:
    """The first pass's k best trees."""
    # The k-th best tree of a short sentence is far less likely than that of a long one.
    threshold = 1e-2 / max(k, 100) * min(1, (len(words) / 16) ** 4)
    lattice = parser.lattice(words, Pruning(threshold, threshold, threshold))
    arcs = best_derivations(lattice.graph, k)[2]
    return derived_trees(lattice, arcs, words, scorer.contexts.alphabet.is_tag)


def kbest_sum(scorer: Scorer, parser: Parser, words: Array, k: int) -> Estimate:
    trees = first_pass_best(scorer, parser, words, k)
    return Estimate(np.logaddexp.reduce(scorer.score(trees, shared=True).sums()))


def sampled_sum(scorer: Scorer, parser: Parser, words: Array, k: int, seed: int) -> Estimate:
    """Importance sampling, with the unpruned first pass as the proposal."""
    rng = np.random.default_rng([seed, *words.tolist()])
    lattice = parser.lattice(words, Pruning(0.0, 0.0, 0.1 / k), rng.random(_DRAWS))
    scores = inside(lattice.graph, False)
    samples = [sample_derivation(lattice.graph, scores, rng) for _ in range(k)]
    arcs, starts = np.concatenate(samples), starts_of([len(sample) for sample in samples])
    proposal = np.add.reduceat((lattice.graph.weight - lattice.boost)[arcs], starts[:-1]) - scores[0]
    trees = derived_trees(lattice, arcs, words, scorer.contexts.alphabet.is_tag)
    log_weights = scorer.score(trees, shared=True).sums() - proposal
    weights = np.exp(log_weights - log_weights.max())
    error = weights.std(ddof=1) / weights.mean() / np.sqrt(k) if k > 1 else None
    return Estimate(log_weights.max() + np.log(weights.mean()), error)


def best_parses(scorer: Scorer, parser: Parser, words: Array, k: int, beam: float) -> Parses:
    """The k trees of the forest that the full model likes best. The forest grows if it holds too few."""
    for narrowing in (1, 1e-3, 1e-6):
        forest = forest_for(parser, words, beam * narrowing)
        scored = scorer.score(forest, shared=True)
        scores, _, arcs = best_derivations(scored.graph, k)
        if len(scores) == k:
            break
    edges = scored.edge[arcs]
    nodes = _preorder(forest, edges[edges != NO_EDGE])
    symbol = forest.symbol[nodes]
    return Parses(scores, symbol, subtree_ends(scorer.contexts.alphabet.is_tag[symbol], forest.stop[nodes]))


@kernel
def _preorder(forest: Forest, edges: Array) -> Array:
    """The nodes of trees under the forest's first root, given their edges end to end in preorder."""
    room = 0
    for edge in edges:
        room += forest.first_child[edge + 1] - forest.first_child[edge] + 1
    nodes, stack = np.empty(room, np.int32), np.empty(room, np.int32)
    count = depth = used = 0
    while used < len(edges) or depth:
        node = stack[depth - 1] if depth else forest.roots[0]
        nodes[count], count, depth = node, count + 1, max(depth - 1, 0)
        if forest.first_edge[node] < forest.first_edge[node + 1]:
            for listed in range(forest.first_child[edges[used] + 1] - 1, forest.first_child[edges[used]] - 1, -1):
                stack[depth], depth = forest.children[listed], depth + 1
            used += 1
    return nodes[:count]
