"""Learns hidden states from given trees, in rounds: split every state in two, run EM, merge half back, run EM again.

EM sums only over the states that a node was at all likely to take before the split, which makes it many times
faster. Those sets stay fixed while it runs, and are found afresh, among all states, after each merge.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.events.alphabet import ROOT_SYMBOL
from treelet_lm.events.config import Latent
from treelet_lm.latent.chart import Chart, inherited, with_all_states
from treelet_lm.latent.counts import Change, Counts, Estimator, changed, unsplit
from treelet_lm.latent.grammar import MOST_STATES, Grammar, frozen
from treelet_lm.latent.inside_outside import NOTHING, summed
from treelet_lm.latent.rules import Rules
from treelet_lm.support.arrays import Array

_LEAST_POSTERIOR = 3e-3  # of a state that a node is allowed
_LEAST_COUNT = 0.01  # of a rule with states that is kept from one step to the next
_NOISE, _COUNT_FOR_NOISE = 0.5, 30  # a rare word would keep whatever noise gave it, so it gets less
_SHARE_AFTER_MERGING = 4  # EM then runs for this fraction of the iterations
_STRIDE = np.float32(0.75)  # how far past each step of EM to go, as a part of that step

# Applies some work to each chart of the training trees, and gives the results in order. It is told about how many bytes
# the grammar in use takes, which a result takes too.
OverCharts = Callable[[Callable[[Chart], Any], int], Iterator[Any]]


class Round(NamedTuple):
    counts: Counts
    ancestors: Array  # int32 (rounds so far, symbols, MOST_STATES): the state that each one was after each round
    after_split: list[float]  # the natural log likelihood at each iteration of EM
    after_merge: list[float]


def rounds_for(words: int, most: int) -> int:
    """A small treebank gets fewer rounds, since it cannot tell many states apart: one for each factor of 4 in size."""
    return max(1, min(most, ((words // 250).bit_length() - 1) // 2))


def learned(over_charts: OverCharts, rules: Rules, settings: Latent, advance: Callable[[int], None]) -> Iterator[Round]:
    """One round after another, up to the six that make MOST_STATES. `advance` is told of each iteration."""
    symbols, rng = len(rules.is_tag), np.random.default_rng(settings.seed)
    seen = sum(over_charts(lambda chart: np.bincount(chart.rule, minlength=len(rules.keys)), rules.keys.nbytes))
    counts = unsplit(rules.symbols(), np.asarray(seen), symbols)
    splits = np.bincount(counts.rules[0], seen, symbols) > 0
    splits[ROOT_SYMBOL] = False
    copies, ancestors = (1 + splits).astype(np.int32), np.empty((0, symbols, MOST_STATES), np.int32)
    numbers = np.tile(np.arange(MOST_STATES, dtype=np.int32), (symbols, 1))
    for _ in range(settings.rounds):
        split = Change(counts.layout.states * copies, numbers * copies[:, None] % MOST_STATES, copies)
        counts = changed(counts, split, _LEAST_COUNT)
        _shake(counts.cells, rng)
        list(over_charts(partial(_allow_heirs, frozen(split.heirs())), 0))
        counts, grammar, after_split = _fitted(over_charts, counts, rules, settings.iterations, advance)

        merge = _merging(over_charts, grammar, splits, settings.merged)
        del grammar
        counts = changed(counts, merge, _LEAST_COUNT)
        list(over_charts(partial(_allow_likely, Estimator(counts, rules.is_tag).grammar(counts.cells)), _size(counts)))
        counts, _, after_merge = _fitted(over_charts, counts, rules, iterations_after_merge(settings), advance)

        before = np.zeros_like(numbers)
        exists = numbers < split.states[:, None]
        before[exists.nonzero()[0], merge.first[exists]] = (numbers // copies[:, None])[exists]
        ancestors = np.concatenate((np.take_along_axis(ancestors, before[None], axis=2), numbers[None]))
        yield Round(counts, ancestors, after_split, after_merge)


def iterations_after_merge(settings: Latent) -> int:
    return -(-settings.iterations // _SHARE_AFTER_MERGING)


def _size(holder: Counts | Grammar) -> int:
    """Bytes. There are several copies of the cells, but at most two of the layout."""
    return holder.cells.nbytes + holder.layout.cell.nbytes // 3


def _shake(cells: Array, rng: np.random.Generator) -> None:
    """The two halves of a state are alike, and EM would keep them so."""
    noise = rng.random(cells.shape, np.float32) - np.float32(0.5)
    noise *= 2 * _NOISE * cells / (cells + _COUNT_FOR_NOISE)
    cells += cells * noise


def _allow_heirs(heirs: Array, chart: Chart) -> None:
    chart.allowed[:] = inherited(chart.symbol, chart.allowed, heirs)


def _allow_likely(grammar: Grammar, chart: Chart) -> None:
    wanted = NOTHING._replace(likely=chart.allowed, threshold=_LEAST_POSTERIOR)
    summed(grammar, with_all_states(chart, grammar.layout.states), wanted)


def _fitted(
    over_charts: OverCharts, counts: Counts, rules: Rules, iterations: int, advance: Callable[[int], None]
) -> tuple[Counts, Grammar, list[float]]:
    """Over-relaxed EM (Salakhutdinov and Roweis 2003): each step is lengthened, unless that lowers the likelihood."""
    estimator, history = Estimator(counts, rules.is_tag), list[float]()
    cells = proposed = counts.cells
    for _ in range(iterations):
        grammar = estimator.grammar(proposed)
        likelihood, slope = _expectation(over_charts, grammar)
        if history and likelihood < history[-1] and proposed is not cells:
            grammar = estimator.grammar(cells)
            likelihood, slope = _expectation(over_charts, grammar)
        history.append(likelihood)
        np.multiply(slope, grammar.cells, out=cells)
        proposed = cells if len(history) == 1 else np.multiply(np.power(slope, _STRIDE, out=slope), cells, out=slope)
        advance(1)
    return counts._replace(cells=cells), estimator.grammar(cells), history


def _expectation(over_charts: OverCharts, grammar: Grammar) -> tuple[float, Array]:
    """The log likelihood, and its slope by each cell. The slope times the cell is the expected count."""

    def of_chart(chart: Chart) -> tuple[float, Array]:
        wanted = NOTHING._replace(counts=np.zeros(grammar.cells.shape, np.float32))
        return float(summed(grammar, chart, wanted).sum()), wanted.counts

    results = over_charts(of_chart, _size(grammar))
    likelihood, slope = next(results)
    for part_likelihood, part_slope in results:
        likelihood += part_likelihood
        slope += part_slope
    return likelihood, slope


def _merging(over_charts: OverCharts, grammar: Grammar, splits: Array, share: float) -> Change:
    """Undoes the `share` of the latest splits that gain least. `splits` says which symbols were split."""

    def of_chart(chart: Chart) -> Array:
        wanted = NOTHING._replace(losses=np.zeros((len(splits), MOST_STATES // 2)))
        summed(grammar, chart, wanted)
        return wanted.losses

    losses, states = np.asarray(sum(over_charts(of_chart, _size(grammar)))), grammar.layout.states
    symbol, pair = np.nonzero(splits[:, None] & (np.arange(MOST_STATES // 2) < states[:, None] // 2))
    merged = np.argsort(losses[symbol, pair], kind="stable")[: round(share * len(pair))]
    is_new = np.ones((len(splits), MOST_STATES), np.bool_)
    is_new[symbol[merged], 2 * pair[merged] + 1] = False
    return Change.to(is_new.cumsum(axis=1) - 1, states)
