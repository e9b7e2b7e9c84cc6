"""`train`: from a user's inputs and settings to a model file."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from treelet_lm.corpus.sources import Column
from treelet_lm.errors import InputError
from treelet_lm.events.config import Config, load_config
from treelet_lm.model.model import Model
from treelet_lm.modelfile.language_files import language_of_parser, named_language
from treelet_lm.neural.needs_torch import require_torch
from treelet_lm.support.cluster import Cluster, Workers, workers
from treelet_lm.support.files import PathLike, replacing
from treelet_lm.support.progress import log
from treelet_lm.training.budget import Budget, format_size, parse_memory
from treelet_lm.training.inputs import check_output, find_inputs, read_vocabulary
from treelet_lm.training.job import Job, Recipe
from treelet_lm.training.stages import prepare, write_model
from treelet_lm.training.temporary import TemporaryModel
from treelet_lm.training.workspace import workspace

_USEFUL_WORDS = 1_000_000  # a fifth of this is far too little; see docs/training.md


def train(
    inputs: PathLike | Iterable[Any],
    config: PathLike | Config = "default",
    *,
    output: PathLike | None = None,
    min_count: int = 2,
    vocab: PathLike | Iterable[str] | None = None,
    lowercase: bool = False,
    no_punctuation: bool = False,
    dev: PathLike | Iterable[Any] | None = None,
    language: PathLike | None = None,
    temporal_nouns: PathLike | None = None,
    exclude: Iterable[str] | None = (),
    encoding: str = "utf-8",
    strict: bool = False,
    parser: PathLike | Model | None = None,
    column: Column | None = None,
    input_format: str | None = None,
    tokenized: bool = False,
    dedup: bool = False,
    prune: int = 0,
    memory: str | int | None = None,
    temp_dir: PathLike | None = None,
    cluster: str | None = None,
    jobs: int | None = None,
    device: str = "cpu",
) -> Model:
    """Train on paths, `nltk.Tree`s or bracketed strings. The keywords are the flags of `treelet-lm train`.

    Without `output` the model lies in a temporary file; `Model.save` keeps it.
    """
    began, total_memory = time.monotonic(), parse_memory(memory)
    if min_count < 1 or prune < 0 or (jobs is not None and jobs < 1):
        raise InputError("min_count and jobs must be at least 1, and prune at least 0")
    given = find_inputs(inputs, exclude, encoding, parser is not None, input_format, column)
    held_out = None if dev is None else find_inputs(dev, (), encoding, input_format="trees")
    fixed = None if vocab is None else read_vocabulary(vocab, encoding, lowercase=False)  # the language folds case
    chosen = language_of_parser(parser) if language is None and given.texts else named_language(language)
    recipe = Recipe(
        load_config(config),
        min_count,
        fixed,
        lowercase,
        temporal_nouns,
        dedup,
        prune,
        strict,
        tokenized,
        chosen,
        no_punctuation,
    )
    if recipe.config.network:
        require_torch(f"the config {recipe.config.name}")
    elif device != "cpu":
        log.warning("--device is not used, since the config %s has no network.", recipe.config.name)
    if held_out and not recipe.config.fitting:
        log.warning("--dev is not used, since the config %s has no weights to fit.", recipe.config.name)
        held_out = None
    if parser is not None and not given.texts:
        log.warning("--parser is not used, since every input is a treebank; see --input-format.")
    if column is not None and not given.texts:
        log.warning("--column is not used, since every input is a treebank.")
    folder = None if temp_dir is None else Path(temp_dir).expanduser()
    if folder and not folder.is_dir():
        raise InputError(f"--temp-dir {folder}: no such folder")

    with ExitStack() as on_failure:
        if output is None:
            target = Path(tempfile.mkdtemp(prefix="treelet-lm-", dir=folder)) / "model.tlm"
            on_failure.callback(shutil.rmtree, target.parent, ignore_errors=True)
        else:
            target = Path(output).expanduser()
            sources = given.sources + (held_out.sources if held_out else [])
            check_output(
                target, sources, [config, vocab, dev, language, temporal_nouns, getattr(parser, "path", parser)]
            )
        with workers(jobs, cluster) as pool, workspace(target, folder) as work:
            _check_shared(pool, work.root)
            job = Job(recipe, Budget.of(total_memory, pool), work, device)
            prepared = prepare(job, given, held_out, parser, input_format)
            with replacing(target) as file:
                training = write_model(job, prepared, file)
        model = TemporaryModel(target) if output is None else Model(target)
        on_failure.pop_all()
    _summarise(model, training, output, time.monotonic() - began)
    return model


def _check_shared(pool: Workers, folder: Path) -> None:
    if isinstance(pool, Cluster) and (apart := pool.workers_without(folder)):
        raise InputError(
            f"the worker {apart[0]} cannot write to {folder}; "
            "give a --temp-dir that all machines share under one path, and run the workers as this user"
        )


def _summarise(model: Model, training: dict[str, Any], output: PathLike | None, seconds: float) -> None:
    if training["dedup"] or training["repeats"]:
        log.info("Left out %s repeated sentences.", f"{training['repeats']:,}")
    log.info(
        "Trained on %s trees of %s words, with a vocabulary of %s, in %.1f s.%s",
        f"{training['sentences']:,}",
        f"{training['words']:,}",
        f"{len(model.vocabulary) - model.vocabulary.first_word:,}",
        seconds,
        f" Wrote {output} ({format_size(os.path.getsize(model.path))})." if output else "",
    )
    if 5 * training["words"] < _USEFUL_WORDS:
        log.info(
            "That is very little: a useful model needs about %s words. Add raw text, which train can parse.",
            f"{_USEFUL_WORDS:,}",
        )
