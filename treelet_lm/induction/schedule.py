"""A whole run of a sampler: reading the sentences, annealing, and reporting as it goes."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from treelet_lm.corpus.sources import Inputs, find_sources, read_lines
from treelet_lm.errors import InputError, SettingError
from treelet_lm.induction.grammar import Grammar, read_grammar, tokens_of
from treelet_lm.induction.markov_chain import CHART_MEGABYTES, MarkovChain, Sentence
from treelet_lm.support.files import PathLike
from treelet_lm.support.progress import log

_FIRST_TEMPERATURE = 5.0
_REPORTS = 10
_SECONDS_BETWEEN_REPORTS = 5.0


class Sweep(NamedTuple):
    temperature: float
    log10_prob: float  # of all the trees, with the rules' probabilities integrated out
    acceptance: float


class Induced(NamedTuple):
    trees: list[str]  # the last sample, bracketed: one per sentence
    grammar: Grammar  # weighted by the posterior mean, given those trees
    sweeps: list[Sweep]


def induce(
    grammar: Grammar | PathLike,
    inputs: Inputs | Iterable[Sequence[str]],
    *,
    sampler: str = "hastings",
    alpha: float = 0.1,
    iterations: int = 1000,
    seed: int = 0,
    anneal: float | None = None,
    anneal_sweeps: int | None = None,
    encoding: str = "utf-8",
    exclude: Iterable[str] | None = (),
    jobs: int | None = None,
    chart_memory: int = CHART_MEGABYTES,
) -> Induced:
    """Sample trees for sentences, given as files of one a line or as lists of words.

    The temperature falls from `anneal` to 1 over `anneal_sweeps`, by default half of the sweeps. It starts
    at 5, or at 1 where the grammar's weights prefer some rules, since heat would wipe out that start.
    """
    if sampler not in ("hastings", "gibbs"):
        raise SettingError(f"--sampler is hastings or gibbs, not {sampler!r}")
    if anneal is not None and not 1 <= anneal <= 1000:
        raise SettingError(f"--anneal is {anneal:g}; give a first temperature from 1 (no annealing) to 1000")
    if anneal_sweeps and anneal_sweeps >= iterations:
        raise SettingError(f"--anneal-sweeps must be below --iterations ({iterations}), for the run to end cool")
    if not isinstance(grammar, Grammar):
        grammar = read_grammar(grammar, encoding)
    hottest = anneal or (1.0 if grammar.prefers_rules() else _FIRST_TEMPERATURE)
    cooling = iterations // 2 if anneal_sweeps is None else anneal_sweeps

    chain = MarkovChain(grammar, _sentences(inputs, encoding, exclude), alpha, seed, jobs, chart_memory)
    step = chain.hastings if sampler == "hastings" else chain.gibbs
    sweeps: list[Sweep] = []
    reported, shown = 0, time.monotonic()
    for done in range(1, iterations + 1):
        temperature = hottest ** (1 - (done - 1) / cooling) if done <= cooling else 1.0
        acceptance = step(temperature)
        sweeps.append(Sweep(temperature, chain.log10_prob(), acceptance))
        is_due = done == 1 or done * _REPORTS % iterations < _REPORTS
        if is_due or time.monotonic() - shown > _SECONDS_BETWEEN_REPORTS:
            _report(sweeps[reported:], done, iterations, time.monotonic() - shown)
            reported, shown = done, time.monotonic()
    return Induced(list(chain.trees()), chain.grammar(), sweeps)


def _report(recent: list[Sweep], done: int, iterations: int, seconds: float) -> None:
    acceptance = sum(sweep.acceptance for sweep in recent) / len(recent)
    left = timedelta(seconds=round(seconds / len(recent) * (iterations - done)))
    log.info(
        f"sweep {done:,} of {iterations:,}: log10 probability {recent[-1].log10_prob:,.2f}, "
        f"accepted {acceptance:.1%}, temperature {recent[-1].temperature:.2f}"
        + (f", about {left} left" if left and done > 1 else "")  # the first sweep may have waited for the compiler
    )


def _sentences(
    inputs: Inputs | Iterable[Sequence[str]], encoding: str, exclude: Iterable[str] | None
) -> Iterator[Sentence]:
    given = [inputs] if isinstance(inputs, str | os.PathLike) else list(["-"] if inputs is None else inputs)
    paths = [item for item in given if isinstance(item, str | os.PathLike)]
    for number, item in enumerate(given, 1):
        if not isinstance(item, str | os.PathLike):
            if paths:
                raise InputError("give the sentences either as files or as lists of words, not both")
            yield Sentence(tokens_of(" ".join(item)), f"sentence {number}")
    for source in find_sources(paths, exclude, encoding) if paths else ():
        blank = 0
        for number, line in enumerate(read_lines(source), 1):
            if tokens := tokens_of(line):
                yield Sentence(tokens, f"{source.name}, line {number}")
            else:
                blank += 1
        if blank:
            log.info("%s: blank lines get no tree (%d in all).", source.name, blank)
