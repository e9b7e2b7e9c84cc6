"""Sums, samples and k-best lists, against a list of every derivation."""

import itertools
from collections import Counter

import numpy as np
import pytest

from treelet_lm.parsing.hypergraph import NONE, Hypergraph, inside, sample_derivation
from treelet_lm.parsing.kbest import best_derivations
from treelet_lm.support.arrays import starts_of


def graph_of(items):
    """From a list, per item, of (left, right, weight)."""
    arcs = [arc for item in items for arc in item]
    left, right, weight = zip(*arcs, strict=True) if arcs else ((), (), ())
    return Hypergraph(
        starts_of([len(item) for item in items]),
        np.array(left, np.int32),
        np.array(right, np.int32),
        np.array(weight, np.float64),
    )


def random_graph(seed):
    """Has shared tails, lone right tails and impossible arcs; odd seeds have many ties."""
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 6)

    def arc(item):
        left, right = rng.choice([NONE, *range(item + 1, size)], 2)
        weight = rng.integers(-2, 2) if seed % 2 else rng.normal()
        return left, right, -np.inf if rng.random() < 0.1 else weight

    return graph_of([[arc(item) for _ in range(rng.integers(1, 4 if size < 5 else 3))] for item in range(size)])


def derivations(graph, item=0):
    """Every possible derivation: {arcs in preorder: score}."""
    if item == NONE:
        return {(): 0.0}
    return {
        (arc, *left, *right): graph.weight[arc] + left_score + right_score
        for arc in range(graph.first_arc[item], graph.first_arc[item + 1])
        if graph.weight[arc] > -np.inf
        for (left, left_score), (right, right_score) in itertools.product(
            derivations(graph, graph.left[arc]).items(), derivations(graph, graph.right[arc]).items()
        )
    }


def test_inside_is_the_sum_or_the_best_of_all_derivations():
    for seed in range(200):
        graph = random_graph(seed)
        sums, best = inside(graph, False), inside(graph, True)
        for item in range(len(sums)):
            scores = [-np.inf, *derivations(graph, item).values()]
            assert sums[item] == pytest.approx(np.logaddexp.reduce(scores))
            assert best[item] == pytest.approx(max(scores))


@pytest.mark.parametrize("k", [0, 1, 2, 7, 10**12])
def test_k_best_equals_brute_force(k):
    for seed in range(200):
        graph = random_graph(seed)
        expected = derivations(graph)
        scores, starts, arcs = best_derivations(graph, k)
        found = [tuple(arcs[begin:end].tolist()) for begin, end in itertools.pairwise(starts)]
        assert scores.tolist() == sorted(expected.values(), reverse=True)[:k]
        assert scores.tolist() == [expected[derivation] for derivation in found]
        assert len(set(found)) == len(found)


def test_a_graph_without_items_has_no_derivation():
    assert [part.tolist() for part in best_derivations(graph_of([]), 5)] == [[], [0], []]


def test_a_very_deep_graph_needs_no_recursion():
    depth = 100_000
    chain = [[(item + 1, NONE, 0.0)] for item in range(depth)]
    graph = graph_of([*chain, [(NONE, NONE, -2.0), (NONE, NONE, -1.0)]])
    scores, starts, _ = best_derivations(graph, 5)
    assert scores.tolist() == [-1.0, -2.0]
    assert starts.tolist() == [0, depth + 1, 2 * depth + 2]
    assert len(sample_derivation(graph, inside(graph, False), np.random.default_rng(0))) == depth + 1


def test_samples_follow_the_weights():
    draws, rng = 4000, np.random.default_rng(0)
    for seed in range(12):
        graph = random_graph(seed)
        expected, sums = derivations(graph), inside(graph, False)
        if not expected:
            continue
        seen = Counter(tuple(sample_derivation(graph, sums, rng).tolist()) for _ in range(draws))
        assert set(seen) <= set(expected)
        for derivation, score in expected.items():
            mean = draws * np.exp(score - sums[0])
            assert abs(seen[derivation] - mean) < 4.5 * np.sqrt(mean) + 3
