"""Labelled bracket F1."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from nltk import Tree

from treelet_lm.labels import category
from treelet_lm.trees import PHRASE, Trees

Brackets = Counter[tuple[str, int, int]]

_PUNCTUATION = (",", ":", "``", "''", ".")


def brackets_of(batches: Iterable[Trees]) -> list[Brackets]:
    """For each tree: the bare category and span of each phrase but the root. Punctuation counts as words."""
    found = []
    for trees in batches:
        before = np.append(0, np.cumsum(trees.word != PHRASE))
        for root, end in zip(trees.roots[:-1], trees.roots[1:], strict=True):
            phrases = [node for node in range(root + 1, end) if trees.word[node] == PHRASE]
            found.append(
                Counter(
                    (
                        category(trees.labels[trees.label[node]]),
                        before[node] - before[root],
                        before[trees.end[node]] - before[root],
                    )
                    for node in phrases
                )
            )
    return found


def evalb_brackets(tree: Tree | None, gold: Tree) -> Brackets:
    """As evalb counts with COLLINS.prm: no root, no punctuation, and PRT as ADVP. Gold tags tell punctuation."""
    before = np.append(0, np.cumsum([tag not in _PUNCTUATION for _, tag in gold.pos()])).tolist()
    found: Brackets = Counter()
    waiting = [(tree, 0)] if tree else []
    while waiting:
        parent, start = waiting.pop()
        for child in parent:
            stop = start + len(child.leaves())
            if isinstance(child[0], Tree) and before[stop] > before[start]:
                found["ADVP" if child.label() == "PRT" else child.label(), before[start], before[stop]] += 1
                waiting.append((child, start))
            start = stop
    return found


def f1(gold: list[Brackets], guessed: list[Brackets]) -> float:
    matched = sum((one & other).total() for one, other in zip(gold, guessed, strict=True))
    return 2 * matched / sum(brackets.total() for brackets in gold + guessed)
