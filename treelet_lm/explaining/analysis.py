"""Splits a tree's score among its productions and words, and lines up those of two trees."""

import difflib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from treelet_lm.events.forest import Forest
from treelet_lm.events.steps import PHRASE_EVENT
from treelet_lm.explaining.word_costs import WordCost
from treelet_lm.labels import category
from treelet_lm.latent.scorer import LatentScorer
from treelet_lm.scoring.scorer import Scorer
from treelet_lm.support.arrays import Array
from treelet_lm.trees import PHRASE, Trees

NOTABLE = 0.1  # smaller differences of cost are summed, not listed


class Step(NamedTuple):
    """One node: a phrase choosing its children, or a tag its word. A cost is minus a log10 probability."""

    label: str
    children: tuple[str, ...]  # a phrase's labels; none for a tag
    word: str  # a tag's word, or a phrase's first
    depth: int
    cost: float  # with the spelling
    spelling: float  # of an unknown word
    is_unknown: bool  # of a tag's word

    @property
    def production(self) -> str:
        return f"{self.label} → {' '.join(self.children) or self.word}"


class Difference(NamedTuple):
    """A step of each tree, or of only one."""

    first: Step | None
    second: Step | None

    @property
    def extra(self) -> float:
        """How much more the second costs."""
        return (self.second.cost if self.second else 0.0) - (self.first.cost if self.first else 0.0)


@dataclass(frozen=True)
class Analysis:
    """A sentence's scores, the steps of its best tree in preorder, and what each word costs."""

    sentence: str
    log10_prob: float  # summed over trees
    slor: float
    steps: tuple[Step, ...]
    fluency: float
    words: tuple[WordCost, ...]

    @property
    def tree_log10_prob(self) -> float:
        return -math.fsum(step.cost for step in self.steps)


def steps_of(scorer: Scorer | LatentScorer, tree: Trees) -> tuple[Step, ...]:
    """For one transformed tree."""
    vocabulary = scorer.contexts.vocabulary
    encoded = vocabulary.encode(tree.words)
    [forest] = scorer.contexts.forests(tree, encoded.ids)
    logs = node_logs(scorer, tree)
    phrases = np.flatnonzero(tree.word == PHRASE)
    children = dict(zip(phrases, np.split(forest.children, forest.first_child[1:-1]), strict=True))
    labels, depth = [tree.labels[label] for label in tree.label], np.zeros(len(logs), np.int64)
    for phrase in phrases:
        depth[children[phrase]] = depth[phrase] + 1
    leaves, steps = tree.leaves()[0], []
    for node, word in enumerate(tree.word.tolist()):
        spelling = 0.0 if word == PHRASE else float(encoded.spelling[word])
        steps.append(
            Step(
                labels[node],
                tuple(labels[child] for child in children.get(node, ())),
                tree.words.at(leaves[forest.start[node] - forest.start[0]]),
                int(depth[node]),
                abs(float(logs[node]) + spelling) / math.log(10),
                abs(spelling) / math.log(10),
                word != PHRASE and bool(encoded.ids[word] < vocabulary.first_word),
            )
        )
    return tuple(steps)


def token_costs(steps: Sequence[Step]) -> list[float]:
    """A tree's cost, shared among its tokens: a production's goes equally to the first token of each child."""
    costs, owed, shares = [], 0.0, [0.0]  # `shares`: what a child owes, for each open phrase
    for step in steps:
        owed += shares[step.depth]
        if step.children:
            shares[step.depth + 1 :] = [step.cost / len(step.children)]
        else:
            costs.append(owed + step.cost)
            owed = 0.0
    return costs


def node_logs(scorer: Scorer | LatentScorer, trees: Trees) -> Array:
    """For transformed trees: the natural log probability of each node's children or word, without its spelling."""
    ids = scorer.contexts.vocabulary.ids(trees.words)
    if isinstance(scorer, LatentScorer):
        apart = (trees.select(np.arange(len(trees)) == at) for at in range(len(trees)))
        return np.concatenate([scorer.node_logs(*scorer.contexts.forests(tree, ids)) for tree in apart])
    return np.concatenate([_node_logs(scorer, forest) for forest in scorer.contexts.forests(trees, ids)])


def _node_logs(scorer: Scorer, forest: Forest) -> Array:
    scored, is_tag = scorer.score(forest, shared=False), np.diff(forest.first_edge) == 0
    uses, tags, logs = scored.expansion.uses, np.flatnonzero(is_tag), np.zeros(len(is_tag))
    is_own = uses.terms & 3 == PHRASE_EVENT
    edges = uses.edge.repeat(np.diff(uses.first_term))[is_own]
    logs[~is_tag] = np.bincount(edges, scored.phrase_logs[uses.terms[is_own] >> 2], len(is_tag) - len(tags))
    positions = scored.expansion.words.positions[: len(scored.word_logs)]
    logs[tags[np.searchsorted(forest.start[tags], positions)]] = scored.word_logs
    return logs


def aligned(first: Sequence[Step], second: Sequence[Step]) -> Iterator[Difference]:
    """Every step of both trees once, paired by word, and phrases by category and first word."""

    def keys(steps: Sequence[Step]) -> list[tuple[str, str]]:
        return [(category(step.label) if step.children else "", step.word.lower()) for step in steps]

    matcher = difflib.SequenceMatcher(None, keys(first), keys(second), autojunk=False)
    for verdict, begin, end, other_begin, other_end in matcher.get_opcodes():
        sides = first[begin:end], second[other_begin:other_end]
        if verdict == "equal":
            yield from map(Difference, *sides)
            continue
        for is_phrase in (True, False):
            alike = ([step for step in side if bool(step.children) == is_phrase] for side in sides)
            yield from map(Difference._make, zip_longest(*alike))


def notable_differences(first: Analysis, second: Analysis) -> tuple[list[Difference], float]:
    """Where two trees' costs part, in order, and the sum of the differences too small to list."""
    differences = list(aligned(first.steps, second.steps))
    rest = math.fsum(one.extra for one in differences if abs(one.extra) < NOTABLE)
    return [one for one in differences if abs(one.extra) >= NOTABLE], rest
