"""Each sentence's trees under a grammar, packed as a hypergraph whose arcs name rules.

Long rules are read left to right through a trie of their children, so an item is a state over a span. The
states are the nonterminals, then the words, then the prefixes of two or more children. The charts hold no
weights, and only the items that some whole tree uses: they are built once and weighed at every sweep.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treelet_lm.induction.grammar import Grammar, Symbol
from treelet_lm.parsing.hypergraph import NONE
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.compiled import inline, kernel, lean

MAX_WORDS = 500
MAX_ARCS = 30_000_000  # of one sentence, before pruning: about a gigabyte while it is built

_HEAD, _LEFT, _RIGHT, _RULE = range(4)  # an arc's columns while a chart is built
_WORD = 0  # the item that stands for every word while a chart is built


class Trie(NamedTuple):
    nonterminals: int  # numbered so that a unary rule's child comes before its parent
    start: int
    first_step: Array  # int64 per state, and lastly the number of steps
    step_symbol: Array  # int32 per step: the next child, ascending within a state
    step_state: Array  # int32 per step: the longer prefix
    first_ending: Array  # int64 per state, and lastly the number of rules
    ending: Array  # int32: the rules whose children are exactly the state
    parent: Array  # int32 per rule


class Charts(NamedTuple):
    """Hypergraphs end to end. Each keeps its own numbers for its items and arcs."""

    item_starts: Array  # int64 per sentence, and lastly the end: its part of `first_arc`
    arc_starts: Array  # int64 per sentence, and lastly the end: its part of the other three
    first_arc: Array
    left: Array
    right: Array
    rule: Array  # int32 per arc: the rule that it completes, or NONE

    @staticmethod
    def joined(charts: Sequence["Chart"]) -> "Charts":
        first_arc, left, right, rule = zip(*charts, strict=True)
        starts = [starts_of([len(part) for part in parts]) for parts in (first_arc, left)]
        return Charts(*starts, *map(np.concatenate, (first_arc, left, right, rule)))  # type: ignore[call-arg]


Chart = tuple[Array, Array, Array, Array]  # first_arc, left, right, rule


def compile_grammar(grammar: Grammar) -> tuple[Trie, dict[str, int]]:
    """The trie, and each word's state."""
    ids = {Symbol(name, False): index for index, name in enumerate(grammar.nonterminals())}
    nonterminals = len(ids)
    children = [[ids.setdefault(child, len(ids)) for child in rule.children] for rule in grammar.rules]
    steps: dict[tuple[int, int], int] = {}
    ends = []
    for state, *rest in children:
        for symbol in rest:
            state = steps.setdefault((state, symbol), len(ids) + len(steps))
        ends.append(state)
    table = np.array([(*step, state) for step, state in sorted(steps.items())], np.int32).reshape(-1, 3)
    states = len(ids) + len(steps)
    trie = Trie(
        nonterminals,
        ids[Symbol(grammar.start, False)],
        starts_of(np.bincount(table[:, 0], minlength=states)),
        table[:, 1].copy(),
        table[:, 2].copy(),
        starts_of(np.bincount(ends, minlength=states)),
        np.argsort(ends, kind="stable").astype(np.int32),
        np.array([ids[Symbol(rule.parent, False)] for rule in grammar.rules], np.int32),
    )
    return trie, {symbol.name: index for symbol, index in ids.items() if symbol.is_word}


class ChartTooLarge(Exception):
    pass


def build_chart(trie: Trie, words: Array) -> Chart | None:
    """The chart of a sentence of word states (int32, at least one), or None if it has no parse."""
    room = min(256 * len(words) ** 2, MAX_ARCS)
    while True:
        arcs, items, goal = _all_arcs(trie, words, room)
        if len(arcs) < room:
            return None if goal == NONE else _useful_part(arcs, items, goal)
        if room == MAX_ARCS:
            raise ChartTooLarge
        room = min(8 * room, MAX_ARCS)


class _Cells(NamedTuple):
    """What is found so far. Span (begin, end) is cell `end * (end - 1) // 2 + begin`."""

    bounds: Array  # int64 per cell: its first item, and the one after its last
    phrase: Array  # int32 per cell and nonterminal: its item, or NONE
    latest: Array  # int32 per state: its newest item, in any cell
    state: Array  # int32 per item
    arcs: Array  # int32 per arc and column
    counts: Array  # int64: items, arcs


@kernel
def _all_arcs(trie: Trie, words: Array, room: int) -> tuple[Array, int, int]:
    """Parse bottom-up, until there are `room` arcs. Returns the arcs, int32 (arcs, 4), the number of items, and the
    goal.

    An item's arcs all come before its first use.
    """
    size = len(words)
    spans = size * (size + 1) // 2
    cells = _Cells(
        np.empty((spans, 2), np.int64),
        np.full((spans, trie.nonterminals), NONE, np.int32),
        np.zeros(len(trie.first_step) - 1, np.int32),
        np.empty(room + 1, np.int32),
        np.empty((room, 4), np.int32),
        np.zeros(2, np.int64),
    )
    cells.counts[0] = _WORD + 1
    for end in range(1, size + 1):
        for begin in range(end - 1, -1, -1):
            if cells.counts[1] < room:
                _fill_cell(trie, words, cells, begin, end)
    return cells.arcs[: cells.counts[1]], cells.counts[0], cells.phrase[spans - size, trie.start]


@lean
def _fill_cell(trie: Trie, words: Array, cells: _Cells, begin: int, end: int) -> None:
    """Find a span's items, as in the CKY algorithm.

    First each prefix over (begin, middle) takes one more child over (middle, end). Then the rules whose children are
    complete give phrases, and lastly unary rules apply, children before parents.
    """
    cell, first = end * (end - 1) // 2 + begin, cells.counts[0]
    for middle in range(begin + 1, end):
        before, after = middle * (middle - 1) // 2 + begin, end * (end - 1) // 2 + middle
        for place in range(cells.bounds[before, 0] - (middle == begin + 1), cells.bounds[before, 1]):
            is_word = place < cells.bounds[before, 0]
            left, state = (_WORD, words[begin]) if is_word else (place, cells.state[place])
            step, last = trie.first_step[state], trie.first_step[state + 1]
            while step < last and trie.step_symbol[step] < trie.nonterminals:
                right = cells.phrase[after, trie.step_symbol[step]]
                if right != NONE:
                    _add(cells, first, trie.step_state[step], left, right, NONE)
                step += 1
            if middle + 1 == end and step < last:
                step += np.searchsorted(trie.step_symbol[step:last], words[middle])
                if step < last and trie.step_symbol[step] == words[middle]:
                    _add(cells, first, trie.step_state[step], left, _WORD, NONE)
    for item in range(first, cells.counts[0]):
        _end_rules(trie, cells, first, cells.state[item], item)
    if begin + 1 == end:
        _end_rules(trie, cells, first, words[begin], _WORD)
    for symbol in range(trie.nonterminals):
        if cells.latest[symbol] >= first:
            cells.phrase[cell, symbol] = cells.latest[symbol]
            _end_rules(trie, cells, first, symbol, cells.latest[symbol])
    cells.bounds[cell, 0], cells.bounds[cell, 1] = first, cells.counts[0]


@inline
def _end_rules(trie: Trie, cells: _Cells, first: int, state: int, item: int) -> None:
    """Add an arc to the parent of each rule whose children are exactly `state`, which `item` has over this span."""
    for place in range(trie.first_ending[state], trie.first_ending[state + 1]):
        rule = trie.ending[place]
        _add(cells, first, trie.parent[rule], item, _WORD, rule)


@inline
def _add(cells: _Cells, first: int, state: int, left: int, right: int, rule: int) -> None:
    """Add an arc to the state's item in the cell whose items start at `first`."""
    arcs, arc = cells.arcs, cells.counts[1]
    if arc == len(arcs):
        return
    if cells.latest[state] < first:
        cells.latest[state], cells.state[cells.counts[0]] = cells.counts[0], state
        cells.counts[0] += 1
    arcs[arc, _HEAD], arcs[arc, _RULE] = cells.latest[state], rule
    arcs[arc, _LEFT], arcs[arc, _RIGHT] = left, right
    cells.counts[1] += 1


@kernel
def _useful_part(arcs: Array, items: int, goal: int) -> Chart:
    """Keep what the goal reaches among the arcs of `_all_arcs`, and number its items top-down."""
    useful, number = np.zeros(items, np.bool_), np.full(items, NONE, np.int32)
    first_arc = np.zeros(items + 2, np.int64)
    useful[goal], kept = True, 0
    for arc in range(len(arcs) - 1, -1, -1):
        head = arcs[arc, _HEAD]
        if useful[head]:
            if number[head] == NONE:
                number[head], kept = kept, kept + 1
            useful[arcs[arc, _LEFT]] = useful[arcs[arc, _RIGHT]] = True
            first_arc[number[head] + 2] += 1
    for item in range(kept):
        first_arc[item + 2] += first_arc[item + 1]
    total = first_arc[kept + 1]
    left, right, rule = np.empty(total, np.int32), np.empty(total, np.int32), np.empty(total, np.int32)
    for arc in range(len(arcs)):
        head = number[arcs[arc, _HEAD]]
        if head != NONE:
            at = first_arc[head + 1]
            first_arc[head + 1] += 1
            left[at], right[at] = number[arcs[arc, _LEFT]], number[arcs[arc, _RIGHT]]  # a word stays NONE
            rule[at] = arcs[arc, _RULE]
    return first_arc[: kept + 1].copy(), left, right, rule
