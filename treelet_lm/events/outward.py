"""The head-outward order of generation, after model 1 of Collins (1999).

A phrase is given its head word. It chooses its head child and generates it whole. Then come its modifiers, outward
on the left and then on the right: each as a symbol, a head word, and the rest of its subtree. A stop ends each
side. The root has no head, so all its children are modifiers on the right.

A node of a forest may have several head words, so it has an instance for each. A modifier with several also has an
instance that only chooses among them, or a phrase would need a use for every combination of its modifiers' heads.
"""

from typing import Any, NamedTuple

import numpy as np

from treelet_lm.events.alphabet import NO_MARK, NOTHING, STOP
from treelet_lm.events.expansion import (
    INSTANCE,
    NO_EDGE,
    TERMS,
    Uses,
    Work,
    add_choice,
    add_term,
    begin_instance,
    begin_use,
    finish,
    instance_of,
)
from treelet_lm.events.forest import Forest
from treelet_lm.events.state import ADJACENT, APART, AT_HEAD, BEYOND_VERB, NOWHERE, ON_RIGHT, State
from treelet_lm.events.steps import WORD_EVENT, advance, choose, descend, hash_of, open_phrase
from treelet_lm.support.arrays import Array, grown
from treelet_lm.support.jit.compiled import inline, kernel, lean

U = np.uint64


class Heads(NamedTuple):
    """The heads in a forest."""

    place: Array  # int32 per edge: which of its children is the head, from 0
    begin: Array  # int32 per node, as is the next: where the head words that it may have lie in `words`
    end: Array
    words: Array  # int32: positions
    verbs: Array  # int32 per position, and lastly the end: how many verbs come before it


@kernel
def head_children(forest: Forest, category: Array, mark: Array, claims: Array) -> Array:
    """int32 per edge: the place of its head child. `claims` is from `head_rules.claims_of`, by category.

    The head rules choose among the children that have the phrase's head mark, or among all if none has.
    """
    place, bonus = np.empty(len(forest.first_child) - 1, np.int32), 2 * (claims.max() + 1)
    for node, parent in enumerate(forest.symbol):
        for edge in range(forest.first_edge[node], forest.first_edge[node + 1]):
            best = -1
            for at, child in enumerate(forest.children[forest.first_child[edge] : forest.first_child[edge + 1]]):
                claim = claims[category[parent], category[forest.symbol[child]]]
                claim += bonus * (mark[forest.symbol[child]] == mark[parent] != NO_MARK)
                if claim + (claim & 1) > best:
                    best, place[edge] = claim, at
    return place


@kernel
def heads_in(forest: Forest, place: Array, is_verb: Array) -> Heads:
    """`is_verb` is a bool per word id."""
    nodes, count = len(forest.symbol), 0
    begin, end, words = np.empty(nodes, np.int32), np.empty(nodes, np.int32), np.empty(nodes, np.int32)
    latest = np.full(len(forest.words), -1, np.int32)  # per position: the last node that it was listed for
    for node in range(nodes - 1, -1, -1):
        begin[node] = count
        room = count + forest.stop[node] - forest.start[node] + 1
        if room > len(words):
            words = grown(words, room)
        if forest.first_edge[node] == forest.first_edge[node + 1]:
            words[count] = forest.start[node]
            count += 1
        for edge in range(forest.first_edge[node], forest.first_edge[node + 1]):
            child = forest.children[forest.first_child[edge] + place[edge]]
            for at in range(begin[child], end[child]):
                if latest[words[at]] != node:
                    latest[words[at]], words[count] = node, words[at]
                    count += 1
        end[node] = count
    verbs = np.zeros(len(forest.words) + 1, np.int32)
    for position, word in enumerate(forest.words):
        verbs[position + 1] = verbs[position] + is_verb[word]
    return Heads(place, begin, end, words[:count], verbs)


@lean
def head_outward(heads: Heads, work: Work, uses: Uses) -> int:
    """A driver for `expand`."""
    forest = work.forest
    for index, root in enumerate(forest.roots):
        uses.roots[index] = instance_of(work, U(root), U(root))
    for node in range(len(forest.symbol)):
        # Those that choose a head word come first, since they make more instances of the same node.
        for chooses in (True, False):
            instance = work.first_instance[node]
            while instance >= 0:
                inherits = work.inherits[instance]
                if chooses == (inherits.head == NOWHERE and inherits.parent != NOTHING):
                    begin_instance(work, uses, instance)
                    if chooses:
                        trouble = _choose_head_word(heads, work, uses, node, instance)
                    else:
                        trouble = _expand_node(heads, work, uses, node, instance)
                    if trouble:
                        return trouble
                instance = work.next_instance[instance]
    return finish(work, uses)


@inline
def _choose_head_word(heads: Heads, work: Work, uses: Uses, node: int, instance: int) -> int:
    """A use for each word that may head the node, since the instance does not yet say which does."""
    for listed in range(heads.begin[node], heads.end[node]):
        trouble = begin_use(work, uses, NO_EDGE, 2)
        if trouble:
            return trouble
        work.states[1] = work.inherits[instance]
        _add_modifier(work, np.int32(node), heads.words[listed])
    return 0


@inline
def _expand_node(heads: Heads, work: Work, uses: Uses, node: int, instance: int) -> int:
    """By each edge whose head child can have the instance's head word."""
    forest, state, head = work.forest, work.states[0], work.inherits[instance].head
    for edge in range(forest.first_edge[node], forest.first_edge[node + 1]):
        children = forest.children[forest.first_child[edge] : forest.first_child[edge + 1]]
        place, fits = heads.place[edge], head == NOWHERE
        for listed in range(heads.begin[children[place]], heads.end[children[place]]):
            fits |= heads.words[listed] == head
        if fits:
            trouble = begin_use(work, uses, edge, 3 * len(children) + 1)
            if trouble:
                return trouble
            work.states[0] = work.inherits[instance]
            open_phrase(work.story, state, forest.symbol[node], forest.start[node])
            # The words so far are no prefix. A config can read only head words, which come before all that sees them.
            state.head, state.now, state.head_child = head, NOWHERE, NOTHING
            _phrase(heads, work, state, children, -1 if head == NOWHERE else place)
    return 0


@inline
def _phrase(heads: Heads, work: Work, state: State, children: Array, place: int) -> None:
    """`place` is that of the head child, or -1 in the root."""
    forest, first_term = work.forest, work.sizes[TERMS]
    if place >= 0:
        state.distance = AT_HEAD
        add_choice(work, state, forest.symbol[children[place]])
        _descend(work, state, children[place])
        _add_subtree(work, children[place], state.head)
        state.head_child = forest.symbol[children[place]]
    for step in (-1, 1):
        state.child_1, state.child_2, state.child_3 = state.head_child, NOTHING, NOTHING
        at = place + step
        while at >= -1:
            state.distance = _distance(heads, forest, state.head, children, at - step, step)
            if not 0 <= at < len(children):
                add_choice(work, state, STOP)
                break
            _modifier(heads, work, state, children[at])
            at += step
        if step < 0:  # so that the instances, which are the tails of an arc, lie from left to right
            terms = work.terms[first_term : work.sizes[TERMS]]
            for at in range(len(terms) // 2):
                terms[at], terms[-1 - at] = terms[-1 - at], terms[at]


@inline
def _distance(heads: Heads, forest: Forest, head: int, children: Array, inner: int, step: int) -> int:
    """Of what comes next beyond the child at `inner`, going left if `step` is -1."""
    if head == NOWHERE:
        return ON_RIGHT + (ADJACENT if inner < 0 else APART)
    begin = forest.start[children[inner]] if step < 0 else head + 1
    end = head if step < 0 else forest.stop[children[inner]]
    between = ADJACENT if begin == end else APART if heads.verbs[begin] == heads.verbs[end] else BEYOND_VERB
    return between + ON_RIGHT * (step > 0)


@inline
def _modifier(heads: Heads, work: Work, state: State, child: Any) -> None:
    """The terms of a child beside the head: its choice, and its head word if that is sure, or else its instance."""
    story, below, symbol = work.story, work.states[1], work.forest.symbol[child]
    add_choice(work, state, symbol)
    _descend(work, state, child)
    if heads.end[child] - heads.begin[child] == 1:
        _add_modifier(work, child, heads.words[heads.begin[child]])
    else:
        below.head = NOWHERE
        add_term(work, INSTANCE, instance_of(work, U(child), hash_of(below, story.word_fields[:, 0], child)))
    advance(story, state, symbol, True, below.start, work.forest.words)  # as a phrase, which leaves `head` alone


@inline
def _descend(work: Work, state: State, child: Any) -> None:
    below = work.states[1]
    descend(work.story, state, work.forest.symbol[child], True, work.forest.start[child], below)
    below.now, below.head_child, below.distance = NOWHERE, state.head_child, state.distance


@inline
def _add_modifier(work: Work, node: Any, head: int) -> None:
    """The terms of a modifier's head word, and of the rest of it. It inherits `work.states[1]`."""
    event = choose(work.story, work.states[1], work.forest.words[head], work.tracks, work.words)
    work.words.positions[event] = head
    add_term(work, WORD_EVENT, event)
    _add_subtree(work, node, head)


@inline
def _add_subtree(work: Work, node: Any, head: int) -> None:
    if work.forest.first_edge[node] < work.forest.first_edge[node + 1]:
        below = work.states[1]
        below.head, below.governor = head, NOWHERE  # its own head word is all that it hands down
        add_term(work, INSTANCE, instance_of(work, U(node), U(head) << U(32) | U(node)))
