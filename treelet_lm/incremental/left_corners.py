"""What the first pass expects of the next word: how well each symbol could begin with it.

A left corner of a phrase is its first child, or a left corner of that. With F the first pass's probabilities of
first children, split into those that are phrases and those that are tags, the probability that a phrase begins with
a tag is corners = F_tags + F_phrases corners (Stolcke 1995).
"""

from typing import NamedTuple

import numpy as np

from treelet_lm.events.alphabet import NO_MARK
from treelet_lm.parsing.grammar import EDGE, OPENING, Grammar, affinity, move_weight, normaliser
from treelet_lm.parsing.tagging import Tagger, candidates_for
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, kernel

_DAMPING = 0.999  # so that the equation has a solution even if a phrase can only begin with itself
U = np.uint64


class Lookahead(NamedTuple):
    """It decides only what is tried. Every probability that is reported comes from the full model."""

    grammar: Grammar
    tagger: Tagger
    phrase: Array  # int64 per symbol: its index among the grammar's phrases, or -1
    tag: Array  # int64 per symbol: its row of `corners`, or -1
    corners: Array  # float32 (tags, symbols): the probability that the symbol begins with the tag
    frequency: Array  # float32 per symbol: how many there are for each word of the training trees


def lookahead_for(grammar: Grammar, tagger: Tagger, is_tag: Array) -> Lookahead:
    # The chart asks about many children of one phrase, so those are laid side by side.
    grammar = grammar._replace(affinity=np.ascontiguousarray(grammar.affinity.transpose(1, 2, 0)).transpose(2, 0, 1))
    phrases, tags = grammar.phrases, np.flatnonzero(is_tag[: len(grammar.kind)])
    phrase, tag = np.full((2, len(grammar.kind)), -1)
    phrase[phrases], tag[tags] = np.arange(len(phrases)), np.arange(len(tags))
    corners = np.zeros((len(tags), len(grammar.kind)), np.float32)
    frequency = tagger.tokens.astype(np.float32)
    with_mark = np.bincount(grammar.mark, tagger.tokens * (tag >= 0))[grammar.mark[phrases]]
    frequency[phrases] = np.where(grammar.mark[phrases] == NO_MARK, 1, grammar.per_mark * with_mark)
    lookahead = Lookahead(grammar, tagger, phrase, tag, corners, frequency)
    first = _first_children(lookahead)
    first *= _DAMPING / first.sum(axis=1, keepdims=True)
    corners[:, phrases] = np.linalg.solve(np.eye(len(phrases), dtype=np.float32) - first[:, phrases], first[:, tags]).T
    corners[np.arange(len(tags)), tags] = 1
    return lookahead


@inline
def child_probability(lookahead: Lookahead, parent: int, phase: int, previous: int, child: int) -> float:
    """Under the first pass. `previous` is the child before, and is not read for a first child."""
    grammar, phrase = lookahead.grammar, lookahead.phrase[U(parent)]
    last = EDGE if phase == OPENING else grammar.kind[U(previous)]
    move = move_weight(grammar, grammar.kind[U(parent)], phase, last, grammar.kind[U(child)])
    return move * affinity(grammar, child, phrase, phase) * normaliser(grammar, phrase, phase, last)


@kernel
def _first_children(lookahead: Lookahead) -> Array:
    first = np.empty((len(lookahead.grammar.phrases), len(lookahead.phrase)), np.float32)
    for phrase, parent in enumerate(lookahead.grammar.phrases):
        for child in range(len(lookahead.phrase)):
            first[phrase, child] = child_probability(lookahead, parent, OPENING, child, child)
    return first


@kernel
def fits_of(lookahead: Lookahead, words: Array, threshold: float) -> tuple[Array, Array]:
    """float32 (words, symbols): the probability that each symbol begins with each word, up to a factor for the word.

    A symbol gets zero if fewer than `threshold` of it are expected to begin with the word. Also returns the head mark
    of each word's likeliest tag.
    """
    tags = candidates_for(lookahead.tagger, words)
    fits, marks = np.zeros((len(words), len(lookahead.phrase)), np.float32), np.empty(len(words), np.int64)
    for index in range(len(words)):
        fit, marks[index] = fits[index], lookahead.grammar.mark[tags.symbol[index, 0]]
        for slot in range(tags.size[index]):
            corners = lookahead.corners[lookahead.tag[tags.symbol[index, slot]]]
            weight = np.float32(tags.fine[index, slot])
            for symbol in range(len(fit)):
                fit[symbol] += weight * corners[symbol]
        for symbol in range(len(fit)):
            fit[symbol] *= fit[symbol] * lookahead.frequency[symbol] > threshold
    return fits, marks
