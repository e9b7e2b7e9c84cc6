from pathlib import Path
from typing import Annotated

from typer import Option

import treelet_lm
from treelet_lm.cli.options import (
    ConfigName,
    Inputs,
    Jobs,
    Keywords,
    LanguageName,
    Reading,
    TemporalNouns,
    TextColumn,
    Tokenized,
)

_SCALE = "Large corpora"


def _flags(
    config: ConfigName = "default",
    min_count: Annotated[int, Option(min=1, help="Rarer words count as unknown.")] = 2,
    vocab: Annotated[Path | None, Option(help="Know only these words. Every other is <unk>.")] = None,
    lowercase: Annotated[bool, Option("--lowercase", help="Ignore the case of words.")] = False,
    no_punctuation: Annotated[
        bool, Option("--no-punctuation", help="Ignore punctuation, as for transcripts of speech.")
    ] = False,
    dev: Annotated[
        str | None,
        Option(metavar="TREES", help="Fit the mixing weights to these trees.", show_default="a slice of the input"),
    ] = None,
    language: LanguageName = None,
    temporal_nouns: TemporalNouns = None,
    parser: Annotated[
        str | None,
        Option(
            metavar="SOURCE",
            help="Parse the inputs that are text, with spacy:NAME, a model file, benepar or benepar:NAME.",
            show_default="a model of the inputs that are trees",
        ),
    ] = None,
    tokenized: Tokenized = False,
    column: TextColumn = None,
    dedup: Annotated[bool, Option("--dedup", help="Count a repeated sentence once.", rich_help_panel=_SCALE)] = False,
    prune: Annotated[
        int,
        Option(min=0, help="Shrink the model, by dropping counts that save at most N bits.", rich_help_panel=_SCALE),
    ] = 0,
    memory: Annotated[
        str | None,
        Option(
            metavar="SIZE",
            help="The most memory to use, such as 400M or 8G.",
            show_default="half of what there is",
            rich_help_panel=_SCALE,
        ),
    ] = None,
    temp_dir: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where to keep working files.", show_default="beside MODEL", rich_help_panel=_SCALE),
    ] = None,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.", rich_help_panel=_SCALE)
    ] = None,
    device: Annotated[
        str, Option(help="Where PyTorch trains the network of --config neural, such as cuda or mps.")
    ] = "cpu",
    jobs: Jobs = None,
) -> Keywords:
    """The keywords of `train`."""
    return locals()


def run(
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    inputs: Inputs = None,
    *,
    flags: Annotated[Keywords, _flags],
    reading: Reading,
) -> None:
    """Train a model on treebanks, on treebanks and text, or on text with --parser."""
    from treelet_lm.training.budget import reuse_freed_memory

    reuse_freed_memory()
    treelet_lm.train(inputs or ["-"], output=output, **flags, **reading)
