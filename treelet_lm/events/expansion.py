"""The generative story: turns a forest into the events that generate it. Training and scoring both use it.

A node's events depend on the rule above it, so a node is expanded once for each distinct thing that it
inherits. Each such copy is an instance, and an instance's expansion by one edge is a use.
"""

from typing import Any, NamedTuple

import numpy as np

from treelet_lm.events.alphabet import NOTHING, STOP
from treelet_lm.events.clauses import hand_down, pass_child
from treelet_lm.events.fields import (
    AFTER_HEAD,
    CHILD_1,
    CHILD_2,
    CHILD_3,
    CHILD_START,
    FIRST,
    FIRST_CHILD,
    GOVERNOR,
    GRANDPARENT,
    HEAD,
    INHERITED,
    LATER,
    LEFT,
    LEFT_START,
    NEGATION,
    NOW,
    PARENT,
    PARENT_LEFT,
    PARENT_START,
    RIGHT,
    ROLE,
    RULE,
    SECOND,
    SELF,
    SLOTS,
    STAGE,
    START,
    STEP,
    STEPS,
)
from treelet_lm.events.forest import Forest
from treelet_lm.events.vocabulary import SENTENCE_END
from treelet_lm.support.arrays import Array, mix
from treelet_lm.support.compiled import inline, lean

PHRASE_EVENT, WORD_EVENT, INSTANCE = range(3)  # the kinds of term, in a term's lowest two bits
RULE_HASHES = 1 << 31  # r' is a hash below this
NOWHERE = 1 << 30  # the position of a word that does not exist
NOT_A_WORD = -1  # a field's track when it reads no word
NO_VIEW = -1
_NO_ROOM, _NO_ROOM_FOR_USES = -1, -2
_FIRST_ROOM_BITS = 16
U = np.uint64


class Plan(NamedTuple):
    """Which fields to record. A field is a row: slot, shift, track, and where its view starts in `views`."""

    phrase_fields: Array  # int64 (fields, 4)
    word_fields: Array
    inherited: Array  # int64: the slots that tell one instance from another
    views: Array  # int32
    category: Array  # int32 per symbol
    mark: Array  # int32 per symbol
    functions: Array  # from `functions_of`; empty unless a field is one of a clause
    negates: Array  # from `negating`
    depth_first: bool
    whole_yields: bool
    with_words: bool


class Expansion(NamedTuple):
    """Events are columns: their fields, and last their outcome. A use's probability is the product of its terms."""

    phrase_events: Array  # uint32. The outcome is a child or the stop; with whole yields, the edge's rule
    word_events: Array  # uint32
    first_use: Array  # int32 per instance, top-down, and lastly the number of uses
    edge: Array  # int32 per use
    first_term: Array  # int32 per use, and lastly the number of terms
    terms: Array  # int32: index << 2 | kind
    roots: Array  # int32: the instance of each of the forest's roots


class _Work(NamedTuple):
    sizes: Array  # int64: how many phrase events, word events and instances there are
    frames: Array  # int32 (instances, INHERITED)
    next_instance: Array  # int32 per instance: another of the same node, or -1
    first_instance: Array  # int32 per node
    rank: Array  # int32 per instance: its place in top-down order
    memo: Array  # uint64 (slots, 2): hash and term; no slots where nothing is shared
    here: Array  # int32 (SLOTS): the situation of the phrase being expanded
    below: Array  # int32 (SLOTS): that of its current child


def expand(forest: Forest, tracks: Array, rules: Array, plan: Plan, shared: bool) -> Expansion:
    """`tracks` are int32 (tracks, positions), and `rules` each edge's outcome under whole yields.

    With `shared`, equal events and instances are listed once. Without it the forest must be trees, and events
    are listed tree by tree.
    """
    uses, terms = len(forest.first_child), 2 * len(forest.children) + len(forest.first_child)
    growth = 24 if uses - 1 > np.count_nonzero(np.diff(forest.first_edge)) else 1
    if shared:
        # Growing means starting again, so a forest with choices gets room to spare.
        room = (1 << min(terms.bit_length() + (growth > 1), _FIRST_ROOM_BITS)) - 1
    else:
        room = terms + len(forest.roots) + 1
    while True:
        out = Expansion(
            np.empty((len(plan.phrase_fields) + 1, room), np.uint32),
            np.empty((len(plan.word_fields) + 1, room), np.uint32),
            np.empty(room + 1, np.int32),
            np.empty(growth * uses, np.int32),
            np.empty(growth * uses + 1, np.int32),
            np.empty(growth * terms, np.int32),
            np.empty(len(forest.roots), np.int32),
        )
        work = _Work(
            np.zeros(3, np.int64),
            np.empty((room, INHERITED), np.int32),
            np.empty(room, np.int32),
            np.full(len(forest.symbol), -1, np.int32),
            np.empty(room, np.int32),
            np.zeros((2 << room.bit_length() if shared else 0, 2), np.uint64),
            *np.zeros((2, SLOTS), np.int32),
        )
        done = _expand(forest, tracks, rules, plan, work, out) if len(forest.roots) < room else _NO_ROOM
        if done >= 0:
            phrase_events, word_events, instances = work.sizes
            return out._replace(
                phrase_events=out.phrase_events[:, :phrase_events],
                word_events=out.word_events[:, :word_events],
                first_use=out.first_use[: instances + 1],
                edge=out.edge[:done],
                first_term=out.first_term[: done + 1],
            )
        room, growth = (room, 3 * growth) if done == _NO_ROOM_FOR_USES else (4 * room + 3, growth)


@inline
def _term(work: _Work, kind: int, hashed: Any) -> Any:
    """The term with this hash if there is one, else a new one."""
    term = work.sizes[kind] << 2 | kind
    if len(work.memo):
        key, last = U(hashed) | U(1), U(len(work.memo) - 1)
        slot = key >> U(32) & last
        while work.memo[slot, 0]:
            if work.memo[slot, 0] == key:
                return np.int64(work.memo[slot, 1])
            slot = (slot + U(1)) & last
        work.memo[slot, 0], work.memo[slot, 1] = key, term
    work.sizes[kind] += 1
    return term


@inline
def _event(
    work: _Work, kind: int, events: Array, fields: Array, situation: Array, outcome: int, tracks: Array, views: Array
) -> int:
    column = U(work.sizes[kind])
    hashed = U(outcome << 2 | kind)
    for field in range(len(fields)):
        value: Any = np.int64(situation[U(fields[field, 0])])
        if fields[field, 2] != NOT_A_WORD:
            position = value + fields[field, 1]
            # This test is what keeps a context from seeing a word that is still to come.
            value = tracks[U(fields[field, 2]), U(position)] if position < situation[NOW] else SENTENCE_END
        if fields[field, 3] != NO_VIEW:
            value = views[U(fields[field, 3] + value)]
        events[field, column] = value
        hashed = (hashed << U(23) | hashed >> U(41)) * U(0x9E3779B97F4A7C15) + U(value)
    events[len(fields), column] = outcome
    return _term(work, kind, mix(hashed, 0))


@inline
def _instance(work: _Work, node: int, inherited: Array) -> int:
    hashed = mix(1 << 40, node)
    for slot in inherited[: len(inherited) if len(work.memo) else 0]:
        hashed = mix(hashed, work.below[U(slot)])
    new = work.sizes[INSTANCE]
    term = _term(work, INSTANCE, hashed)
    if term >> 2 == new:
        for slot in range(INHERITED):
            work.frames[U(new), slot] = work.below[slot]
        work.next_instance[U(new)], work.first_instance[U(node)] = work.first_instance[U(node)], new
    return term


@inline
def _use(
    forest: Forest, edge: int, stop: int, tracks: Array, rules: Array, plan: Plan, work: _Work, out: Expansion, at: int
) -> int:
    """Write the terms of one use from `out.terms[at]`. `work.here` holds what its instance inherits."""
    here, below, symbol = work.here, work.below, work.here[SELF]
    children = forest.children[forest.first_child[edge] : forest.first_child[edge + 1]]
    here[CHILD_1] = here[CHILD_2] = here[CHILD_3] = here[FIRST_CHILD] = NOTHING
    here[STEP], here[NOW], here[CHILD_START], here[HEAD] = FIRST, here[START], NOWHERE, NOWHERE
    below[PARENT], below[GRANDPARENT], below[PARENT_LEFT] = symbol, here[PARENT], here[LEFT]
    below[PARENT_START] = here[START]
    rule = mix(0, symbol)  # hashed first, or the next step would see only its XOR with the first child
    for child in children[: 0 if plan.depth_first else len(children)]:
        rule = mix(rule, forest.symbol[U(child)])

    for place in range(len(children) + 1):
        is_child = place < len(children)
        child = U(children[place] if is_child else 0)
        outcome = forest.symbol[child] if is_child else STOP
        if plan.depth_first:
            here[NOW] = forest.start[child] if is_child else stop
        here[STAGE] = STEPS * plan.category[U(symbol)] + here[STEP]
        if place == 0 or not plan.whole_yields:
            chosen = rules[edge] if plan.whole_yields else outcome
            out.terms[U(at)] = _event(
                work, PHRASE_EVENT, out.phrase_events, plan.phrase_fields, here, chosen, tracks, plan.views
            )
            at += 1
        if not is_child:
            break

        start = forest.start[child]
        below[LEFT], below[LEFT_START], below[ROLE] = here[CHILD_1], here[CHILD_START], here[STEP]
        below[GOVERNOR] = here[HEAD] if here[HEAD] != NOWHERE else here[GOVERNOR]
        if not plan.depth_first:
            below[RIGHT] = forest.symbol[U(children[place + 1])] if place + 1 < len(children) else STOP
            below[RULE] = max(U(NOTHING + 1), mix(rule, place << 32) >> U(33))
        is_phrase = forest.first_edge[child + U(1)] > forest.first_edge[child]
        if len(plan.functions):
            hand_down(here, below, plan.functions, outcome, is_phrase)
            pass_child(here, plan.functions, plan.negates, forest.words, outcome, start)
        if is_phrase:
            out.terms[U(at)] = _instance(work, np.int64(child), plan.inherited)
        elif plan.with_words:
            below[SELF], below[START], below[NOW] = outcome, start, start
            word = forest.words[U(start)]
            out.terms[U(at)] = _event(
                work, WORD_EVENT, out.word_events, plan.word_fields, below, word, tracks, plan.views
            )
        at += is_phrase or plan.with_words

        carries_mark = plan.mark[U(outcome)] == plan.mark[U(symbol)]
        here[STEP] = (LATER if place else SECOND) + AFTER_HEAD * (carries_mark or here[STEP] > LATER)
        here[HEAD] = start if carries_mark and not is_phrase else here[HEAD]
        here[CHILD_3], here[CHILD_2], here[CHILD_1] = here[CHILD_2], here[CHILD_1], outcome
        here[CHILD_START], here[FIRST_CHILD] = start, here[FIRST_CHILD] if place else outcome
    return at


@lean
def _expand(forest: Forest, tracks: Array, rules: Array, plan: Plan, work: _Work, out: Expansion) -> int:
    """The number of uses, or why there was no room."""
    for slot in range(INHERITED):
        work.below[slot] = NOWHERE if slot in (PARENT_START, LEFT_START, GOVERNOR, NEGATION) else NOTHING
    for index, root in enumerate(forest.roots):
        out.roots[index] = _instance(work, root, plan.inherited) >> 2
    instances = uses = terms = 0
    for node in range(len(forest.symbol)):
        instance = work.first_instance[node]
        while instance >= 0:
            work.rank[instance], out.first_use[instances] = instances, uses
            instances += 1
            work.here[SELF], work.here[START] = forest.symbol[node], forest.start[node]
            for edge in range(forest.first_edge[node], forest.first_edge[node + 1]):
                length = forest.first_child[edge + 1] - forest.first_child[edge]
                if work.sizes[0] + work.sizes[1] + work.sizes[2] + 2 * length >= len(work.frames):
                    return _NO_ROOM
                if uses == len(out.edge) or terms + 2 * length >= len(out.terms):
                    return _NO_ROOM_FOR_USES
                for slot in range(INHERITED):
                    work.here[slot] = work.frames[U(instance), slot]
                out.edge[uses], out.first_term[uses] = edge, terms
                uses, terms = (uses + 1, _use(forest, edge, forest.stop[node], tracks, rules, plan, work, out, terms))
            instance = work.next_instance[instance]
    out.first_use[instances], out.first_term[uses] = uses, terms
    for index in range(terms):
        term, is_instance = out.terms[index], out.terms[index] & 3 == INSTANCE
        out.terms[index] += (work.rank[U((term >> 2) * is_instance)] - (term >> 2)) * is_instance << 2
    for index in range(len(out.roots)):
        out.roots[index] = work.rank[out.roots[index]]
    return uses
