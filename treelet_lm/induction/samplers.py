"""The steps of Johnson, Griffiths and Goldwater's (2007) two samplers. Logarithms are natural."""

import math
from typing import NamedTuple

import numpy as np

from treelet_lm.induction.charts import Charts
from treelet_lm.parsing.hypergraph import NONE, Hypergraph, inside, sample_derivation
from treelet_lm.support.arrays import Array, grown
from treelet_lm.support.jit.compiled import inline, internal, kernel, lean


class Derivations(NamedTuple):
    """One tree per sentence, each as its rules in preorder."""

    rules: Array  # int32
    starts: Array  # int64 per sentence, and lastly the end


class Weights(NamedTuple):
    """A rule's log probability is `of_rule[rule] - of_parent[parent[rule]]`."""

    parent: Array  # int32 per rule
    of_rule: Array  # float64 per rule
    of_parent: Array  # float64 per nonterminal

    @staticmethod
    def normalising(parent: Array, of_rule: Array) -> "Weights":
        of_parent = np.full(parent.max() + 1, -np.inf)
        np.logaddexp.at(of_parent, parent, of_rule)
        return Weights(parent, of_rule, of_parent)


class Posterior(NamedTuple):
    """Each nonterminal's Dirichlet, given the trees counted. Counts stay apart from a tiny alpha."""

    alpha: Array  # float64 per rule
    rule_count: Array  # int64 per rule
    parent_alpha: Array  # the sums of those two, per nonterminal
    parent_count: Array
    mean: Weights

    @staticmethod
    def of(parent: Array, alpha: Array, count: Array) -> "Posterior":
        parent_alpha, parent_count = np.bincount(parent, alpha), np.bincount(parent, count).astype(np.int64)
        with np.errstate(divide="ignore"):  # a nonterminal without rules
            mean = Weights(parent, np.log(alpha + count), np.log(parent_alpha + parent_count))
        return Posterior(alpha, count, parent_alpha, parent_count, mean)

    def draw(self, rng: np.random.Generator) -> Weights:
        """Gamma(a) is Gamma(a + 1) U^(1/a), which in logarithms does not underflow for a small a."""
        shape = self.alpha + self.rule_count
        gammas = np.log(rng.standard_gamma(shape + 1)) - rng.standard_exponential(len(shape)) / shape
        return Weights.normalising(self.mean.parent, gammas)

    def log_probability(self) -> float:
        """Of the trees counted, with the rules' probabilities integrated out."""
        return _log_rising(self.alpha, self.rule_count) - _log_rising(self.parent_alpha, self.parent_count)


@kernel
def sample_trees(charts: Charts, weights: Weights, temperature: float, rng: np.random.Generator) -> Derivations:
    """A tree for each sentence, given the rules' probabilities: half of a Gibbs sweep."""
    rules, starts = np.empty(0, np.int32), np.zeros(len(charts.arc_starts), np.int64)
    for sentence in range(len(starts) - 1):
        rules = _stored(rules, starts, sentence, _sample_tree(charts, sentence, weights, temperature, rng))
    return Derivations(rules[: starts[-1]].copy(), starts)


@kernel
def resample_trees(
    charts: Charts, trees: Derivations, posterior: Posterior, temperature: float, rng: np.random.Generator
) -> tuple[Derivations, int]:
    """A Hastings step for each sentence in turn. Updates `posterior`, and returns how many were accepted."""
    rules, starts = np.empty(0, np.int32), np.zeros(len(trees.starts), np.int64)
    accepted = 0
    for sentence in range(len(starts) - 1):
        tree = trees.rules[trees.starts[sentence] : trees.starts[sentence + 1]]
        _count(posterior, tree, np.int64(-1))
        proposed = _sample_tree(charts, sentence, posterior.mean, temperature, rng)
        ratio = _log_importance(posterior, proposed) - _log_importance(posterior, tree)
        if rng.random() < np.exp(ratio / temperature):
            tree, accepted = proposed, accepted + 1
        _count(posterior, tree, np.int64(1))
        rules = _stored(rules, starts, sentence, tree)
    return Derivations(rules[: starts[-1]].copy(), starts), accepted


@kernel
def _sample_tree(
    charts: Charts, sentence: int, weights: Weights, temperature: float, rng: np.random.Generator
) -> Array:
    """int32: the rules, in preorder, of a tree drawn in proportion to its probability to the power 1 / temperature."""
    begin, end = charts.arc_starts[sentence], charts.arc_starts[sentence + 1]
    rule, weight = charts.rule[begin:end], np.empty(end - begin)
    cooling = 1 / temperature
    for arc in range(len(rule)):
        weight[arc] = 0.0 if rule[arc] == NONE else cooling * _log_probability(weights, rule[arc])
    first_arc = charts.graph.first_arc[charts.item_starts[sentence] : charts.item_starts[sentence + 1]]
    graph = Hypergraph(first_arc, charts.graph.left[begin:end], charts.graph.right[begin:end], weight)
    arcs = sample_derivation(graph, inside(graph, np.bool_(False)), rng)
    tree, size = np.empty(len(arcs), np.int32), 0
    for arc in arcs:
        tree[size] = rule[arc]
        size += rule[arc] != NONE
    return tree[:size]


@kernel
def _stored(rules: Array, starts: Array, sentence: int, tree: Array) -> Array:
    """`rules`, grown if need be, with this sentence's tree at its end. Sets `starts` as `Derivations` has it."""
    starts[sentence + 1] = starts[sentence] + len(tree)
    rules = grown(rules, starts[sentence + 1])
    for place in range(len(tree)):
        rules[starts[sentence] + place] = tree[place]
    return rules


@inline
def _log_probability(weights: Weights, rule: int) -> float:
    return weights.of_rule[rule] - weights.of_parent[weights.parent[rule]]


@internal
def _count(posterior: Posterior, rules: Array, change: int) -> None:
    """Add `change` to the count of each of these rules, and bring the posterior mean up to date."""
    for rule in rules:
        parent = posterior.mean.parent[rule]
        posterior.rule_count[rule] += change
        posterior.parent_count[parent] += change
        posterior.mean.of_rule[rule] = np.log(posterior.alpha[rule] + posterior.rule_count[rule])
        posterior.mean.of_parent[parent] = np.log(posterior.parent_alpha[parent] + posterior.parent_count[parent])


@internal
def _log_importance(posterior: Posterior, tree: Array) -> float:
    """log P(tree | the other trees) - log Q(tree). P sees the tree's own earlier rules, and Q does not."""
    total = 0.0
    for rule in tree:
        total -= _log_probability(posterior.mean, rule)
    for place in range(len(tree)):
        total += _log_probability(posterior.mean, tree[place])
        _count(posterior, tree[place : place + 1], np.int64(1))
    _count(posterior, tree, np.int64(-1))
    return total


@lean
def _log_rising(alpha: Array, count: Array) -> float:
    """The sum of log Gamma(alpha + count) - log Gamma(alpha), over two arrays of one length."""
    total = 0.0
    for index in range(len(count)):
        if count[index]:
            total += math.lgamma(alpha[index] + count[index]) - math.lgamma(alpha[index])
    return total
