"""Each sentence's trees under a grammar, packed as a hypergraph whose arcs name rules.

Long rules are read left to right one child at a time, so an item is a state over a span. The
states are the nonterminals, then the words, then the prefixes of two or more children. The charts hold no
weights, and only the items that some whole tree uses: they are built once and weighed at every sweep.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treelet_lm.induction.grammar import Grammar, Symbol
from treelet_lm.parsing.hypergraph import NONE, Unweighted, reached_part
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.jit.compiled import inline, internal, kernel

MAX_WORDS = 500
MAX_ARCS = 30_000_000  # of one sentence, before pruning: about a gigabyte while it is built

_HEAD, _LEFT, _RIGHT, _RULE = range(4)  # the rows that hold the arcs while a chart is built


class Prefixes(NamedTuple):
    """The grammar, as the steps from each prefix of a rule's children to the next."""

    nonterminals: int  # numbered so that a unary rule's child comes before its parent
    start: int
    first_step: Array  # int64 per state, and lastly the number of steps
    step_symbol: Array  # int32 per step: the next child, ascending within a state
    step_state: Array  # int32 per step: the longer prefix
    first_ending: Array  # int64 per state, and lastly the number of rules
    ending: Array  # int32: the rules whose children are exactly the state
    parent: Array  # int32 per rule


class Chart(NamedTuple):
    graph: Unweighted
    rule: Array  # int32 per arc: the rule that it completes, or NONE


class Charts(NamedTuple):
    """The arrays of several charts, end to end. Each keeps its own numbers for its items and arcs."""

    item_starts: Array  # int64 per sentence, and lastly the end: its part of `first_arc`
    arc_starts: Array  # int64 per sentence, and lastly the end: its part of the other arrays
    graph: Unweighted
    rule: Array

    @staticmethod
    def joined(charts: Sequence[Chart]) -> "Charts":
        graphs, rules = zip(*charts, strict=True)
        item_starts, arc_starts = starts_of([len(one.first_arc) for one in graphs]), starts_of(list(map(len, rules)))
        graph = Unweighted(*map(np.concatenate, zip(*graphs, strict=True)))
        return Charts(item_starts, arc_starts, graph, np.concatenate(rules))


def compile_grammar(grammar: Grammar) -> tuple[Prefixes, dict[str, int]]:
    """The prefixes, and each word's state."""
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
    prefixes = Prefixes(
        nonterminals,
        ids[Symbol(grammar.start, False)],
        starts_of(np.bincount(table[:, 0], minlength=states)),
        table[:, 1].copy(),
        table[:, 2].copy(),
        starts_of(np.bincount(ends, minlength=states)),
        np.argsort(ends, kind="stable").astype(np.int32),
        np.array([ids[Symbol(rule.parent, False)] for rule in grammar.rules], np.int32),
    )
    return prefixes, {symbol.name: index for symbol, index in ids.items() if symbol.is_word}


def build_chart(prefixes: Prefixes, words: Array) -> Chart | None:
    """The chart of a sentence of word states (int32, at least one), or None if it has no parse."""
    room = min(256 * len(words) ** 2, MAX_ARCS)
    arcs, count, goal = _all_arcs(prefixes, words, room)
    while count == room:
        if room == MAX_ARCS:
            raise MemoryError(f"the chart has more than {MAX_ARCS:,} arcs")
        room = min(8 * room, MAX_ARCS)
        arcs, count, goal = _all_arcs(prefixes, words, room)
    if goal == NONE:
        return None
    head, left, right, rule = arcs[:, :count]
    graph, _, kept = reached_part(head, left, right, np.arange(count - 1, -1, -1), goal)
    return Chart(graph, rule[kept])


class _Cells(NamedTuple):
    """What is found so far. Span (begin, end) is cell `end * (end - 1) // 2 + begin`."""

    bounds: Array  # int64 per cell: its first item, and the one after its last
    phrase: Array  # int32 per cell and nonterminal: its item, or NONE
    latest: Array  # int32 per state: its newest item, in any cell
    state: Array  # int32 per item
    arcs: Array  # int32 (4, room)
    counts: Array  # int64: items, arcs


@kernel
def _all_arcs(prefixes: Prefixes, words: Array, room: int) -> tuple[Array, int, int]:
    """Parse bottom-up, until there are `room` arcs. Returns `_Cells.arcs`, how many there are, and the goal.

    An item's arcs all come before its first use. A word is no item, so an arc has NONE in its place.
    """
    size = len(words)
    spans = size * (size + 1) // 2
    cells = _Cells(
        np.empty((spans, 2), np.int64),
        np.full((spans, prefixes.nonterminals), NONE, np.int32),
        np.full(len(prefixes.first_step) - 1, NONE, np.int32),
        np.empty(room + 1, np.int32),
        np.empty((4, room), np.int32),
        np.zeros(2, np.int64),
    )
    for end in range(1, size + 1):
        for begin in range(end - 1, -1, -1):
            if cells.counts[1] < room:
                _fill_cell(prefixes, words, cells, begin, end)
    return cells.arcs, cells.counts[1], cells.phrase[spans - size, prefixes.start]


@internal
def _fill_cell(prefixes: Prefixes, words: Array, cells: _Cells, begin: int, end: int) -> None:
    """Find a span's items, as in the CKY algorithm.

    First each prefix over (begin, middle) takes one more child over (middle, end). Then the rules whose children are
    complete give phrases, and lastly unary rules apply, children before parents.
    """
    cell, first = end * (end - 1) // 2 + begin, cells.counts[0]
    for middle in range(begin + 1, end):
        before, after = middle * (middle - 1) // 2 + begin, end * (end - 1) // 2 + middle
        for place in range(cells.bounds[before, 0] - (middle == begin + 1), cells.bounds[before, 1]):
            is_word = place < cells.bounds[before, 0]
            left, state = (NONE, words[begin]) if is_word else (place, cells.state[place])
            step, last = prefixes.first_step[state], prefixes.first_step[state + 1]
            while step < last and prefixes.step_symbol[step] < prefixes.nonterminals:
                right = cells.phrase[after, prefixes.step_symbol[step]]
                if right != NONE:
                    _add(cells, first, prefixes.step_state[step], left, right, NONE)
                step += 1
            if middle + 1 == end and step < last:
                step += np.searchsorted(prefixes.step_symbol[step:last], words[middle])
                if step < last and prefixes.step_symbol[step] == words[middle]:
                    _add(cells, first, prefixes.step_state[step], left, NONE, NONE)
    for item in range(first, cells.counts[0]):
        _end_rules(prefixes, cells, first, cells.state[item], item)
    if begin + 1 == end:
        _end_rules(prefixes, cells, first, words[begin], NONE)
    for symbol in range(prefixes.nonterminals):
        if cells.latest[symbol] >= first:
            cells.phrase[cell, symbol] = cells.latest[symbol]
            _end_rules(prefixes, cells, first, symbol, cells.latest[symbol])
    cells.bounds[cell, 0], cells.bounds[cell, 1] = first, cells.counts[0]


@inline
def _end_rules(prefixes: Prefixes, cells: _Cells, first: int, state: int, item: int) -> None:
    """Add an arc to the parent of each rule whose children are exactly `state`, which `item` has over this span."""
    for place in range(prefixes.first_ending[state], prefixes.first_ending[state + 1]):
        rule = prefixes.ending[place]
        _add(cells, first, prefixes.parent[rule], item, NONE, rule)


@inline
def _add(cells: _Cells, first: int, state: int, left: int, right: int, rule: int) -> None:
    """Add an arc to the state's item in the cell whose items start at `first`."""
    arcs, arc = cells.arcs, cells.counts[1]
    if arc == arcs.shape[1]:
        return
    if cells.latest[state] < first:
        cells.latest[state], cells.state[cells.counts[0]] = cells.counts[0], state
        cells.counts[0] += 1
    arcs[_HEAD, arc], arcs[_RULE, arc] = cells.latest[state], rule
    arcs[_LEFT, arc], arcs[_RIGHT, arc] = left, right
    cells.counts[1] += 1
