"""`train`: from a user's inputs and settings to a model file."""

import os
import tempfile
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from treelet_lm.config import Config, load_config
from treelet_lm.corpus.sources import find_sources
from treelet_lm.corpus.treebank import chunks_of_nltk, read_chunks, read_trees
from treelet_lm.files import PathLike, replacing
from treelet_lm.model.model import Model
from treelet_lm.strings import Strings
from treelet_lm.training.stages import Job, build_model


def train(
    inputs: PathLike | Iterable[Any],
    config: PathLike | Config = "default",
    *,
    output: PathLike | None = None,
    min_count: int = 2,
    vocab: PathLike | Iterable[str] | None = None,
    lowercase: bool = False,
    dev: PathLike | None = None,
    temporal_nouns: PathLike | None = None,
    prune: int = 0,
    encoding: str = "utf-8",
    strict: bool = False,
    jobs: int | None = None,
    exclude: Iterable[str] | None = (),
    parser: PathLike | None = None,
    input_format: str | None = None,
    tokenized: bool = False,
    dedup: bool = False,
    memory: str | int | None = None,
    temp_dir: PathLike | None = None,
    cluster: str | None = None,
) -> Model:
    if parser or dedup or cluster:
        raise NotImplementedError("--parser, --dedup and --cluster")
    if isinstance(vocab, str | os.PathLike):
        vocab = Path(vocab).read_text(encoding).split()
    items = iter([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
    first = next(items)
    if isinstance(first, str | os.PathLike):
        sources = find_sources([first, *items], exclude, encoding)
        chunks = read_chunks(sources)
    else:
        sources, chunks = [], chunks_of_nltk(chain([first], items))
    target = output or Path(tempfile.mkdtemp()) / "model.tlm"
    fixed = None if vocab is None else Strings.of(vocab)
    with tempfile.TemporaryDirectory() as folder, replacing(target) as file:
        job = Job(
            load_config(config),
            Path(folder),
            min_count,
            fixed,
            lowercase,
            temporal_nouns,
            prune,
            strict,
            jobs,
        )
        described = lambda: [{"name": source.name, "checksum": source.checksum} for source in sources]  # noqa: E731
        build_model(job, chunks, read_trees(dev) if dev else None, file, described)
    return Model(target)
