"""Turns a forest into the events that generate its trees, with a driver for each order of generation.

A node's events depend on the phrase above it, so a node is expanded once for each distinct thing that it
inherits. Each such copy is an instance, and an instance's expansion by one edge is a use.

The orders that go from left to right are here, and the head-outward one is in `outward.py`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.events.alphabet import NOTHING, STOP
from treelet_lm.events.forest import Forest
from treelet_lm.events.state import STATE, State
from treelet_lm.events.steps import (
    PHRASE_EVENT,
    TOP,
    WORD_EVENT,
    Events,
    Story,
    advance,
    choose,
    descend,
    hash_of,
    new_memo,
    numbered,
    open_phrase,
    write_waiting,
)
from treelet_lm.support.arrays import Array, mix
from treelet_lm.support.jit.compiled import inline, lean

DEPTH_FIRST, SIBLINGS_FIRST, WHOLE_YIELDS, BARE_RULES = range(4)  # the orders from left to right
INSTANCE = 2  # the kind of term, in a term's lowest two bits, that is not an event
NO_EDGE = -1

_NO_ROOM, _NO_ROOM_FOR_USES = -1, -2
_FIRST_ROOM_BITS = 16
_INSTANCES, TERMS, _USES, _RANKED = range(4)
U = np.uint64


class Uses(NamedTuple):
    """A use's probability is the product of its terms, and an instance's the sum over its uses."""

    first_use: Array  # int32 per instance, top-down, and lastly the number of uses
    edge: Array  # int32 per use, or NO_EDGE for one that only chooses a head word
    first_term: Array  # int32 per use, and lastly the number of terms
    terms: Array  # int32: index << 2 | kind
    roots: Array  # int32: the instance of each of the forest's roots


class Expansion(NamedTuple):
    phrases: Events  # the outcome is a child or the stop; under whole yields, the edge's rule
    words: Events
    uses: Uses


class Work(NamedTuple):
    forest: Forest
    tracks: Array
    story: Story
    phrases: Events
    words: Events
    terms: Array
    sizes: Array  # int64: how many instances, terms, uses and expanded instances there are
    inherits: Array  # STATE per instance
    next_instance: Array  # int32 per instance: another of the same node, or -1
    first_instance: Array  # int32 per node
    rank: Array  # int32 per instance: its place in top-down order
    memo: Array  # of events and instances
    states: Array  # STATE (2): that of the phrase being expanded, and that of its current child


# It expands every instance, top-down. It returns what `finish` does, or the trouble that `begin_use` reports.
Driver = Callable[[Work, Uses], int]


def expand(forest: Forest, tracks: Array, story: Story, drive: Driver, shared: bool, spare: int = 1) -> Expansion:
    """`tracks` are int32 (tracks, positions). A tree's edge may take `spare` terms beyond two for each child.

    With `shared`, equal events and instances are listed once. Without it the forest must be trees, and events
    are listed tree by tree.
    """
    edges, terms = len(forest.first_child), 2 * len(forest.children) + spare * len(forest.first_child)
    growth = 24 if edges - 1 > np.count_nonzero(np.diff(forest.first_edge)) else 1
    # Growing means starting again, so a forest with choices gets room to spare.
    room = (1 << min(terms.bit_length() + (growth > 1), _FIRST_ROOM_BITS)) - 1 if shared else terms + 1
    room += 0 if shared and len(forest.roots) < room else len(forest.roots)
    while True:
        sizes = room + 1, growth * edges, growth * edges + 1, growth * terms, len(forest.roots)
        uses, memo = Uses(*(np.empty(size, np.int32) for size in sizes)), new_memo(room * shared)
        work = Work(
            forest,
            tracks,
            story,
            Events.empty(PHRASE_EVENT, story, room, memo),
            Events.empty(WORD_EVENT, story, room, memo),
            uses.terms,
            np.zeros(4, np.int64),
            np.empty(room, STATE),
            np.empty(room, np.int32),
            np.full(len(forest.symbol), -1, np.int32),
            np.empty(room, np.int32),
            memo,
            TOP.repeat(2),
        )
        if (done := drive(work, uses)) >= 0:
            first_use, first_term = uses.first_use[: work.sizes[_INSTANCES] + 1], uses.first_term[: done + 1]
            uses = Uses(first_use, uses.edge[:done], first_term, uses.terms[: first_term[-1]], uses.roots)
            return Expansion(work.phrases, work.words, uses)
        room, growth = (room, 3 * growth) if done == _NO_ROOM_FOR_USES else (4 * room + 3, growth)


@inline
def _depth_first(work: Work, state: State, children: Array, stop: int) -> None:
    """Each child is generated whole before the next is chosen, so a choice sees the words just before it."""
    for child in children:
        state.now = work.forest.start[U(child)]
        add_choice(work, state, work.forest.symbol[U(child)])
        _generate(work, state, U(child))
    state.now = stop
    add_choice(work, state, STOP)


@inline
def _siblings_first(work: Work, state: State, children: Array) -> None:
    """All the children are chosen before any is expanded, so `now` stays where the phrase starts."""
    rule = _hash_of_rule(work, state, children)
    for place, child in enumerate(children):
        add_choice(work, state, work.forest.symbol[U(child)])
        _show_siblings(work, children, place, rule)
        _generate(work, state, U(child))
    add_choice(work, state, STOP)


@inline
def _whole_yield(work: Work, state: State, children: Array, outcome: int) -> None:
    """One event chooses all the children."""
    rule = _hash_of_rule(work, state, children)
    add_choice(work, state, outcome)
    for place, child in enumerate(children):
        _show_siblings(work, children, place, rule)
        _generate(work, state, U(child))


@inline
def _bare_rule(work: Work, state: State, children: Array) -> None:
    """What a whole yield backs off to: its children one at a time, with nothing below them."""
    for child in children:
        add_choice(work, state, work.forest.symbol[U(child)])
        advance(work.story, state, work.forest.symbol[U(child)], False, state.start, work.forest.words)
    add_choice(work, state, STOP)


@inline
def add_term(work: Work, kind: int, index: int) -> None:
    work.terms[U(work.sizes[TERMS])] = index << 2 | kind
    work.sizes[TERMS] += 1


@inline
def add_choice(work: Work, state: State, outcome: int) -> None:
    add_term(work, PHRASE_EVENT, choose(work.story, state, outcome, work.tracks, work.phrases))


@inline
def _generate(work: Work, state: State, child: Any) -> None:
    """Add the term of a child that has been chosen, which is its instance or its word's event, and move past it."""
    forest, story, below = work.forest, work.story, work.states[1]
    symbol, start = forest.symbol[child], forest.start[child]
    is_phrase = forest.first_edge[child + U(1)] > forest.first_edge[child]
    descend(story, state, symbol, is_phrase, start, below)
    if is_phrase:
        add_term(work, INSTANCE, instance_of(work, child, child))
    else:
        add_term(work, WORD_EVENT, choose(story, below, forest.words[U(start)], work.tracks, work.words))
    advance(story, state, symbol, is_phrase, start, forest.words)


@inline
def _hash_of_rule(work: Work, state: State, children: Array) -> Any:
    rule = mix(0, state.symbol)  # hashed first, or the next step would see only its XOR with the first child
    for child in children:
        rule = mix(rule, work.forest.symbol[U(child)])
    return rule


@inline
def _show_siblings(work: Work, children: Array, place: int, rule: Any) -> None:
    below = work.states[1]
    below.right = work.forest.symbol[U(children[place + 1])] if place + 1 < len(children) else STOP
    below.rule = max(U(NOTHING + 1), mix(rule, place << 32) >> U(33))


@inline
def instance_of(work: Work, node: Any, key: Any) -> int:
    """The instance of a node that inherits `work.states[1]`. `key` stands for the node and all else that matters."""
    new = work.sizes[_INSTANCES]
    index = numbered(work.memo, hash_of(work.states[1], work.story.inherited, key), new) if len(work.memo) else new
    if index == new:
        work.inherits[U(new)] = work.states[1]
        work.next_instance[U(new)], work.first_instance[node] = work.first_instance[node], new
        work.sizes[_INSTANCES] += 1
    return index


@lean
def left_to_right(order: int, rules: Array, work: Work, uses: Uses) -> int:
    """A driver, which expands an instance by each of its node's edges. `rules` are their outcomes as whole yields."""
    forest, state = work.forest, work.states[0]
    for index, root in enumerate(forest.roots):
        uses.roots[index] = instance_of(work, U(root), U(root))
    for node in range(len(forest.symbol)):
        instance = work.first_instance[node]
        while instance >= 0:
            begin_instance(work, uses, instance)
            for edge in range(forest.first_edge[node], forest.first_edge[node + 1]):
                children = forest.children[forest.first_child[edge] : forest.first_child[edge + 1]]
                trouble = begin_use(work, uses, edge, 2 * len(children) + 1)
                if trouble:
                    return trouble
                work.states[0] = work.inherits[U(instance)]
                open_phrase(work.story, state, forest.symbol[node], forest.start[node])
                if order == DEPTH_FIRST:
                    _depth_first(work, state, children, forest.stop[node])
                elif order == SIBLINGS_FIRST:
                    _siblings_first(work, state, children)
                elif order == WHOLE_YIELDS:
                    _whole_yield(work, state, children, rules[edge])
                else:
                    _bare_rule(work, state, children)
            instance = work.next_instance[instance]
    return finish(work, uses)


@inline
def begin_instance(work: Work, uses: Uses, instance: int) -> None:
    work.rank[instance], uses.first_use[work.sizes[_RANKED]] = work.sizes[_RANKED], work.sizes[_USES]
    work.sizes[_RANKED] += 1


@inline
def begin_use(work: Work, uses: Uses, edge: int, terms: int) -> int:
    """Returns 0, or why there is no room for a use of so many terms."""
    used = work.sizes[_USES]
    if work.phrases.size[0] + work.words.size[0] + work.sizes[_INSTANCES] + terms > len(work.inherits):
        return _NO_ROOM
    if used == len(uses.edge) or work.sizes[TERMS] + terms > len(work.terms):
        return _NO_ROOM_FOR_USES
    uses.edge[U(used)], uses.first_term[U(used)] = edge, work.sizes[TERMS]
    work.sizes[_USES] = used + 1
    return 0


@inline
def finish(work: Work, uses: Uses) -> int:
    """Complete the events, and number the instances top-down, not as they were found. Returns the number of uses."""
    write_waiting(work.story.views, work.tracks, work.phrases)
    write_waiting(work.story.views, work.tracks, work.words)
    uses.first_use[work.sizes[_RANKED]], uses.first_term[work.sizes[_USES]] = work.sizes[_USES], work.sizes[TERMS]
    for index in range(work.sizes[TERMS]):
        term, is_instance = work.terms[index], work.terms[index] & 3 == INSTANCE
        work.terms[index] += (work.rank[U((term >> 2) * is_instance)] - (term >> 2)) * is_instance << 2
    for index in range(len(uses.roots)):
        uses.roots[index] = work.rank[uses.roots[index]]
    return work.sizes[_USES]
