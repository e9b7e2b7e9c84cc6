from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from treelet_lm.cli.options import ConfigName, Inputs, Jobs, LanguageName, Reading, TemporalNouns, Tokenized

_TEXT, _SCALE = "Training from text", "Large corpora"


class Flags(NamedTuple):
    """The keywords of `train`."""

    config: ConfigName = "default"
    min_count: Annotated[int, typer.Option(min=1, help="Rarer words count as unknown.")] = 2
    vocab: Annotated[Path | None, typer.Option(metavar="FILE", help="Know only these words. Every other is <unk>.")] = (
        None
    )
    lowercase: Annotated[bool, typer.Option("--lowercase", help="Ignore the case of words.")] = False
    no_punctuation: Annotated[
        bool, typer.Option("--no-punctuation", help="Ignore punctuation, as for transcripts of speech.")
    ] = False
    dev: Annotated[
        str | None,
        typer.Option(
            metavar="TREES", help="Fit the mixing weights to these trees.", show_default="a slice of the input"
        ),
    ] = None
    language: LanguageName = None
    temporal_nouns: TemporalNouns = None
    parser: Annotated[
        str | None,
        typer.Option(
            metavar="SOURCE",
            help="Parse the inputs that are text, with spacy:NAME, a model file, benepar or benepar:NAME.",
            rich_help_panel=_TEXT,
        ),
    ] = None
    tokenized: Tokenized = False
    dedup: Annotated[bool, typer.Option("--dedup", help="Count a repeated sentence once.", rich_help_panel=_SCALE)] = (
        False
    )
    prune: Annotated[
        int,
        typer.Option(
            min=0,
            metavar="N",
            help="Drop events seen at most N times from the longer contexts.",
            rich_help_panel=_SCALE,
        ),
    ] = 0
    memory: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE",
            help="The most memory to use, such as 400M or 8G.",
            show_default="half of what there is",
            rich_help_panel=_SCALE,
        ),
    ] = None
    temp_dir: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Where to keep working files.", show_default="beside MODEL", rich_help_panel=_SCALE
        ),
    ] = None
    cluster: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.", rich_help_panel=_SCALE),
    ] = None
    device: Annotated[
        str, typer.Option(metavar="NAME", help="Where PyTorch trains the network of --config neural, such as cuda.")
    ] = "cpu"
    jobs: Jobs = None


def run(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    inputs: Inputs = None,
    *,
    flags: Flags,
    reading: Reading,
) -> None:
    """Train a model on treebanks, or on text with --parser."""
    from treelet_lm.training.budget import reuse_freed_memory
    from treelet_lm.training.driver import train

    reuse_freed_memory()
    train(inputs or ["-"], output=output, **flags._asdict(), **reading)
