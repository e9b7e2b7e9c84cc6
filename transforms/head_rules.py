"""Which word heads each phrase, by a language's rules, which have the form of Collins's (1999, appendix A).

A rule is a list of searches through a phrase's children, each from the left or from the right. The first
search that finds a child gives the head. `A B` looks for an A and failing that a B; `A|B` takes whichever
comes first. Where all fail, the head is the first child in the last search's direction.

Punctuation is that last resort only where there is nothing else. In `X CC head`, the head moves to X.
"""

import numpy as np

from treelet_lm.language.language import Heads
from treelet_lm.support.arrays import Array, looked_up
from treelet_lm.support.jit.compiled import lean
from treelet_lm.transforms.nodes import bare_categories
from treelet_lm.trees import Trees


def head_words(trees: Trees, heads: Heads) -> Array:
    """int32 per node: the preterminal that heads it. A preterminal heads itself."""
    found, kind = bare_categories(trees)
    names = [heads.counts_as.get(name, name) for name in found]
    is_punctuation = np.array([name in heads.punctuation for name in names], np.bool_)
    is_conjunction = np.array([name in heads.conjunctions for name in names], np.bool_)
    head = np.arange(len(trees.end), dtype=np.int32)
    _percolate(trees.end, looked_up(kind, trees.label), claims_of(found, heads), is_punctuation, is_conjunction, head)
    return head


def claims_of(categories: list[str], heads: Heads) -> Array:
    """int32 (parent, child), by category: a child's claim to be the head. The highest wins; odd ones also win ties."""
    names = [heads.counts_as.get(name, name) for name in categories]
    is_punctuation = np.array([name in heads.punctuation for name in names], np.bool_)
    rules = [heads.rules.get(name, "left") for name in names]
    claims = {rule: _claims(rule, names, is_punctuation) for rule in set(rules)}
    return np.array([claims[rule] for rule in rules], np.int32).reshape(len(names), len(names))


def _claims(rule: str, names: list[str], is_punctuation: Array) -> list[int]:
    """For a child of each of these categories, its claim under one rule."""
    searches = [search.split() for search in rule.split(";")]
    choices = [(direction, choice) for direction, *choices in searches for choice in choices]
    named = {
        child: 2 * rank + (direction == "right")
        for rank, (direction, choice) in enumerate(reversed(choices), start=2)
        for child in choice.split("|")
    }
    last_resort = np.where(is_punctuation, 0, 2) + (searches[-1][0] == "right")
    return list(map(named.get, names, last_resort.tolist()))


@lean
def _percolate(
    end: Array, kind: Array, claims: Array, is_punctuation: Array, is_conjunction: Array, head: Array
) -> None:
    """Fill in `head` from the bottom up. `kind` gives each node its row and column of `claims` [parent, child]."""
    for parent in range(len(end) - 1, -1, -1):
        best, chosen, conjunct, previous = -1, parent, -1, -1
        child = parent + 1
        while child < end[parent]:
            child_kind = np.uint32(kind[np.uint32(child)])
            claim = claims[kind[parent], child_kind]
            if claim + (claim & 1) > best:
                best, chosen = claim, conjunct if conjunct >= 0 else child
            conjunct = previous if is_conjunction[child_kind] else -1
            if not is_punctuation[child_kind]:
                previous = child
            child = end[np.uint32(child)]
        head[parent] = head[chosen]
