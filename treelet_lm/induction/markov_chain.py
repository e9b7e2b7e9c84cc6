"""A Markov chain over the trees of a corpus, in bounded memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from treelet_lm.corpus.cleaning import escaped, stripped
from treelet_lm.errors import InputError, SettingError
from treelet_lm.induction.charts import MAX_WORDS, Chart, Charts, build_chart, compile_grammar
from treelet_lm.induction.grammar import ALPHAS, Grammar, Symbol
from treelet_lm.induction.samplers import Derivations, Posterior, Weights, resample_trees, sample_trees
from treelet_lm.labels import ROOT
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.parallel import ordered_map, weighed
from treelet_lm.support.progress import log, tracked

CHART_MEGABYTES = 1024

_ARCS_PER_BLOCK = 200_000
_LEAST_WEIGHT = 1e-300  # a weight of 0 only makes a rule the last resort of the first trees
_NEVER_TAGS = ("NP", "VP", "PP", "-NONE-")  # as tags, `train` would refuse the trees or drop the word


class Sentence(NamedTuple):
    tokens: Sequence[str]
    place: str  # for messages


@dataclass
class _Block:
    """Neighbouring sentences: one call's work. Its own random numbers make threads repeatable."""

    words: Array
    starts: Array
    charts: Charts | None  # None where they do not fit in memory
    rng: np.random.Generator
    trees: Derivations = field(init=False)


class MarkovChain:
    """Starts from trees drawn by the grammar's weights. Each call of `gibbs` or `hastings` is one sweep.

    Charts beyond `chart_memory` megabytes are built for each sweep. Neither it nor `jobs` changes the result.
    """

    def __init__(
        self,
        grammar: Grammar,
        sentences: Iterable[Sentence],
        alpha: float,
        seed: int = 0,
        jobs: int | None = None,
        chart_memory: int = CHART_MEGABYTES,
    ) -> None:
        if not ALPHAS[0] <= alpha <= ALPHAS[1]:
            raise SettingError(f"--alpha is {alpha:g}; give a number from {ALPHAS[0]:g} to {ALPHAS[1]:g}")
        self._grammar, self._rng, self._jobs = grammar, np.random.default_rng(seed), jobs
        self._prefixes, self._word_states = compile_grammar(grammar)
        self._alpha = np.array([rule.alpha or alpha for rule in grammar.rules], np.float64)
        self._blocks = list(self._blocks_of(sentences, chart_memory << 20))
        self.size = sum(len(block.starts) - 1 for block in self._blocks)
        if not self.size:
            raise InputError("the input holds no sentences; give one a line, with spaces between words")
        if len(self._blocks) == 1:
            self._jobs = 1
        if rebuilt := sum(len(block.starts) - 1 for block in self._blocks if block.charts is None):
            log.info("Each sweep will build %d charts anew; more --chart-memory would be faster.", rebuilt)
        weights = [1 if rule.weight is None else max(rule.weight, _LEAST_WEIGHT) for rule in grammar.rules]
        self._sample_all(Weights.normalising(self._prefixes.parent, np.log(weights)), 1.0)

    def gibbs(self, temperature: float = 1.0) -> float:
        """Draw the probabilities given the trees, then the trees given those. Every draw is accepted."""
        self._sample_all(self._posterior.draw(self._rng), float(temperature))
        return 1.0

    def hastings(self, temperature: float = 1.0) -> float:
        """Returns the share of proposals that were accepted."""
        total, jobs = 0, 1 if all(block.charts for block in self._blocks) else self._jobs
        for block, charts in zip(self._blocks, ordered_map(self._charts_of, self._blocks, jobs), strict=True):
            block.trees, accepted = resample_trees(charts, block.trees, self._posterior, float(temperature), block.rng)
            total += accepted
        return total / self.size

    def log10_prob(self) -> float:
        """Of the present trees, with the rules' probabilities integrated out."""
        return float(self._posterior.log_probability() / np.log(10))

    def grammar(self) -> Grammar:
        """The grammar with each rule's posterior mean, given the present trees, for its weight."""
        parent, of_rule, of_parent = self._posterior.mean
        means = np.exp(of_rule - of_parent[parent]).tolist()
        pairs = zip(self._grammar.rules, means, strict=True)
        return replace(self._grammar, rules=[rule._replace(weight=float(f"{mean:.9g}")) for rule, mean in pairs])

    def derivations(self) -> Iterator[list[int]]:
        """Each sentence's present tree, as indices of the grammar's rules in preorder."""
        for block in self._blocks:
            rules = block.trees.rules.tolist()
            yield from (rules[begin:end] for begin, end in pairwise(block.trees.starts.tolist()))

    def trees(self) -> Iterator[str]:
        """The present trees, bracketed as a treebank's."""
        return (_bracketed(self._grammar, rules) for rules in self.derivations())

    def _sample_all(self, weights: Weights, temperature: float) -> None:
        def sample(block: _Block) -> None:
            block.trees = sample_trees(self._charts_of(block), weights, temperature, block.rng)

        count = np.zeros(len(self._alpha), np.int64)
        for block, _ in zip(self._blocks, ordered_map(sample, self._blocks, self._jobs), strict=True):
            np.add.at(count, block.trees.rules, 1)
        self._posterior = Posterior.of(self._prefixes.parent, self._alpha, count)

    def _charts_of(self, block: _Block) -> Charts:
        if block.charts:
            return block.charts
        charts = (build_chart(self._prefixes, block.words[begin:end]) for begin, end in pairwise(block.starts))
        return Charts.joined([chart for chart in charts if chart])

    def _blocks_of(self, sentences: Iterable[Sentence], memory: int) -> Iterator[_Block]:
        for group in weighed(self._all_parsed(sentences), _ARCS_PER_BLOCK, lambda parsed: len(parsed[1].rule)):
            words, each = zip(*group, strict=True)
            charts = Charts.joined(each)
            memory -= sum(part.nbytes for part in (*charts.graph, charts.rule))
            starts = starts_of([len(states) for states in words])
            yield _Block(np.concatenate(words), starts, charts if memory >= 0 else None, *self._rng.spawn(1))

    def _all_parsed(self, sentences: Iterable[Sentence]) -> Iterator[tuple[Array, Chart]]:
        """Reads on after a failure, to say how many there are."""
        first, failures = "", 0
        sentences = list(sentences)
        charts = ordered_map(self._parsed, sentences, self._jobs)
        for parsed in tracked(charts, "Building charts", "sentences", len(sentences)):
            if isinstance(parsed, str):
                first, failures = first or parsed, failures + 1
            elif not failures:
                yield parsed
        if failures:
            raise InputError(first + (f" ({failures:,} sentences fail in all)" if failures > 1 else ""))

    def _parsed(self, sentence: Sentence) -> tuple[Array, Chart] | str:
        """Its word states and chart, or why it has none."""
        tokens, place = sentence
        if not 0 < len(tokens) <= MAX_WORDS:
            return f"{place}: a sentence has 1 to {MAX_WORDS} words, and this has {len(tokens):,}; split it"
        for token in tokens:
            if token not in self._word_states:
                return (
                    f"{place}: no parse, as {token[:40]!r} is not a word of the grammar; "
                    "add a rule for it, or space and spell it as the grammar does"
                )
        words = np.array([self._word_states[token] for token in tokens], np.int32)
        try:
            chart = build_chart(self._prefixes, words)
        except MemoryError:
            return f"{place}: {len(tokens)} words are too many for a grammar so ambiguous; split or remove them"
        if chart is None:
            shown = " ".join(tokens[:12]) + (" ..." if len(tokens) > 12 else "")
            return f"{place}: no parse of {shown!r} as {self._grammar.start}; add rules, or remove the sentence"
        return words, chart


def _bracketed(grammar: Grammar, derivation: list[int]) -> str:
    """A treebank gives every word a tag, so a word that has none in the grammar is its own."""
    rules = iter(derivation)
    parts: list[str] = []
    pending: list[Symbol | None] = [Symbol(grammar.start, False)]  # None closes a phrase
    while pending:
        symbol = pending.pop()
        if symbol is None:
            parts.append(")")
            continue
        name = escaped(symbol.name)
        if symbol.is_word:
            parts.append(f" ({name if name == stripped(name) and name not in _NEVER_TAGS else 'SYM'} {name})")
            continue
        children = grammar.rules[next(rules)].children
        if len(children) == 1 and children[0].is_word and stripped(name) not in _NEVER_TAGS:
            parts.append(f" ({name} {escaped(children[0].name)})")
        else:
            parts.append(f" ({name}")
            pending += [None, *reversed(children)]
    tree = "".join(parts)[1:]
    return tree if grammar.start == ROOT and len(parts) > 1 else f"({ROOT} {tree})"
