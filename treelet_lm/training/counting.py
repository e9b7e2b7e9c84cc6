"""Turns each shard into one sorted run of rows for each chain, and merges the runs."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from treelet_lm.arrays import Array
from treelet_lm.compiled import lean
from treelet_lm.config import CHILDREN, WORDS, YIELDS
from treelet_lm.estimation.contexts import Contexts
from treelet_lm.estimation.events import Expansion
from treelet_lm.estimation.forest import Forest
from treelet_lm.estimation.rows import RowLayout, counted, is_before, pack
from treelet_lm.estimation.rules import FIRST_RULE, rules_in
from treelet_lm.strings import Lexicon

_ROWS_MERGED_AT_ONCE = 1 << 18


class CountedChain(NamedTuple):
    kind: str
    name: str
    columns: Array
    layout: RowLayout
    outcomes: int  # a bound on the outcome's id

    def run_of(self, events: Array) -> Array:
        return counted(pack(events, self.columns, self.layout), self.layout)


def counted_chains(contexts: Contexts, rules: Lexicon | None) -> list[CountedChain]:
    outcomes = {
        WORDS: len(contexts.vocabulary),
        CHILDREN: len(contexts.alphabet),
        YIELDS: FIRST_RULE + (rules.strings.size if rules else 0),
    }
    return [
        CountedChain(
            kind,
            name,
            contexts.columns(kind, fields),
            RowLayout.for_sizes([*map(contexts.size, fields), outcomes[kind]]),
            outcomes[kind],
        )
        for kind, chains in contexts.config.chains.items()
        for name, fields in chains.items()
    ]


def expanded(contexts: Contexts, rules: Lexicon | None, forest: Forest) -> Expansion:
    """The events of a forest of trees, tree by tree."""
    if rules is None:
        return contexts.expand(forest)
    found, of_edge = rules_in(forest)
    return contexts.expand(forest, (rules.find(found) + FIRST_RULE).take(of_edge))


def events_by_kind(contexts: Contexts, rules: Lexicon | None, forest: Forest) -> dict[str, Array]:
    expansion = expanded(contexts, rules, forest)
    return {
        WORDS: np.ascontiguousarray(expansion.word_events),
        YIELDS if rules else CHILDREN: np.ascontiguousarray(expansion.phrase_events),
    }


def merged_blocks(runs: list[Path], layout: RowLayout) -> Iterator[Array]:
    """The rows of sorted runs, in sorted blocks. Sorting a block is faster than merging it through a heap."""
    row_bytes, step = 8 * layout.words, max(_ROWS_MERGED_AT_ONCE // max(len(runs), 1), 256)
    left = {run: run.stat().st_size // row_bytes for run in runs}
    done = dict.fromkeys(runs, 0)
    while left := {run: rows for run, rows in left.items() if rows}:
        pieces = {
            run: np.fromfile(
                run, np.uint64, min(step, rows) * layout.words, offset=done[run] * row_bytes
            ).reshape(-1, layout.words)
            for run, rows in left.items()
        }
        unfinished = [piece[-1].tolist() for run, piece in pieces.items() if left[run] > step]
        if unfinished:
            bound = np.array([min(unfinished)], np.uint64)
            pieces = {run: piece[: _rows_up_to(piece, bound)] for run, piece in pieces.items()}
        for run, piece in pieces.items():
            done[run], left[run] = done[run] + len(piece), left[run] - len(piece)
        block = np.concatenate(list(pieces.values()))
        yield counted(block, layout) if len(pieces) > 1 else block


@lean
def _rows_up_to(rows: Array, bound: Array) -> int:
    low, high = 0, len(rows)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if is_before(bound, 0, rows, middle) else (middle + 1, high)
    return low
