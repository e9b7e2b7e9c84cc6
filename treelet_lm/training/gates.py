"""Fits every mix's weights, by looking held-out events up in the tries that were just written."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from treelet_lm.estimation.gate import Components, Gate
from treelet_lm.estimation.gate_fitting import fit_gate
from treelet_lm.events.config import CHILDREN, WORDS, Config, Fitting
from treelet_lm.events.contexts import Contexts
from treelet_lm.modelfile.contents import ModelWriter, tables_in
from treelet_lm.scoring.mixture import Mixture
from treelet_lm.support.arrays import Array
from treelet_lm.support.parallel import batched
from treelet_lm.support.progress import log, progress
from treelet_lm.support.strings import Lexicon
from treelet_lm.training.held_out import LEAST_WORDS, HeldOut, held_out_components, held_out_events, joined
from treelet_lm.training.job import Job
from treelet_lm.training.shards import Corpus
from treelet_lm.trees import Trees

if TYPE_CHECKING:
    from treelet_lm.neural.network import Network

_MOST_KEPT_FROM_NETWORK = 0.1  # of the corpus
_MOST_DEV = 3  # times the words of the config's slice
_BYTES_A_LEVEL = 36  # for each event: its share, mass and cues, and what was looked up for it

Sample = dict[str, HeldOut]  # by distribution


class Slice(NamedTuple):
    """The trees that weights are fitted on: a share of the development trees, or of the corpus."""

    source: Corpus
    share: float
    were_counted: bool

    def batches(self) -> Iterator[tuple[Trees, Array]]:
        return self.source.sample(self.share)


def check_fitting_memory(job: Job, corpus: Corpus, dev: Corpus | None) -> None:
    """Fitting comes last, so a budget too small for it is refused beforehand."""
    if fitting := job.recipe.config.fitting:
        words = min(fitting.words * (_MOST_DEV if dev else 1), (dev or corpus).stored_words)
        job.budget.require(_fitting_memory(job.recipe.config, words), f"weights fitted to {words:,} words")


def _fitting_memory(config: Config, words: int) -> int:
    """For the largest set of weights. A word comes with about two choices of a child."""
    levels = (
        (2 if kind == CHILDREN else 1) * sum(len(config.chains[kind].get(name, ())) + 2 for name in names)
        for mix in config.mixes.values()
        for kind, names in mix.items()
    )
    return words * max(levels) * _BYTES_A_LEVEL


def held_out_slice(corpus: Corpus, words: int, dev: Corpus | None, config: Config) -> Slice:
    """Development trees if there are enough, else a slice of the corpus."""
    if not (fitting := config.fitting):
        return Slice(Corpus([]), 0, were_counted=True)
    if dev and dev.stored_words < LEAST_WORDS:
        log.warning(
            "--dev has %s words, and fitting weights takes %s; it is not used.",
            f"{dev.stored_words:,}",
            f"{LEAST_WORDS:,}",
        )
        dev = None
    share = max(_MOST_DEV * fitting.words, 2 * LEAST_WORDS) / dev.stored_words if dev else fitting.words / words
    if dev and share < 1:
        log.info("Fitting weights to %.0f%% of --dev, which is plenty.", 100 * share)
    if config.network and not dev:  # counts can be taken out again, but a network cannot forget
        share = min(share, _MOST_KEPT_FROM_NETWORK)
    return Slice(dev or corpus, share, were_counted=not dev)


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
    tables = tables_in(config, written)
    each = _fitting_memory(config, sample[WORDS].events.shape[1])
    job.budget.measure()
    threads = job.budget.threads(each)
    # Pages of a mapped file count as memory, and lookups touch nearly all of them.
    fits = sum(array.nbytes for array in written.values()) + len(config.mixes) * each < job.budget.spare

    def fit(task: tuple[Mixture, Components]) -> Gate:
        fitting = config.fitting or Fitting()
        return fit_gate(task[1], int(task[0].gate_rows[-1]), fitting.hidden, fitting.epochs)

    def fitted(mixes: list[str], kind: str) -> list[Gate]:
        mixtures = [Mixture.of(contexts, kind, config.mixes[mix][kind], tables[kind], network=network) for mix in mixes]
        parts = held_out_components(mixtures, sample[kind], were_counted, job.recipe.prune, threads, frugal=not fits)
        return list(threads.map(fit, zip(mixtures, parts, strict=True)))

    with progress("Fitting weights", "sets", len(config.mixes) * len(sample)) as advance:
        for kind in sample:
            for mixes in batched(config.mixes, len(config.mixes) if fits else 1):
                for mix, gate in zip(mixes, fitted(mixes, kind), strict=True):
                    writer.add_gate(mix, kind, gate)
                    advance(1)
