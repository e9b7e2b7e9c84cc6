"""The fine pass: inside probabilities over the model's own symbols, in what the coarse pass left.

The chart is a list of records, each made after those that it is built from. A record owns a stretch of `values`
with a number for each of the sentence's candidate phrases of one kind. An unfinished phrase has two such
stretches, for before and after its head.
"""

from typing import NamedTuple

import numpy as np

from treelet_lm.events.alphabet import NO_MARK, STOP
from treelet_lm.parsing.coarse import (
    SLOTS,
    Survivors,
    begins_of,
    cell_of,
    cells_in,
    first_split,
    two_to_the,
    unary_layers,
)
from treelet_lm.parsing.grammar import AFFINITY_OF_CODE, AFTER, BEFORE, EDGE, OPENING, Grammar, carries
from treelet_lm.parsing.tagging import MOST_TAGS, Candidates
from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import inline, kernel, lean
from treelet_lm.support.lanes import LANES, load, store, zeros

TAG, FINISHED, UNFINISHED = range(3)
NO_RECORD = -1
# The columns of a record. LINK is a finished phrase's list of unfinished ones, or an unfinished one's next in
# that list. LAST is the slot of its last child, and CHILD that child's record if it is the only one.
SORT, AT, KIND, BEGIN, END, LINK, LAST, CHILD, SYMBOLS, WIDTH = range(10)
_COLUMNS = 10
_RECORDS, _VALUES = 0, 1
_MOST_IN_CELL = LANES * (SLOTS + 5 * LANES)  # records
_VECTORS = 5  # of affinities: as first child, not the head and the head; the same later; after the head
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
    unfinished: Array  # int32 (cells, LANES): the head of a list of records
    finished: Array  # int32 (cells, LANES): a record
    tags: Array  # int32 (words, MOST_TAGS): a record
    affinities: Array  # int32 (records, LANES): where its affinities with a kind of parent stand in `values`
    scale: Array
    choices: Choices


@kernel
def _choose(grammar: Grammar, tags: Candidates, posterior: Array, threshold: float) -> Choices:
    """Keep the phrases whose head mark this sentence could supply."""
    length = len(tags.size)
    room = len(grammar.phrases) + LANES * LANES + length * MOST_TAGS
    first, count = np.zeros(LANES + 1, np.int64), np.zeros(LANES, np.int64)
    choices = Choices(first, count, np.zeros(room, np.int32), np.zeros(room, np.int32), np.zeros(length, np.int32))
    supply = np.zeros(len(grammar.mark) + 2)
    for position in range(length):
        best = 0
        for slot in range(tags.size[position]):
            supply[grammar.mark[tags.symbol[position, slot]]] += posterior[position, slot]
            best = slot if posterior[position, slot] > posterior[position, best] else best
        choices.first_word_mark[position] = grammar.mark[tags.symbol[position, best]]
    phrase = 0
    for kind in range(LANES):
        while phrase < len(grammar.phrases) and grammar.kind[grammar.phrases[phrase]] == kind:
            mark = grammar.mark[grammar.phrases[phrase]]
            if mark == NO_MARK or supply[mark] * grammar.per_mark[phrase] > threshold:
                choices.symbol[first[kind] + count[kind]] = grammar.phrases[phrase]
                choices.phrase[first[kind] + count[kind]] = phrase
                count[kind] += 1
            phrase += 1
        first[kind + 1] = first[kind] + (count[kind] + LANES - 1) // LANES * LANES
    for position in range(length):
        for slot in range(MOST_TAGS):
            choices.symbol[first[LANES] + position * MOST_TAGS + slot] = tags.symbol[position, slot]
    return choices


@inline
def affinity(grammar: Grammar, child: int, phrase: int, phase: int) -> float:
    return AFFINITY_OF_CODE[grammar.affinity[U(child), U(phrase), U(phase)]]


@inline
def kind_in_slot(grammar: Grammar, chart: Chart, slot: int, end: int) -> int:
    """The kind of a last child that ends at `end`."""
    at = chart.choices.first[LANES] + (end - 1) * MOST_TAGS + slot - LANES
    return slot if slot < LANES else grammar.kind[U(chart.choices.symbol[U(at)])]


@inline
def last_child(chart: Chart, slot: int, split: int, end: int) -> int:
    if slot < LANES:
        return chart.finished[cell_of(split, end, len(chart.tags)), U(slot)]
    return chart.tags[U(split), U(slot - LANES)]


@inline
def splits_for(slot: int, begin: int, end: int) -> range:
    return range(first_split(begin, end) if slot < LANES else end - 1, end)


@inline
def rescaling(chart: Chart, slot: int, begin: int, split: int, end: int) -> float:
    """What turns the product of a phrase's two parts into the scale of its own cell."""
    length = len(chart.tags)
    left = chart.scale[cell_of(begin, split, length)] if split > begin else 0
    right = chart.scale[cell_of(split, end, length)] if slot < LANES else 0
    return two_to_the(left + right - chart.scale[cell_of(begin, end, length)])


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
    index = chart.used[_RECORDS]
    chart.used[_RECORDS] += 1
    record, first = chart.records[index], chart.choices.first
    record[SORT], record[KIND], record[BEGIN], record[END], record[LINK] = sort, kind, begin, end, link
    record[SYMBOLS], record[WIDTH] = first[kind], LANES if sort == TAG else first[kind + 1] - first[kind]
    record[AT] = _allocate(chart, record[WIDTH] * (2 if sort == UNFINISHED else 1))
    for parent in range(LANES):
        chart.affinities[index, parent] = -1
    return index


@lean
def _affinities(grammar: Grammar, chart: Chart, child: int, kind: int) -> int:
    """For each phrase of a kind, the sum over a child record's symbols of inside times affinity."""
    if chart.affinities[child, kind] >= 0:
        return chart.affinities[child, kind]
    choices, record = chart.choices, chart.records[child]
    first, width = choices.first[kind], choices.first[kind + 1] - choices.first[kind]
    at = chart.affinities[child, kind] = _allocate(chart, _VECTORS * width)
    for index in range(1 if record[SORT] == TAG else choices.size[record[KIND]]):
        inside = chart.values[U(record[AT] + index)]
        if inside > 0:
            symbol = choices.symbol[U(record[SYMBOLS] + index)]
            own = grammar.mark[symbol]
            leading = own if record[SORT] == TAG else choices.first_word_mark[record[BEGIN]]
            for lane in range(choices.size[kind]):
                phrase = choices.phrase[U(first + lane)]
                head = width * carries(grammar.mark[U(choices.symbol[U(first + lane)])], own, leading)
                chart.values[U(at + lane + head)] += inside * affinity(grammar, symbol, phrase, OPENING)
                chart.values[U(at + lane + 2 * width + head)] += inside * affinity(grammar, symbol, phrase, BEFORE)
                chart.values[U(at + lane + 4 * width)] += inside * affinity(grammar, symbol, phrase, AFTER)
    return at


@inline
def _attach(grammar: Grammar, chart: Chart, record: Array, left: int, child: int, factor: float) -> None:
    """Add to an unfinished phrase the ways of putting a child after the list `left`, or first if that is empty."""
    kind, width, values = record[KIND], record[WIDTH], chart.values
    moves, child_kind = grammar.fine[kind], kind_in_slot(grammar, chart, record[LAST], record[END])
    fit = _affinities(grammar, chart, child, kind)
    for lane in range(0, width, LANES):
        before = after = zeros(values)
        at, other = fit + lane + (0 if left == NO_RECORD else 2 * width), left
        if left == NO_RECORD:
            before += moves[0, EDGE, child_kind]
        while other != NO_RECORD:
            shorter = chart.records[other]
            previous = kind_in_slot(grammar, chart, shorter[LAST], shorter[END])
            before += load(values, shorter[AT] + lane) * moves[0, previous, child_kind]
            after += load(values, shorter[AT] + width + lane) * moves[1, previous, child_kind]
            other = shorter[LINK]
        headless, headed = record[AT] + lane, record[AT] + width + lane
        store(values, headless, load(values, headless) + before * load(values, at) * factor)
        more = before * load(values, at + width) + after * load(values, fit + lane + 4 * width)
        store(values, headed, load(values, headed) + more * factor)


@lean
def _unfinished(
    grammar: Grammar, chart: Chart, kind: int, begin: int, end: int, slot: int, only: int, link: int
) -> int:
    """Put a phrase whose last child is in `slot` at the head of the list `link`, if it can be built."""
    index, length = NO_RECORD, len(chart.tags)
    for split in splits_for(slot, begin, end) if only == NO_RECORD else range(begin, begin + 1):
        child = last_child(chart, slot, split, end) if only == NO_RECORD else only
        left = chart.unfinished[cell_of(begin, split, length), kind] if split > begin else NO_RECORD
        if child != NO_RECORD and (left != NO_RECORD or split == begin):
            if index == NO_RECORD:
                index = _record(chart, UNFINISHED, kind, begin, end, link)
                chart.records[index, LAST], chart.records[index, CHILD] = (slot, child if split == begin else NO_RECORD)
            _attach(grammar, chart, chart.records[index], left, child, rescaling(chart, slot, begin, split, end))
    if index == NO_RECORD:
        return link
    record, last = chart.records[index], kind_in_slot(grammar, chart, slot, end)
    for lane in range(chart.choices.size[kind]):
        phrase = U(chart.choices.phrase[U(record[SYMBOLS] + lane)])
        chart.values[U(record[AT] + lane)] *= grammar.normaliser[last, phrase, 0]
        chart.values[U(record[AT] + record[WIDTH] + lane)] *= grammar.normaliser[last, phrase, 1]
    return index


@inline
def stop_weight(grammar: Grammar, kind: int, phrase: int, last: int, head_seen: int) -> float:
    return grammar.fine[U(kind), U(head_seen), U(last), EDGE] * affinity(grammar, STOP, phrase, BEFORE + head_seen)


@lean
def _finished(grammar: Grammar, chart: Chart, kind: int, begin: int, end: int, link: int, threshold: float) -> int:
    if link == NO_RECORD:
        return NO_RECORD
    index = _record(chart, FINISHED, kind, begin, end, link)
    record = chart.records[index]
    inside = chart.values[record[AT] : record[AT] + chart.choices.size[kind]]
    phrases = chart.choices.phrase[record[SYMBOLS] :]
    while link != NO_RECORD:
        source = chart.records[link]
        last = kind_in_slot(grammar, chart, source[LAST], end)
        for lane in range(len(inside)):
            for head_seen in range(2):
                weight = stop_weight(grammar, kind, phrases[lane], last, head_seen)
                inside[lane] += chart.values[U(source[AT] + head_seen * record[WIDTH] + lane)] * weight
        link = source[LINK]
    best = 0.0
    for lane in range(len(inside)):
        best = max(best, inside[lane] * grammar.prior[phrases[lane]])
    for lane in range(len(inside)):
        inside[lane] *= inside[lane] * grammar.prior[phrases[lane]] > best * threshold
    return index


@inline
def _fill_cell(grammar: Grammar, chart: Chart, kept: Survivors, begin: int, end: int, threshold: float) -> None:
    cell = cell_of(begin, end, len(chart.tags))
    unfinished, finished, lower = chart.unfinished[cell], chart.finished[cell], chart.finished[-1]
    for slot in range(SLOTS):
        for kind in range(LANES if kept.extended[cell, slot] else 0):
            if kept.extended[cell, slot] >> kind & 1:
                unfinished[kind] = _unfinished(grammar, chart, kind, begin, end, slot, NO_RECORD, unfinished[kind])
    for layer in range(unary_layers(grammar, end - begin, len(chart.tags)) + 1 if kept.complete[cell] else 0):
        for kind in range(LANES):
            lower[kind] = finished[kind]
        for kind in range(LANES):
            if kept.complete[cell] >> kind & 1:
                link = unfinished[kind]
                for slot in range(1, LANES if layer else 0):
                    if lower[slot] != NO_RECORD:
                        link = _unfinished(grammar, chart, kind, begin, end, slot, lower[slot], link)
                finished[kind] = _finished(grammar, chart, kind, begin, end, link, threshold)
    for slot in range(LANES):
        for kind in range(LANES if kept.opened[cell, slot] and finished[slot] != NO_RECORD else 0):
            if kept.opened[cell, slot] >> kind & 1:
                unfinished[kind] = _unfinished(grammar, chart, kind, begin, end, slot, finished[slot], unfinished[kind])


@lean
def _fill(grammar: Grammar, tags: Candidates, chart: Chart, kept: Survivors, threshold: float) -> bool:
    length = len(tags.size)
    for position in range(length):
        for slot in range(tags.size[position]):
            index = chart.tags[position, slot] = _record(chart, TAG, 0, position, position + 1, NO_RECORD)
            chart.records[index, SYMBOLS] = chart.choices.first[LANES] + position * MOST_TAGS + slot
            chart.values[chart.records[index, AT]] = tags.fine[position, slot]
    for width in range(1, length + 1):
        for begin in range(begins_of(width, length)):
            if _is_full(chart) or chart.used[_RECORDS] + _MOST_IN_CELL > len(chart.records):
                return False
            _fill_cell(grammar, chart, kept, begin, begin + width, threshold)
    return not _is_full(chart)


@kernel
def fine_pass(grammar: Grammar, tags: Candidates, kept: Survivors, threshold: float, room: int) -> tuple[Chart, bool]:
    """The chart, and whether it fitted in `room` values."""
    length = len(tags.size)
    records = room // (4 * LANES) + length * MOST_TAGS + _MOST_IN_CELL
    chart = Chart(
        np.zeros(2, np.int64),
        np.empty((records, _COLUMNS), np.int32),
        np.empty(room + _VECTORS * (len(grammar.phrases) + LANES)),
        np.full((cells_in(length), LANES), NO_RECORD, np.int32),
        np.full((cells_in(length) + 1, LANES), NO_RECORD, np.int32),  # the last row is scratch
        np.full((length, MOST_TAGS), NO_RECORD, np.int32),
        np.empty((records, LANES), np.int32),
        kept.scale,
        _choose(grammar, tags, kept.tags, threshold),
    )
    return chart, _fill(grammar, tags, chart, kept, threshold)
