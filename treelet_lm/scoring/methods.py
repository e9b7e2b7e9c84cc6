"""The ways of summing over a sentence's trees with the built-in parser. Logarithms are natural."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from treelet_lm.events.expansion import NO_EDGE
from treelet_lm.events.forest import Forest
from treelet_lm.parsing.hypergraph import inside, part_of, sample_derivation
from treelet_lm.parsing.kbest import best_derivations
from treelet_lm.parsing.packing import derived_trees, subtree_ends
from treelet_lm.parsing.parser import Parser, Pruning
from treelet_lm.scoring.scorer import Scorer, TreeScorer
from treelet_lm.scoring.widening import Found, over_forests
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.compiled import kernel

_DRAWS = 4093


class Estimate(NamedTuple):
    log_probability: float
    standard_error: float | None = None  # of the logarithm


class Parses(NamedTuple):
    """Trees of one sentence, end to end in preorder."""

    log_probability: Array  # per tree
    symbol: Array  # int32 per node
    end: Array  # int32 per node, as in `Trees`


def forest_sums(scorer: Scorer, parser: Parser, sentences: Iterable[Array], beam: float) -> Iterator[Estimate]:
    return iter(over_forests(scorer, parser, list(sentences), beam, lambda found: Estimate(found.log_sum)))


def first_pass_best(scorer: Scorer, parser: Parser, words: Array, k: int) -> Forest:
    """The first pass's k best trees."""
    # The k-th best tree of a short sentence is far less likely than that of a long one.
    threshold = 1e-2 / max(k, 100) * min(1, (len(words) / 16) ** 4)
    lattice = parser.lattice(words, Pruning(threshold, threshold, threshold, threshold))
    arcs = best_derivations(lattice.graph, k)[2]
    return derived_trees(lattice, arcs, words, scorer.contexts.alphabet.is_tag)


def kbest_sum(scorer: Scorer, parser: Parser, words: Array, k: int) -> Estimate:
    trees = first_pass_best(scorer, parser, words, k)
    return Estimate(np.logaddexp.reduce(scorer.sums(trees, shared=True)))


def sampled_sum(scorer: TreeScorer, parser: Parser, words: Array, k: int, seed: int) -> Estimate:
    """Importance sampling, with the unpruned first pass as the proposal."""
    rng = np.random.default_rng([seed, *words.tolist()])
    lattice = parser.lattice(words, Pruning(0.0, 0.0, 0.0, 0.1 / k), rng.random(_DRAWS))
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
    wanting, best_in = list(range(len(sentences))), partial(_best_in, scorer, k)
    for narrowing in (1, 1e-3, 1e-6):
        lists = over_forests(scorer, parser, [sentences[at] for at in wanting], beam * narrowing, best_in, best=True)
        found.update(zip(wanting, lists, strict=True))
        wanting = [at for at in wanting if len(found[at].log_probability) < k]
    return list(found.values())


def _best_in(scorer: Scorer, k: int, found: Found) -> Parses:
    forest, scored, place, _ = found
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
