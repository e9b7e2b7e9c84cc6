"""The first pass's grammar: a PCFG that generates a phrase's children one at a time, then a stop.

The coarse level knows 16 kinds of phrase, one a vector lane, and p(kind of child | kind of parent, kind of the
previous child). The fine level has the model's own symbols. Its probability of a child is, normalised,

    p(kind of child | kind of parent, kind of previous child, anchored) * affinity(child, parent, phase)

where the affinity is p(child | parent, phase) / p(kind of child | kind of parent, phase). A phrase is anchored once
a child has shown where its head mark comes from. All of it is smoothed by Witten-Bell, so every string of tags has
a parse, and none of it grows with the corpus beyond fixed limits.
"""

from typing import Any, NamedTuple

import numpy as np

from treelet_lm.events.alphabet import NO_MARK, ROOT_SYMBOL, STOP, Alphabet
from treelet_lm.events.forest import Forest
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, kernel

KINDS = 16  # of phrase. The coarse pass holds them in one vector
MOST_SYMBOLS = 2400  # rarer symbols are scored, but never proposed by the parser
ROOT_KIND = 0
EDGE = KINDS  # the kind before the first child and after the last; the kinds of tag follow
OPENING, BEFORE, AFTER = range(3)  # phases: the first child; later ones up to the anchor; those after it

_MOST_TAG_CATEGORIES, _TAGS_WITH_OWN_KIND = 64, 48
_CODES_PER_NAT, _CODE_OF_ONE = 9, 190
_AFFINITY_OF_CODE = np.exp((np.arange(256) - _CODE_OF_ONE) / _CODES_PER_NAT)
U = np.uint64


class Grammar(NamedTuple):
    """Every array is read-only. Phrases are numbered by their place in `phrases`."""

    kind: Array  # int32 per symbol
    mark: Array  # int32 per symbol
    phrases: Array  # int32: symbols, in order of kind
    prior: Array  # float64 per phrase: its share of its kind
    per_mark: Array  # float64 per phrase: how many there are for each tag with its mark
    coarse: Array  # float32 (previous kind, next kind, parent's kind)
    fine: Array  # float32 (parent's kind, anchored, previous kind, next kind)
    affinity: Array  # uint8 (symbol, phrase, phase): see _AFFINITY_OF_CODE
    normaliser: Array  # float32 (previous kind, phrase, anchored)
    unary_depth: Array  # int64 (1): the longest chain of unary rules, the root's aside


@inline
def anchors(mark: int, child_mark: int, first_word_mark: int) -> bool:
    """Whether a child shows where its parent's head mark came from. Flattening leaves `S-MD` over `VP-VB`."""
    return mark != NO_MARK and mark in (child_mark, first_word_mark)


@inline
def phase_after(phase: int, is_anchor: bool) -> int:
    return AFTER if is_anchor or phase == AFTER else BEFORE


@inline
def move_weight(grammar: Grammar, kind: int, phase: int, previous_kind: int, child_kind: int) -> float:
    """The first factor of a child's probability. EDGE is the kind before the first child, and that of the stop."""
    return grammar.fine[U(kind), U(phase == AFTER), U(previous_kind), U(child_kind)]


@inline
def affinity(grammar: Grammar, child: int, phrase: int, phase: int) -> float:
    """The second factor."""
    return _AFFINITY_OF_CODE[grammar.affinity[U(child), U(phrase), U(phase)]]


@inline
def normaliser(grammar: Grammar, phrase: int, phase: int, previous_kind: int) -> float:
    """What makes the two factors sum to one. Those of a first child do so by themselves."""
    return grammar.normaliser[U(previous_kind), U(phrase), U(phase - BEFORE)] if phase != OPENING else 1.0


@kernel
def moves_in(forest: Forest, mark: Array) -> Array:
    """int32 (4, moves) for a forest of trees: parent, phase, previous child or STOP, and child or STOP."""
    moves = np.empty((4, len(forest.children) + len(forest.first_child) - 1), np.int32)
    count = 0
    for node in range(len(forest.symbol)):
        for edge in range(forest.first_edge[node], forest.first_edge[node + 1]):
            parent, phase, previous = forest.symbol[node], OPENING, STOP
            for listed in range(forest.first_child[edge], forest.first_child[edge + 1]):
                child = first_word = forest.children[listed]
                while forest.first_edge[first_word] < forest.first_edge[first_word + 1]:
                    first_word += 1
                moves[0, count], moves[1, count], moves[2, count] = parent, phase, previous
                moves[3, count] = previous = forest.symbol[child]
                phase = phase_after(phase, anchors(mark[parent], mark[previous], mark[forest.symbol[first_word]]))
                count += 1
            moves[0, count], moves[1, count], moves[2, count], moves[3, count] = parent, phase, previous, STOP
            count += 1
    return moves[:, :count]


def unary_depth_of(forest: Forest) -> int:
    """For a forest of trees: the longest chain of unary rules that the parser should build, the root's aside."""
    same_span = (forest.start[:-1] == forest.start[1:]) & (forest.stop[:-1] == forest.stop[1:])
    unary = same_span & (forest.symbol[:-1] != ROOT_SYMBOL)
    twice = unary[:-1] & unary[1:]
    return int(unary.any()) + int(twice.any()) + int((twice[:-1] & twice[1:]).any())


def _kinds(alphabet: Alphabet, counts: Array) -> Array:
    """Frequent categories, and the most frequent marked tags, each get a kind. The rest share the last."""
    category, is_tag = alphabet.category[: len(counts)], alphabet.is_tag[: len(counts)]
    is_phrase = ~is_tag & (np.arange(len(counts)) > ROOT_SYMBOL)

    def ranks(among: Array, most: int) -> Array:
        order = np.argsort(-np.bincount(category, (counts + 1) * among), kind="stable")
        return np.minimum(np.argsort(order), most - 1)[category]

    kind = np.where(is_tag, EDGE + 1 + ranks(is_tag, _MOST_TAG_CATEGORIES), 1 + ranks(is_phrase, KINDS - 1))
    kind[: STOP + 1], kind[ROOT_SYMBOL] = EDGE, ROOT_KIND
    marked = np.flatnonzero(is_tag & (np.bincount(category)[category] > 1))
    own = marked[np.argsort(-counts[marked], kind="stable")[:_TAGS_WITH_OWN_KIND]]
    kind[own] = kind.max() + 1 + np.arange(len(own))
    return kind.astype(np.int32)


def _tally(shape: tuple[int, ...], counts: Array, *indices: Array) -> Array:
    return np.bincount(np.ravel_multi_index(indices, shape), counts, int(np.prod(shape))).reshape(shape)


def _smoothed(counts: Array, fallback: Any) -> Array:
    """Witten-Bell over the last axis."""
    kinds = np.maximum((counts > 0).sum(axis=-1, keepdims=True), 1)
    return (counts + kinds * fallback) / (counts.sum(axis=-1, keepdims=True) + kinds)


def _code(affinity: Array) -> Array:
    return np.log(np.maximum(affinity, 1e-30), dtype=np.float32) * _CODES_PER_NAT


def learn_grammar(moves: Array, counts: Array, alphabet: Alphabet, unary_depth: int) -> Grammar:
    """From distinct `moves`, as `moves_in` gives them, and their counts."""
    symbols = min(len(alphabet), MOST_SYMBOLS)
    kept = moves.max(axis=0) < symbols
    (parent, phase, previous, child), counts = moves[:, kept].astype(np.int64), counts[kept]
    as_child, as_parent = (np.bincount(child, counts, symbols), np.bincount(parent, counts * (child == STOP), symbols))
    kind, mark, is_tag = _kinds(alphabet, as_child), alphabet.mark[:symbols], alphabet.is_tag[:symbols]
    kinds = max(int(kind.max()), EDGE) + 1
    phrases = np.flatnonzero((as_parent > 0) | (np.arange(symbols) == ROOT_SYMBOL))
    phrases = phrases[np.argsort(kind[phrases], kind="stable")]
    phrase = np.zeros(symbols, np.int64)
    phrase[phrases] = np.arange(len(phrases))
    phrase, lane = phrase[parent], kind[phrases]

    usable = (as_child > 0) | is_tag
    overall = np.bincount(kind, as_child + usable, kinds)
    within_kind = (as_child + 1) * usable / np.maximum(overall[kind], 1)
    by_phase = _smoothed(_tally((KINDS, 3, kinds), counts, kind[parent], phase, kind[child]), overall / overall.sum())
    after = (phase == AFTER).astype(np.int64)
    seen = _tally((KINDS, 2, kinds, kinds), counts, kind[parent], after, kind[previous], kind[child])
    fine = _smoothed(seen, by_phase[:, BEFORE:, None, :])
    fine[:, 0, EDGE] = by_phase[:, OPENING]
    coarse = _smoothed(seen.sum(axis=1), _smoothed(seen.sum(axis=(1, 2)), overall / overall.sum())[:, None, :])

    # p(child | its kind, parent's kind, phase) is what an unseen pair of child and parent backs off to.
    by_lane = _tally((KINDS, 3, symbols), counts, kind[parent], phase, child)
    of_kind = _tally((KINDS, 3, kinds), counts, kind[parent], phase, kind[child])[:, :, kind]
    backoff = (by_lane + 5 * within_kind) / (of_kind + 5)
    pairs, index = np.unique((child * len(phrases) + phrase) * 3 + phase, return_inverse=True)
    pair_counts = np.bincount(index, counts)
    child, phrase, phase = np.unravel_index(pairs, (symbols, len(phrases), 3))
    distinct = np.maximum(_tally((len(phrases), 3), np.ones(len(pairs)), phrase, phase), 1)
    mass = _tally((len(phrases), 3), pair_counts, phrase, phase) + distinct
    direct = pair_counts / mass[phrase, phase] / by_phase[lane[phrase], phase, kind[child]]
    codes = _code(backoff).transpose(2, 0, 1).take(lane, axis=1)
    codes += _code(distinct / mass) + np.float32(_CODE_OF_ONE + 0.5)
    both = direct + (distinct / mass)[phrase, phase] * backoff[lane[phrase], phase, child]
    codes[child, phrase, phase] = _code(both) + _CODE_OF_ONE + 0.5

    to_kind = _tally((len(phrases), 3, kinds), direct, phrase, phase, kind[child]) + (distinct / mass)[:, :, None]
    normalisers = np.empty((kinds, len(phrases), 2), np.float32)
    for parent_kind in range(KINDS):
        ours = lane == parent_kind
        normalisers[:, ours] = 1 / np.einsum("hak,phk->aph", fine[parent_kind], to_kind[ours, BEFORE:])

    with_mark = np.bincount(mark, as_child * is_tag)[mark[phrases]]
    grammar = Grammar(
        kind,
        mark.copy(),
        phrases.astype(np.int32),
        (as_parent[phrases] + 1) / np.bincount(lane, as_parent[phrases] + 1)[lane],
        as_parent[phrases] / np.maximum(with_mark, 1),
        np.ascontiguousarray(coarse.transpose(1, 2, 0), np.float32),
        fine.astype(np.float32),
        np.clip(codes, 0, 255, out=codes).astype(np.uint8),
        normalisers,
        np.array([unary_depth]),
    )
    for array in grammar:
        array.flags.writeable = False
    return grammar
