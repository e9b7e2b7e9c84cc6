"""The fine pass: inside probabilities over the model's own symbols, in what the coarse pass left.

The chart is a list of records, each made after those that it is built from. A record owns a stretch of `values`
with a number for each of the sentence's candidate phrases of one kind. An unfinished phrase has two such
stretches, for the phases before and after its anchor. In the terms of `grammar.py`, for each phrase:

    unfinished[phase after] = normaliser * sum over (split, shorter, phase, child) of
                              shorter[phase] * move_weight * affinity * child
    finished                = sum over (unfinished, phase) of unfinished[phase] * stop_weight

This pass adds up those terms a vector at a time. `lattice.py` goes back over the likely ones, singly. Both take
the terms from `splits_of`, `parts_at`, `phase_with` and `stop_weight`.
"""

from typing import Any, NamedTuple

import numpy as np

from treelet_lm.events.alphabet import NO_MARK, STOP
from treelet_lm.parsing.coarse import (
    SLOTS,
    Unpruned,
    begins_of,
    cell_of,
    cells_in,
    first_split,
    two_to_the,
    unary_layers,
)
from treelet_lm.parsing.grammar import (
    AFTER,
    BEFORE,
    EDGE,
    KINDS,
    OPENING,
    Grammar,
    affinity,
    anchors,
    move_weight,
    normaliser,
    phase_after,
)
from treelet_lm.parsing.tagging import MOST_TAGS, Candidates
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, internal, kernel
from treelet_lm.support.jit.simd import LANES, load, store, zeros

TAG, FINISHED, UNFINISHED = range(3)
NO_RECORD = -1
# The columns of a record. LINK is a finished phrase's list of unfinished ones, or an unfinished one's next in
# that list. LAST is the slot of its last child, and CHILD that child's record if it is the only one.
SORT, AT, KIND, BEGIN, END, LINK, LAST, CHILD, SYMBOLS, WIDTH = range(10)
_COLUMNS = 10
_RECORDS, _VALUES = 0, 1
_MOST_IN_CELL = KINDS * (SLOTS + 5 * KINDS)  # records
_VECTORS = 5  # of affinities: one for each phase and phase after it
U = np.uint64


class Choices(NamedTuple):
    """The symbols that this sentence may use: phrases by kind, padded to whole lanes, then each word's tags."""

    first: Array  # int64 per kind, and lastly where the tags start
    size: Array  # int64 per kind, without the padding
    symbol: Array  # int32
    phrase: Array  # int32: index into the grammar's phrases
    first_word_mark: Array  # int32 per word: the mark of its likeliest tag


class Chart(NamedTuple):
    used: Array  # int64: how many records and values
    records: Array  # int32 (records, _COLUMNS)
    values: Array  # float64
    unfinished: Array  # int32 (cells, KINDS): the head of a list of records
    finished: Array  # int32 (cells, KINDS): a record
    tags: Array  # int32 (words, MOST_TAGS): a record
    affinities: Array  # int32 (records, KINDS): where its affinities with a kind of parent stand in `values`
    scale: Array
    choices: Choices


class Growth(NamedTuple):
    """What an unfinished phrase's record is built for."""

    kind: int
    begin: int
    end: int
    slot: int  # of its last child
    only: Any  # the record of its only child, if that spans it all; else NO_RECORD


@kernel
def _choose(grammar: Grammar, tags: Candidates, kept: Unpruned, threshold: float) -> Choices:
    """Keep the phrases of which the sentence is expected to hold more than `threshold`.

    The coarse pass says how many phrases of each kind to expect, and the words which head marks they can have.
    So a phrase that is rare in training, such as a question's, stays wherever its kind is called for.
    """
    length, posterior = len(tags.size), kept.tags
    room = len(grammar.phrases) + KINDS * LANES + length * MOST_TAGS
    first, count = np.zeros(KINDS + 1, np.int64), np.zeros(KINDS, np.int64)
    choices = Choices(first, count, np.zeros(room, np.int32), np.zeros(room, np.int32), np.zeros(length, np.int32))
    supply = np.zeros(len(grammar.mark) + 2)
    for position in range(length):
        best = 0
        for slot in range(tags.size[position]):
            supply[grammar.mark[tags.symbol[position, slot]]] += posterior[position, slot]
            best = slot if posterior[position, slot] > posterior[position, best] else best
        choices.first_word_mark[position] = grammar.mark[tags.symbol[position, best]]
    demand, of_kind = np.empty(len(grammar.phrases)), np.full(KINDS, 1e-30)
    for phrase, symbol in enumerate(grammar.phrases):
        demand[phrase] = supply[grammar.mark[symbol]] * grammar.per_mark[phrase]
        of_kind[grammar.kind[symbol]] += demand[phrase]
    phrase = 0
    for kind in range(KINDS):
        while phrase < len(grammar.phrases) and grammar.kind[grammar.phrases[phrase]] == kind:
            expected = demand[phrase] / of_kind[kind] * kept.kinds[kind]
            if grammar.mark[grammar.phrases[phrase]] == NO_MARK or expected > threshold:
                choices.symbol[first[kind] + count[kind]] = grammar.phrases[phrase]
                choices.phrase[first[kind] + count[kind]] = phrase
                count[kind] += 1
            phrase += 1
        first[kind + 1] = first[kind] + (count[kind] + LANES - 1) // LANES * LANES
    for position in range(length):
        for slot in range(MOST_TAGS):
            choices.symbol[first[KINDS] + position * MOST_TAGS + slot] = tags.symbol[position, slot]
    return choices


@inline
def kind_in_slot(grammar: Grammar, chart: Chart, slot: int, end: int) -> int:
    """The kind of a last child that ends at `end`."""
    at = chart.choices.first[KINDS] + (end - 1) * MOST_TAGS + slot - KINDS
    return slot if slot < KINDS else grammar.kind[U(chart.choices.symbol[U(at)])]


@inline
def last_kind(grammar: Grammar, chart: Chart, unfinished: Array) -> int:
    return kind_in_slot(grammar, chart, unfinished[LAST], unfinished[END])


@inline
def stretch(unfinished: Array, phase: int) -> int:
    """Where an unfinished phrase's values for a phase start."""
    return unfinished[AT] + (phase - BEFORE) * unfinished[WIDTH]


@inline
def splits_of(growth: Growth) -> range:
    """Where the last child may begin."""
    if growth.only != NO_RECORD:
        return range(growth.begin, growth.begin + 1)
    return range(first_split(growth.begin, growth.end) if growth.slot < KINDS else growth.end - 1, growth.end)


@inline
def parts_at(chart: Chart, growth: Growth, split: int) -> tuple[int, int, float]:
    """The last child, the list of shorter phrases before it, and what turns their product into this cell's scale.

    The list is empty for a first child. The child is NO_RECORD if the chart lacks either part.
    """
    (kind, begin, end, slot, child), length = growth, len(chart.tags)
    if child == NO_RECORD and slot < KINDS:
        child = chart.finished[cell_of(split, end, length), U(slot)]
    elif child == NO_RECORD:
        child = chart.tags[U(split), U(slot - KINDS)]
    shorter = chart.unfinished[cell_of(begin, split, length), U(kind)] if split > begin else NO_RECORD
    if child == NO_RECORD or (shorter == NO_RECORD and split > begin):
        return NO_RECORD, NO_RECORD, 0.0
    left = chart.scale[cell_of(begin, split, length)] if split > begin else 0
    right = chart.scale[cell_of(split, end, length)] if slot < KINDS else 0
    return child, shorter, two_to_the(left + right - chart.scale[cell_of(begin, end, length)])


@inline
def symbols_in(chart: Chart, child: Array) -> int:
    return 1 if child[SORT] == TAG else chart.choices.size[U(child[KIND])]


@inline
def phase_with(grammar: Grammar, chart: Chart, parent: int, phase: int, child: Array, symbol: int) -> int:
    """The phase of the symbol `parent` once it has one of the symbols of a child's record."""
    own = grammar.mark[U(symbol)]
    leading = own if child[SORT] == TAG else chart.choices.first_word_mark[U(child[BEGIN])]
    return phase_after(phase, anchors(grammar.mark[U(parent)], own, leading))


@inline
def stop_weight(grammar: Grammar, kind: int, phrase: int, phase: int, last: int) -> float:
    return move_weight(grammar, kind, phase, last, EDGE) * affinity(grammar, STOP, phrase, phase)


@inline
def _allocate(chart: Chart, size: int) -> int:
    """Zeroed values. When there is no room, `used` still grows, and the start is reused until the caller looks."""
    at = chart.used[_VALUES] if chart.used[_VALUES] + size <= len(chart.values) else 0
    chart.used[_VALUES] += size
    for place in range(at, at + size, LANES):
        store(chart.values, place, zeros(chart.values))
    return at


@inline
def _is_full(chart: Chart) -> bool:
    return chart.used[_VALUES] > len(chart.values)


@inline
def _record(chart: Chart, sort: int, kind: int, begin: int, end: int, link: int) -> int:
    """Add a record, with zeroed values and no affinities yet, and return its index."""
    index = chart.used[_RECORDS]
    chart.used[_RECORDS] += 1
    record, first = chart.records[index], chart.choices.first
    record[SORT], record[KIND], record[BEGIN], record[END], record[LINK] = sort, kind, begin, end, link
    record[SYMBOLS], record[WIDTH] = first[kind], LANES if sort == TAG else first[kind + 1] - first[kind]
    record[AT] = _allocate(chart, record[WIDTH] * (2 if sort == UNFINISHED else 1))
    for parent in range(KINDS):
        chart.affinities[index, parent] = -1
    return index


@inline
def _vector(phase: int, after: int) -> int:
    return min(2 * phase + after - BEFORE, _VECTORS - 1)


@internal
def _affinities(grammar: Grammar, chart: Chart, child: int, kind: int) -> int:
    """For each phrase of a kind, the sum over a child record's symbols of inside times affinity.

    Returns where the _VECTORS start in `values`. They are kept, since every phrase that ends in this child needs them.
    """
    if chart.affinities[child, kind] >= 0:
        return chart.affinities[child, kind]
    choices, record = chart.choices, chart.records[child]
    first, width = choices.first[kind], choices.first[kind + 1] - choices.first[kind]
    at = chart.affinities[child, kind] = _allocate(chart, _VECTORS * width)
    for index in range(symbols_in(chart, record)):
        inside, symbol = chart.values[U(record[AT] + index)], choices.symbol[U(record[SYMBOLS] + index)]
        for lane in range(choices.size[kind] if inside > 0 else 0):
            phrase = choices.phrase[U(first + lane)]
            after = phase_with(grammar, chart, choices.symbol[U(first + lane)], OPENING, record, symbol)
            for phase in range(OPENING, AFTER + 1):
                place = U(at + lane + width * _vector(phase, after))
                chart.values[place] += inside * affinity(grammar, symbol, phrase, phase)
    return at


@inline
def _attach(grammar: Grammar, chart: Chart, record: Array, shorter: int, child: int, factor: float) -> None:
    """Add to an unfinished phrase the ways of putting a child after the list `shorter`, or first if that is empty."""
    kind, width, values, last = record[KIND], record[WIDTH], chart.values, last_kind(grammar, chart, record)
    fit, early = _affinities(grammar, chart, child, kind), OPENING if shorter == NO_RECORD else BEFORE
    for lane in range(0, width, LANES):
        loose = anchored = zeros(values)
        link = shorter
        if link == NO_RECORD:
            loose += move_weight(grammar, kind, OPENING, EDGE, last)
        while link != NO_RECORD:
            other = chart.records[link]
            previous = last_kind(grammar, chart, other)
            loose += load(values, stretch(other, BEFORE) + lane) * move_weight(grammar, kind, BEFORE, previous, last)
            anchored += load(values, stretch(other, AFTER) + lane) * move_weight(grammar, kind, AFTER, previous, last)
            link = other[LINK]
        for after in range(BEFORE, AFTER + 1):
            more = loose * load(values, fit + lane + width * _vector(early, after))
            if after == AFTER:
                more += anchored * load(values, fit + lane + width * _vector(AFTER, AFTER))
            store(values, stretch(record, after) + lane, load(values, stretch(record, after) + lane) + more * factor)


@internal
def _unfinished(grammar: Grammar, chart: Chart, growth: Growth, link: int) -> int:
    """Put a new record at the head of the list `link`, if it can be built. Returns the list."""
    index = NO_RECORD
    for split in splits_of(growth):
        child, shorter, factor = parts_at(chart, growth, split)
        if child != NO_RECORD:
            if index == NO_RECORD:
                index = _record(chart, UNFINISHED, growth.kind, growth.begin, growth.end, link)
                chart.records[index, LAST], chart.records[index, CHILD] = growth.slot, growth.only
            _attach(grammar, chart, chart.records[index], shorter, child, factor)
    if index == NO_RECORD:
        return link
    record = chart.records[index]
    last = last_kind(grammar, chart, record)
    for lane in range(chart.choices.size[growth.kind]):
        phrase = chart.choices.phrase[U(record[SYMBOLS] + lane)]
        for phase in range(BEFORE, AFTER + 1):
            chart.values[U(stretch(record, phase) + lane)] *= normaliser(grammar, phrase, phase, last)
    return index


@internal
def _finished(grammar: Grammar, chart: Chart, kind: int, begin: int, end: int, link: int, threshold: float) -> int:
    """End the phrases of the list `link`. A symbol is dropped if it is far less likely than the record's best."""
    if link == NO_RECORD:
        return NO_RECORD
    index = _record(chart, FINISHED, kind, begin, end, link)
    record = chart.records[index]
    inside = chart.values[record[AT] : record[AT] + chart.choices.size[kind]]
    phrases = chart.choices.phrase[record[SYMBOLS] :]
    while link != NO_RECORD:
        source = chart.records[link]
        last = last_kind(grammar, chart, source)
        for lane in range(len(inside)):
            for phase in range(BEFORE, AFTER + 1):
                weight = stop_weight(grammar, kind, phrases[lane], phase, last)
                inside[lane] += chart.values[U(stretch(source, phase) + lane)] * weight
        link = source[LINK]
    best = 0.0
    for lane in range(len(inside)):
        best = max(best, inside[lane] * grammar.prior[phrases[lane]])
    for lane in range(len(inside)):
        inside[lane] *= inside[lane] * grammar.prior[phrases[lane]] > best * threshold
    return index


@inline
def _fill_cell(grammar: Grammar, chart: Chart, kept: Unpruned, begin: int, end: int, threshold: float) -> None:
    """First the phrases of several children, then layers of unary rules, then phrases that these only begin."""
    cell = cell_of(begin, end, len(chart.tags))
    unfinished, finished, lower = chart.unfinished[cell], chart.finished[cell], chart.finished[-1]
    for slot in range(SLOTS):
        for kind in range(KINDS if kept.extended[cell, slot] else 0):
            if kept.extended[cell, slot] >> kind & 1:
                growth = Growth(kind, begin, end, slot, NO_RECORD)
                unfinished[kind] = _unfinished(grammar, chart, growth, unfinished[kind])
    for layer in range(unary_layers(grammar, end - begin, len(chart.tags)) + 1 if kept.complete[cell] else 0):
        for kind in range(KINDS):
            lower[kind] = finished[kind]
        for kind in range(KINDS):
            if kept.complete[cell] >> kind & 1:
                link = unfinished[kind]
                for slot in range(1, KINDS if layer else 0):
                    if lower[slot] != NO_RECORD:
                        link = _unfinished(grammar, chart, Growth(kind, begin, end, slot, np.int64(lower[slot])), link)
                finished[kind] = _finished(grammar, chart, kind, begin, end, link, threshold)
    for slot in range(KINDS):
        for kind in range(KINDS if kept.opened[cell, slot] and finished[slot] != NO_RECORD else 0):
            if kept.opened[cell, slot] >> kind & 1:
                growth = Growth(kind, begin, end, slot, np.int64(finished[slot]))
                unfinished[kind] = _unfinished(grammar, chart, growth, unfinished[kind])


@internal
def _fill(grammar: Grammar, tags: Candidates, chart: Chart, kept: Unpruned, threshold: float) -> bool:
    """The words' tags, and then every cell from narrow to wide. False if there was no room."""
    length = len(tags.size)
    for position in range(length):
        for slot in range(tags.size[position]):
            index = chart.tags[position, slot] = _record(chart, TAG, 0, position, position + 1, NO_RECORD)
            chart.records[index, SYMBOLS] = chart.choices.first[KINDS] + position * MOST_TAGS + slot
            chart.values[chart.records[index, AT]] = tags.fine[position, slot]
    for width in range(1, length + 1):
        for begin in range(begins_of(width, length)):
            if _is_full(chart) or chart.used[_RECORDS] + _MOST_IN_CELL > len(chart.records):
                return False
            _fill_cell(grammar, chart, kept, begin, begin + width, threshold)
    return not _is_full(chart)


@kernel
def fine_pass(grammar: Grammar, tags: Candidates, kept: Unpruned, threshold: float, room: int) -> tuple[Chart, bool]:
    """The chart, and whether it fitted in `room` values."""
    length = len(tags.size)
    records = room // (4 * LANES) + length * MOST_TAGS + _MOST_IN_CELL
    chart = Chart(
        np.zeros(2, np.int64),
        np.empty((records, _COLUMNS), np.int32),
        np.empty(room + _VECTORS * (len(grammar.phrases) + LANES)),
        np.full((cells_in(length), KINDS), NO_RECORD, np.int32),
        np.full((cells_in(length) + 1, KINDS), NO_RECORD, np.int32),  # the last row is scratch
        np.full((length, MOST_TAGS), NO_RECORD, np.int32),
        np.empty((records, KINDS), np.int32),
        kept.scale,
        _choose(grammar, tags, kept, threshold),
    )
    return chart, _fill(grammar, tags, chart, kept, threshold)
