"""Trains the network of a neural config, a pass at a time. It never sees the trees that weights are fitted on."""

import copy
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch

from treelet_lm.errors import SettingError
from treelet_lm.events.config import CHILDREN, NETWORK, READINGS, WORDS, NetworkSettings
from treelet_lm.events.contexts import Contexts
from treelet_lm.events.fields import HISTORY
from treelet_lm.modelfile.contents import ModelWriter, Part
from treelet_lm.neural.choices import Choices, symbol_features, word_features
from treelet_lm.neural.layers import Layers
from treelet_lm.neural.network import Network, arrays_of, threads
from treelet_lm.neural.trainer import Examples, Trainer
from treelet_lm.support.arrays import starts_of
from treelet_lm.support.files import replacing
from treelet_lm.support.progress import log, progress
from treelet_lm.training.budget import MEGABYTE
from treelet_lm.training.gates import Slice
from treelet_lm.training.held_out import held_out_events
from treelet_lm.training.job import Job
from treelet_lm.training.shards import Corpus, in_sample
from treelet_lm.training.workspace import PASSES, key_of
from treelet_lm.trees import Trees

_LEAST_SEEN = {WORDS: 1, CHILDREN: 3}  # in a group, to be among the network's choices
_UNITS_A_CORE = 64  # with fewer, the cores spend their time waiting for each other
_MEMORY, _BYTES_A_WORD = 900 * MEGABYTE, 250


def _check(job: Job, settings: NetworkSettings, words: int) -> None:
    job.budget.require(_MEMORY + _BYTES_A_WORD * min(words, settings.sample), "the network and its trees")
    try:
        weights = torch.ones(1, 1, device=job.device, requires_grad=True)
        torch.nn.functional.embedding_bag(weights.long() - 1, weights).sum().backward()  # mps has it from 2.10 on
    except (RuntimeError, AssertionError, ImportError) as error:  # each kind of device has its own
        cause = str(error).partition("\n")[0][:120]
        raise SettingError(f"--device {job.device}: PyTorch cannot use it ({cause})") from None


def write_network(
    job: Job, settings: NetworkSettings, contexts: Contexts, corpus: Corpus, held_out: Slice, writer: ModelWriter
) -> Network:
    """Writes the weights after the pass that did best on the held-out trees, and a record of the passes."""
    _check(job, settings, corpus.stored_words)
    examples = _training_examples(settings, contexts, corpus, held_out)
    checks = _examples_of(contexts, settings, (trees for trees, _ in held_out.batches()))
    words = examples.events[WORDS].shape[1]
    features = {WORDS: word_features(contexts, np.unique(examples.words)), CHILDREN: symbol_features(contexts)}
    choices, counts = {}, {}
    for kind, events in examples.events.items():
        groups, size = events[len(READINGS[kind])], contexts.size(settings.fields(kind)[0])
        choices[kind], counts[kind] = Choices.seen_in(groups, events[-1], size, _LEAST_SEEN[kind], features[kind])
    log.info("Training the network on %s of the %s words.", f"{words:,}", f"{corpus.stored_words:,}")

    key = key_of(settings, examples.words, *examples.events.values(), checks.words, *features.values())
    saved = job.work.folder(PASSES, [key]) / key
    cores = min(job.budget.threads(1).count, -(-settings.hidden // _UNITS_A_CORE))
    with torch.random.fork_rng(devices=[]), threads(cores):
        torch.manual_seed(settings.seed)
        layers = Layers(contexts, settings, choices)
        for kind, head in layers.heads.items():
            head.bias.data.copy_(torch.tensor(np.log(counts[kind])))
        trainer = Trainer(layers.to(job.device), examples, counts)
        history, best = list[Any](), layers.state_dict()
        if saved.exists():
            history, best, latest, moments = torch.load(saved, "cpu", weights_only=True)
            layers.load_state_dict(latest)
            trainer.optimiser.load_state_dict(moments)
            log.info("Going on after pass %d.", len(history))
        while (done := len(history)) < (passes := _planned(history, settings.passes)):
            rng = np.random.default_rng([settings.seed, done])
            torch.manual_seed(int(rng.integers(1 << 62)))
            with progress(f"Pass {done + 1} of {passes}", "words", words) as advance:
                trainer.run_pass(
                    done / settings.passes, (done + 1) / settings.passes if done + 1 < passes else 1, rng, advance
                )
            history.append(_perplexity(Network(contexts, settings, arrays_of(layers)), checks))
            if history[-1] is not None:
                log.info("Pass %d: the held-out trees have a perplexity of %.1f.", len(history), history[-1])
            latest = copy.deepcopy(layers.state_dict())
            best = latest if history[-1] is None or history[-1] == min(history) else best
            with replacing(saved) as file:
                torch.save((history, best, latest, trainer.optimiser.state_dict()), file)
    layers.load_state_dict(best)
    arrays = arrays_of(layers)
    rounded = [perplexity and round(perplexity, 1) for perplexity in history]
    writer.add_part(NETWORK, Part({"words": words, "perplexity_by_pass": rounded}, arrays))
    return Network(contexts, settings, arrays)


def _planned(history: list[Any], most: int) -> int:
    """After two passes with no new lowest perplexity, there is one more, in which the rate falls to zero."""
    for done in range(3, len(history) + 1):
        if history[0] is not None and min(history[done - 2 : done]) >= min(history[: done - 2]):
            return min(done + 1, most)
    return most


def _training_examples(settings: NetworkSettings, contexts: Contexts, corpus: Corpus, held_out: Slice) -> Examples:
    """The sentences whose hashes come just after those of the held-out slice."""
    left_out, share = held_out.share * held_out.were_counted, settings.sample / corpus.stored_words
    while True:
        kept = ((trees, ~in_sample(hashes, left_out)) for trees, hashes in corpus.sample(left_out + share))
        examples = _examples_of(contexts, settings, (trees.select(wanted) for trees, wanted in kept if wanted.any()))
        if examples.events[WORDS].shape[1]:
            return examples
        # A few sentences, much repeated, can all miss the sample, or all lie in the slice.
        left_out, share = left_out * (share < 1), 2 * share


def _examples_of(contexts: Contexts, settings: NetworkSettings, batches: Iterable[Trees]) -> Examples:
    columns = {kind: contexts.columns(kind, settings.chain(kind)) for kind in READINGS}
    words, position = [np.empty(0, np.int32)], 0
    events = {kind: [np.empty((len(rows), 0), np.uint32)] for kind, rows in columns.items()}
    sizes = {kind: [np.empty(0, np.int64)] for kind in columns}
    for trees in batches:
        forest = contexts.forest(trees)
        for kind, found in held_out_events(contexts, None, trees, trees.line).items():
            events[kind].append(found.events[columns[kind]])
            events[kind][-1][: len(READINGS[kind])] += position
            sizes[kind].append(found.sizes)
        words.append(forest.words)
        position += len(forest.words)
    return Examples(
        np.concatenate(words),
        {kind: np.concatenate(parts, axis=1) for kind, parts in events.items()},
        {kind: starts_of(np.concatenate(parts)) for kind, parts in sizes.items()},
    )


def _perplexity(network: Network, examples: Examples) -> float | None:
    """Of trees and words together, per word and sentence end, over the outcomes that are among its choices."""
    if not len(examples.words):
        return None
    readings, sentences = network.read(examples.words), len(examples.starts[WORDS]) - 1
    found = np.concatenate([network.propose(kind, events, readings)[0] for kind, events in examples.events.items()])
    tokens = len(examples.words) - (HISTORY - 1) * sentences
    return math.exp(-np.log(found[found > 0], dtype=np.float64).sum() / tokens)
