"""The baseline `lsvm` (Cherry and Quirk 2008): the rules of the tree that scores highest under the judge's weights."""

from sys import intern
from typing import NamedTuple

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.events.fields import HISTORY
from treelet_lm.events.forest import Forest
from treelet_lm.judge.features import FeatureSet, Pattern, Weights, keys_of, runs
from treelet_lm.judge.parses import parsing_mix, words_of
from treelet_lm.labels import category
from treelet_lm.lines.sentences import Tokens
from treelet_lm.model.model import Model
from treelet_lm.parsing.hypergraph import Hypergraph
from treelet_lm.parsing.kbest import best_derivations
from treelet_lm.scoring.pruning import forests_of
from treelet_lm.scoring.scorer import Scorer
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.strings import Strings

_BEAM = 0.05  # among more trees, a few thousand examples cannot keep the weights from liking absurd ones


class RuleForest(NamedTuple):
    """A sentence's likely trees."""

    tokens: Tokens
    graph: Hypergraph  # with the model's weights
    edge: Array  # per arc: the forest's edge, or -1
    rules: list[Pattern]  # the binary rules and words of each edge in turn
    first_rule: Array  # per edge, and lastly the number of rules


class LsvmFeatures(FeatureSet):
    @staticmethod
    def parsed(model: Model, sentences: list[Tokens]) -> list[RuleForest]:
        if not isinstance(scorer := model.scorer(parsing_mix(model)), Scorer):
            raise InputError(f"{model.path}: a latent grammar makes no forests, so choose other features than lsvm")
        forests = []
        for tokens in sentences:
            ids = model.vocabulary.ids(Strings.of(tokens))
            [(_, forest, looked_up)] = forests_of(scorer, model.contents.parser, [ids], _BEAM)
            scored = scorer.score(forest, shared=True, looked_up=looked_up)
            of_edges = _rules(forest, scorer.contexts.alphabet.labels, words_of(model.vocabulary, ids))
            rules = [rule for own in of_edges for rule in own]
            forests.append(RuleForest(tokens, scored.graph, scored.edge, rules, starts_of(list(map(len, of_edges)))))
        return forests

    def patterns(self, sentence: RuleForest, weights: Weights | None) -> list[Pattern]:
        """Learning starts from the model's own best tree."""
        _, graph, edge, rules, first_rule = sentence
        if weights:
            of_edges = np.add.reduceat(weights.of(keys_of(name for name, _ in rules)), first_rule[:-1], dtype=float)
            graph = graph._replace(weight=np.where(edge >= 0, of_edges[edge], 0.0))
        used = edge[best_derivations(graph, 1)[2]]
        return [rule for one in used[used >= 0] for rule in rules[first_rule[one] : first_rule[one + 1]]]


def _rules(forest: Forest, labels: list[str], words: list[str]) -> list[list[Pattern]]:
    """For each edge. The grammar is made binary by adding one child at a time, and remembering only the last.

    A rule's weight has a part of its own, and a part that it shares with those that differ only in their marks.
    """
    marked = [labels[symbol] for symbol in forest.symbol.tolist()]
    categories = list(map(category, marked))
    spans = list(zip((forest.start - HISTORY).tolist(), (forest.stop - HISTORY).tolist(), strict=True))
    edges, first, listed = np.diff(forest.first_edge), forest.first_child.tolist(), forest.children.tolist()
    found = []
    for edge, node in enumerate(np.arange(len(edges)).repeat(edges).tolist()):
        children = listed[first[edge] : first[edge + 1]]
        rules = [
            (intern(f"{kind} {run}, in {names[node]}"), span)
            for kind, names in (("children", categories), ("marked children", marked))
            for run, span in runs([names[child] for child in children], [spans[child] for child in children], 2)
        ]
        for tag in (child for child in children if not edges[child]):
            rules.append((intern(f"word “{words[spans[tag][0]]}” as {categories[tag]}"), spans[tag]))
        found.append(rules)
    return found
