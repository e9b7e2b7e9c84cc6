"""The k best trees of a chart that scores each labelled span by itself, as benepar's does.

Label 0 means "no phrase". A CKY chart derives a flat phrase once per binarisation, so its k-best list
repeats trees. Here a phrase's children are split only as (first child, the rest): each tree occurs once.
"""

from itertools import pairwise

import numpy as np

from treelet_lm.parsing.hypergraph import NONE, Hypergraph
from treelet_lm.parsing.kbest import best_derivations
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, kernel

# Each span has three items. _PHRASE: a label over _CHILDREN. _CHILDREN: a bare word, or two or more
# siblings. _EITHER: one of those two.
_EITHER, _PHRASE, _CHILDREN = range(3)

Phrase = list[int]  # first word, last word, label


def best_bracketings(scores: Array, rooted: bool, k: int) -> list[tuple[float, list[Phrase]]]:
    """Up to k (score, phrases in preorder), best first. A tree's score is the sum over its phrases.

    `scores[first word, last word, label]` is the margin over label 0. `rooted` asks for a phrase over all.
    """
    graph = _hypergraph(np.ascontiguousarray(scores, np.float32), rooted)
    totals, starts, arcs = best_derivations(graph, k)
    items = np.searchsorted(graph.first_arc, arcs, "right") - 1
    labelled = np.flatnonzero(items % 3 == _PHRASE)
    items, arcs = items[labelled], arcs[labelled]
    narrower, first = (part[items // 3] for part in np.tril_indices(len(scores)))
    last = first + len(scores) - 1 - narrower
    phrases = np.column_stack([first, last, arcs - graph.first_arc[items] + 1]).tolist()
    bounds = pairwise(np.searchsorted(labelled, starts).tolist())
    return [(total, phrases[begin:end]) for total, (begin, end) in zip(totals.tolist(), bounds, strict=True)]


@inline
def _span(words: int, first: int, width: int) -> int:
    """A span's first item. Wide spans come first."""
    return 3 * ((words - width) * (words - width + 1) // 2 + first)


@inline
def _put(graph: Hypergraph, arc: int, left: int, right: int, weight: float) -> int:
    graph.left[arc], graph.right[arc], graph.weight[arc] = left, right, weight
    return arc + 1


@kernel
def _hypergraph(scores: Array, rooted: bool) -> Hypergraph:
    """All bracketings under `scores`, float32 (first word, last word, label). Item 0 is the whole sentence.

        EITHER(span)   -> CHILDREN(span) | PHRASE(span)
        PHRASE(span)   -> CHILDREN(span), by one arc for each label from 1, which weighs that label's score
        CHILDREN(span) -> a word | a first child, which is a word or a phrase, and then EITHER(the rest)

    Wide spans come first, so each item precedes those that it is made of.
    """
    words, _, labels = scores.shape
    spans = words * (words + 1) // 2
    arcs = spans * (labels + 1) + words + (words - 1) * words * (words + 1) // 6
    graph = Hypergraph(
        np.empty(3 * spans + 1, np.int64), np.empty(arcs, np.int32), np.empty(arcs, np.int32), np.empty(arcs)
    )
    arc = 0
    for width in range(words, 0, -1):
        for first in range(words - width + 1):
            span = _span(words, first, width)
            graph.first_arc[span + _EITHER] = arc
            # On a tie the first arc wins, and benepar too prefers no phrase.
            arc = _put(graph, arc, span + _CHILDREN, NONE, -np.inf if rooted and width == words else 0.0)
            arc = _put(graph, arc, span + _PHRASE, NONE, 0.0)
            graph.first_arc[span + _PHRASE] = arc
            for label in range(1, labels):
                arc = _put(graph, arc, span + _CHILDREN, NONE, scores[first, first + width - 1, label])
            graph.first_arc[span + _CHILDREN] = arc
            if width == 1:
                arc = _put(graph, arc, NONE, NONE, 0.0)
            for taken in range(1, width):
                child = _span(words, first, taken) + (_EITHER if taken == 1 else _PHRASE)
                arc = _put(graph, arc, child, _span(words, first + taken, width - taken) + _EITHER, 0.0)
    graph.first_arc[3 * spans] = arc
    return graph
