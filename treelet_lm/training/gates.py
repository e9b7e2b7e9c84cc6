"""Fits every mix's weights, by looking held-out events up in the tries that were just written."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from treelet_lm.estimation.gate import Gate
from treelet_lm.estimation.gate_fitting import GateFitter
from treelet_lm.events.config import CHILDREN, WORDS, Config, Fitting
from treelet_lm.events.contexts import Contexts
from treelet_lm.modelfile.contents import ModelWriter, tables_in
from treelet_lm.scoring.mixture import Mixture
from treelet_lm.support.arrays import Array
from treelet_lm.support.parallel import batched
from treelet_lm.support.progress import log, progress
from treelet_lm.support.strings import Lexicon
from treelet_lm.training.held_out import (
    LEAST_WORDS,
    HeldOut,
    held_out_components,
    held_out_events,
    joined,
    no_components,
)
from treelet_lm.training.job import Job
from treelet_lm.training.shards import Corpus
from treelet_lm.trees import Trees

if TYPE_CHECKING:
    from treelet_lm.neural.network import Network

_MOST_KEPT_BACK = 0.1  # of the corpus, from a network or from counts that are pruned
_MOST_DEV = 3  # times the words of the config's slice
_BYTES_A_LEVEL = 36  # for each event: its share, mass and cues, and what was looked up for it

Sample = dict[str, HeldOut]  # by distribution


class Slice(NamedTuple):
    """The trees that weights are fitted on: a share of the development trees, or of the corpus."""

    source: Corpus
    share: float
    were_counted: bool
    counted: Corpus  # the trees that the model learns from

    def batches(self) -> Iterator[tuple[Trees, Array]]:
        return self.source.sample(self.share) if self.share else iter(())


def check_fitting_memory(job: Job, corpus: Corpus, dev: Corpus | None) -> None:
    """Fitting comes last, so a budget too small for it is refused beforehand."""
    config = job.recipe.config.grown(corpus.stored_words)
    if config.fitting:
        words = min(config.fitting.words * (_MOST_DEV if dev else 1), (dev or corpus).stored_words)
        job.budget.require(_fitting_memory(config, words), f"weights fitted to {words:,} words")


def _fitting_memory(config: Config, words: int) -> int:
    """For a portion of the largest set of weights, and the events that wait. A word comes with about two children."""
    levels = (
        (2 if kind == CHILDREN else 1) * sum(len(config.chains[kind].get(name, ())) + 2 for name in names)
        for mix in config.mixes.values()
        for kind, names in mix.items()
    )
    portion = words // (config.fitting or Fitting()).portions
    waiting = (words - portion) * (len(config.fields(WORDS)) + 2 * len(config.fields(CHILDREN)))
    return portion * max(levels) * _BYTES_A_LEVEL + 4 * waiting


def held_out_slice(corpus: Corpus, words: int, dev: Corpus | None, config: Config, prune: int) -> Slice:
    """Development trees if there are enough, else a slice of the corpus.

    A slice's counts can be taken out again. But a network cannot forget it, nor can pruning be decided anew without it.
    """
    if not (fitting := config.fitting):
        return Slice(corpus, 0, False, corpus)
    if dev and dev.stored_words < LEAST_WORDS:
        log.warning(
            "--dev has %s words, and fitting weights takes %s; it is not used.",
            f"{dev.stored_words:,}",
            f"{LEAST_WORDS:,}",
        )
        dev = None
    if dev:
        if (share := max(_MOST_DEV * fitting.words, 2 * LEAST_WORDS) / dev.stored_words) < 1:
            log.info("Fitting weights to %.0f%% of --dev, which is plenty.", 100 * share)
        return Slice(dev, share, False, corpus)
    share = min(fitting.words / words, _MOST_KEPT_BACK if config.network or prune else 1)
    if not prune:
        return Slice(corpus, share, True, corpus)
    share *= share * words >= 2 * LEAST_WORDS  # a slice that may prove too small is not worth its trees
    return Slice(corpus, share, False, Corpus([shard.without(share) for shard in corpus.shards]))


def held_out_sample(chosen: Slice, contexts: Contexts, rules: Lexicon | None, network: "Network | None") -> Sample:
    """Empty if the slice is too small."""
    parts = [held_out_events(contexts, rules, *batch, network) for batch in chosen.batches()]
    if sum(part[WORDS].sizes.sum() for part in parts) < LEAST_WORDS:
        return {}
    return {kind: joined(part[kind] for part in parts) for kind in parts[0]}


def write_gates(
    job: Job, contexts: Contexts, sample: Sample, were_counted: bool, writer: ModelWriter, network: "Network | None"
) -> None:
    config, written = contexts.config, writer.written()
    tables, fitting = tables_in(config, written), config.fitting or Fitting()
    each = _fitting_memory(config, sample[WORDS].events.shape[1])
    job.budget.measure()
    threads = job.budget.threads(each)
    # Pages of a mapped file count as memory, and lookups touch nearly all of them.
    fits = sum(array.nbytes for array in written.values()) + len(config.mixes) * each < job.budget.spare

    def fitted(mixes: list[str], kind: str) -> list[Gate]:
        mixtures = [Mixture.of(contexts, kind, config.mixes[mix][kind], tables[kind], network=network) for mix in mixes]
        held_out, portions = sample[kind], fitting.portions
        fitters = [
            GateFitter(none, int(mixture.gate_rows[-1]), fitting.hidden, fitting.epochs, portions)
            for mixture, none in zip(mixtures, no_components(mixtures, held_out), strict=True)
        ]
        for portion in np.unique(held_out.hashes % portions):
            some = held_out.select(held_out.hashes % portions == portion)
            parts = held_out_components(mixtures, some, were_counted, threads, frugal=not fits)
            list(threads.map(lambda task: task[0].learn(task[1]), zip(fitters, parts, strict=True)))
            del parts
        return [fitter.gate for fitter in fitters]

    with progress("Fitting weights", "sets", len(config.mixes) * len(sample)) as advance:
        for kind in sample:
            for mixes in batched(config.mixes, len(config.mixes) if fits else 1):
                for mix, gate in zip(mixes, fitted(mixes, kind), strict=True):
                    writer.add_gate(mix, kind, gate)
                    advance(1)
