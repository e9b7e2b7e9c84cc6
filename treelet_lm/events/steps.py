"""The generative story, as small steps over a state. Training, scoring and generating all drive these.

    open_phrase(state, symbol)   gives a phrase that has no children yet
    choose(state, outcome)       writes the event that picks its next child or its stop, or a tag's word
    descend(state, child)        gives what that child inherits
    advance(state, child)        gives the phrase's state after that child

A state holds all that later steps need, so a phrase can be left between two children and taken up again. The
steps know nothing of the order of generation. A driver calls them, and tells them through `state.now` which
words have been generated.
"""

from typing import Any, NamedTuple

import numpy as np

from treelet_lm.events.alphabet import NOTHING
from treelet_lm.events.clauses import hand_down, pass_child
from treelet_lm.events.state import AFTER_MARK, FIRST, LATER, NOWHERE, POSITIONS, SECOND, SLOTS, STATE, STEPS, State
from treelet_lm.events.vocabulary import SENTENCE_END
from treelet_lm.support.arrays import Array, mix
from treelet_lm.support.jit.compiled import inline, internal
from treelet_lm.support.jit.simd import opaque
from treelet_lm.support.jit.struct_views import slot_at

PHRASE_EVENT, WORD_EVENT = range(2)
NOT_A_WORD = -1  # a field's track when it reads no word
NO_VIEW = -1
_WAITING = 128  # events whose states stay in the fastest cache
U = np.uint64

# What the root inherits.
TOP = np.array([tuple(NOWHERE if slot in POSITIONS else NOTHING for slot in SLOTS)], STATE)


class Story(NamedTuple):
    """What the steps need to know of a model. A field is a row: slot, shift, track, and its view's start."""

    phrase_fields: Array  # int64 (fields, 4)
    word_fields: Array
    inherited: Array  # int64: the inherited slots that can matter to a phrase; see `slots_behind`
    changing: Array  # int64: the slots that its children change and that can matter
    views: Array  # int32: every view, end to end
    category: Array  # int32 per symbol
    mark: Array  # int32 per symbol
    functions: Array  # from `functions_of`; empty unless a field is one of a clause
    negates: Array  # from `negating`


class Events(NamedTuple):
    """A list of events that is being written. An event is a column: the values of its fields, then its outcome."""

    fields: Array  # as in `Story`
    columns: Array  # uint32 (fields + 1, room)
    positions: Array  # int32 per event: `state.now`. An event that several nodes share has that of the first
    size: Array  # int64 (1)
    memo: Array  # from `new_memo`, if equal events are to be listed once
    waiting: Array  # STATE: without a memo, those of the latest events, whose fields `write_waiting` has yet to write
    kind: int  # PHRASE_EVENT or WORD_EVENT

    @staticmethod
    def empty(kind: int, story: Story, room: int, memo: Array) -> "Events":
        fields = story.word_fields if kind == WORD_EVENT else story.phrase_fields
        columns = np.empty((len(fields) + 1, room), np.uint32)
        waiting = np.empty(_WAITING, STATE)
        return Events(fields, columns, np.empty(room, np.int32), np.zeros(1, np.int64), memo, waiting, kind)

    @property
    def written(self) -> Array:
        return self.columns[:, : self.size[0]]


def new_memo(room: int) -> Array:
    """A hash table for up to `room` keys: uint64 (slots, 2), a key and its number. With no room it finds nothing."""
    return np.zeros((2 << room.bit_length() if room else 0, 2), np.uint64)


@inline
def numbered(memo: Array, hashed: Any, new: int) -> Any:
    """The number that the memo holds for this hash. If it has none, it is given `new`."""
    if len(memo):
        key, last = U(hashed) | U(1), U(len(memo) - 1)
        slot = key >> U(32) & last
        while memo[slot, 0]:
            if memo[slot, 0] == key:
                return np.int64(memo[slot, 1])
            slot = (slot + U(1)) & last
        memo[slot, 0], memo[slot, 1] = key, new
    return np.int64(new)


@inline
def hash_of(state: State, slots: Array, seed: Any) -> Any:
    hashed = mix(1 << 40, seed)
    for slot in slots:
        hashed = mix(hashed, slot_at(state, slot))
    return hashed


@inline
def open_phrase(story: Story, state: State, symbol: int, start: int) -> None:
    """`state` holds what the phrase inherits."""
    state.symbol, state.start, state.now = symbol, start, start
    state.child_1 = state.child_2 = state.child_3 = state.first_child = NOTHING
    state.child_start = state.head = NOWHERE
    state.step, state.stage = FIRST, STEPS * story.category[U(symbol)] + FIRST


@inline
def _field(fields: Array, row: int) -> tuple[int, int, int, int]:
    return fields[row, 0], fields[row, 1], fields[row, 2], fields[row, 3]


@inline
def _value(field: tuple[int, int, int, int], state: State, tracks: Array, views: Array) -> Any:
    slot, shift, track, view = field
    value = slot_at(state, slot)
    if track != NOT_A_WORD:
        # This mask is what keeps a context from seeing a word that is still to come.
        is_past = opaque(value + shift - state.now >> 63)
        value = tracks[U(track), U(value + shift & is_past)] & is_past | SENTENCE_END & ~is_past
    return value if view == NO_VIEW else np.int64(views[U(view + value)])


@inline
def choose(story: Story, state: State, outcome: int, tracks: Array, events: Events) -> Any:
    """Add an event to the list, and return its index. `tracks` are int32 (tracks, positions)."""
    fields, new = events.fields, events.size[0]
    events.columns[len(fields), U(new)], events.positions[U(new)] = outcome, state.now
    if not len(events.memo):
        events.waiting[U(new) % U(_WAITING)], events.size[0] = state, new + 1
        if U(new + 1) % U(_WAITING) == 0:
            write_waiting(story.views, tracks, events)
        return new
    hashed = U(outcome << 2 | events.kind)
    for row in range(len(fields)):
        events.columns[row, U(new)] = value = _value(_field(fields, row), state, tracks, story.views)
        hashed = (hashed << U(23) | hashed >> U(41)) * U(0x9E3779B97F4A7C15) + U(value)
    index = numbered(events.memo, mix(hashed, 0), new)
    events.size[0] += index == new
    return index


@internal
def write_waiting(views: Array, tracks: Array, events: Events) -> None:
    """Complete a list without a memo. Writing one field of many events at a time is twice as fast."""
    first = max(events.size[0] - 1, 0) // _WAITING * _WAITING
    for row in range(0 if len(events.memo) else len(events.fields)):
        field, column = _field(events.fields, row), events.columns[row, first : events.size[0]]
        for index in range(len(column)):
            column[index] = _value(field, events.waiting[index], tracks, views)


@inline
def descend(story: Story, state: State, child: int, is_phrase: bool, start: int, below: State) -> None:
    """Write into `below` what a child inherits, but for `right` and `rule`. That is all that a word's event reads."""
    below.symbol, below.start, below.now = child, start, start
    below.parent, below.grandparent, below.parent_left = state.symbol, state.parent, state.left
    below.left, below.role = state.child_1, state.step
    below.parent_start, below.left_start = state.start, state.child_start
    below.governor = state.head if state.head != NOWHERE else state.governor
    if len(story.functions):
        hand_down(state, below, story.functions, child, is_phrase)


@inline
def advance(story: Story, state: State, child: int, is_phrase: bool, start: int, words: Array) -> None:
    """Of the child's words, this reads only the first, so it need not wait for the rest."""
    if len(story.functions):
        pass_child(state, story.functions, story.negates, words, child, start)
    has_mark, is_first = story.mark[U(child)] == story.mark[U(state.symbol)], state.step == FIRST
    step = (SECOND if is_first else LATER) + AFTER_MARK * (has_mark or state.step > LATER)
    state.step, state.stage = step, state.stage - state.step + step
    state.head = start if has_mark and not is_phrase else state.head
    state.child_3, state.child_2, state.child_1 = state.child_2, state.child_1, child
    state.child_start, state.first_child = start, child if is_first else state.first_child
