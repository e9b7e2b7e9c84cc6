"""The baseline `tsg` (Post 2011): the fragments in a tree's best derivation under a tree substitution grammar.

A fragment is written in brackets, as in `(VP (VBD said) SBAR)`. A bare category is where another fragment goes.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, islice

import numpy as np

from treelet_lm.judge.features import FeatureSet, Pattern, Weights
from treelet_lm.judge.parses import Parse
from treelet_lm.judge.tsg_sampler import CONCENTRATION, RuleTrees, sample_cuts
from treelet_lm.model.model import Model
from treelet_lm.support.strings import Strings

_MOST_TREES, _SWEEPS = 20_000, 100
_LEAST = 5  # uses of a fragment. Rarer ones would fit the good examples far better than any new sentence
_UNSEEN_RULE = math.log(1e-8)

Derivation = tuple[float, list[tuple[int, str]]]  # its log probability, and its fragments with their top nodes


class TsgFeatures(FeatureSet):
    @classmethod
    def learned(cls, model: Model, good: Iterable[Parse]) -> FeatureSet:
        parses = list(islice(good, _MOST_TREES))
        trees = rule_trees(parses)
        is_cut = np.ones(len(trees.end), np.bool_)
        sample_cuts(trees, is_cut, _SWEEPS, np.random.default_rng(0))
        counts: Counter[tuple[str, str]] = Counter()
        for parse, root in zip(parses, np.flatnonzero(trees.parent == np.arange(len(is_cut))), strict=True):
            tops = set(np.flatnonzero(is_cut[root : root + len(parse.labels)]).tolist())
            counts.update((parse.categories[top], fragment_at(parse, top, tops)) for top in sorted(tops))
        totals = Counter(name for name, _ in counts.elements())
        kept = {one: count / (totals[name] + CONCENTRATION) for (name, one), count in counts.items() if count >= _LEAST}
        return cls(model, {"fragments": Strings.of(kept).data, "fragment_logs": np.log(list(kept.values()))})

    @cached_property
    def logs(self) -> dict[str, float]:
        """Each fragment's natural log probability."""
        fragments = Strings.from_lines(self.stored["fragments"].tobytes()).tolist()
        return dict(zip(fragments, self.stored["fragment_logs"].tolist(), strict=True))

    @cached_property
    def _beginnings(self) -> set[str]:
        return {start for fragment in self.logs for start in accumulate(fragment.split(" "), "{} {}".format)}

    def patterns(self, sentence: Parse, weights: Weights | None) -> Iterator[Pattern]:
        for top, fragment in self.derivation(sentence)[1]:
            yield f"fragment {fragment}", sentence.spans[top]
            yield f"a fragment of size {fragment.count('(')}", sentence.spans[top]

    def derivation(self, parse: Parse) -> Derivation:
        """The best one. Any single rule is a fragment."""
        ends = _ends(parse)
        best: dict[int, Derivation] = {}
        for top in reversed(range(len(ends))):
            rule = fragment_at(parse, top, set(parse.children[top]))
            choices = [(rule, parse.children[top]), *self._matches(parse, ends, top)]
            scores = [self.logs.get(one, _UNSEEN_RULE) + sum(best[node][0] for node in below) for one, below in choices]
            fragment, below = choices[scores.index(max(scores))]
            best[top] = max(scores), [(top, fragment), *(used for node in below for used in best[node][1])]
        return best[0]

    def _matches(self, parse: Parse, ends: list[int], top: int) -> Iterator[tuple[str, list[int]]]:
        """The grammar's fragments that fit here, each with the nodes that it leaves to others."""
        begun: list[tuple[str, int, list[int]]] = [(f"({parse.categories[top]}", top + 1, [])]
        while begun:
            text, node, below = begun.pop()
            if text not in self._beginnings:
                continue
            if node == ends[top]:
                yield text, below
                continue
            closing, above = "", node
            while above != top and ends[parse.parents[above]] == ends[node]:
                closing, above = closing + ")", parse.parents[above]
            begun.append((f"{text} {parse.categories[node]}{closing}", ends[node], [*below, node]))
            inside = f"({parse.categories[node]}" if parse.children[node] else fragment_at(parse, node, set()) + closing
            begun.append((f"{text} {inside}", node + 1, below))


def fragment_at(parse: Parse, top: int, tops: set[int]) -> str:
    """It reaches down to the other `tops`."""
    below = [parse.categories[one] if one in tops else fragment_at(parse, one, tops) for one in parse.children[top]]
    return f"({parse.categories[top]} {' '.join(below) or parse.words[parse.spans[top][0]]})"


def rule_trees(parses: list[Parse]) -> RuleTrees:
    categories: dict[str, int] = {}
    rules: dict[str, int] = {}
    nodes: list[tuple[int, int, int, int]] = []
    for parse in parses:
        root = len(nodes)
        for node, end in enumerate(_ends(parse)):
            name = categories.setdefault(parse.categories[node], len(categories))
            number = rules.setdefault(fragment_at(parse, node, set(parse.children[node])), len(rules) + 1)
            nodes.append((name, number, root + parse.parents[node], root + end))
    category, rule, parent, ends = np.array(nodes, np.int64).T.copy()
    return RuleTrees(category, rule, np.log(np.bincount(rule)[rule] / np.bincount(category)[category]), parent, ends)


def _ends(parse: Parse) -> list[int]:
    """For each node, the first after its subtree."""
    return [parse.tags[end - 1] + 1 for _, end in parse.spans]
