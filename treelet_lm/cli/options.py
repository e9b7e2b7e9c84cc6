"""The arguments and flags that several commands share."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from treelet_lm.reporting import log


def _silence(quiet: bool) -> bool:
    if quiet:
        log.setLevel(logging.WARNING)
    return quiet


Inputs = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[INPUT]...",
        help="Files (plain, gz, bz2 or xz), folders or nltk:NAME. Standard input if - or left out.",
        show_default=False,
    ),
]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that train wrote.")]
ConfigName = Annotated[
    str,
    typer.Option(
        "--config", help="default, accurate, paper, treelet-rule, treelet-trans, pcfg, or a TOML file."
    ),
]
Encoding = Annotated[str, typer.Option(help="The encoding of the input.")]
Exclude = Annotated[
    list[str] | None,
    typer.Option(metavar="GLOB", help="Leave out matching files or folders. May be repeated."),
]
Strict = Annotated[
    bool, typer.Option("--strict", help="Stop at the first broken tree instead of skipping it.")
]
Tokenized = Annotated[bool, typer.Option("--tokenized", help="Split text on spaces and change nothing.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Cores to use.", show_default="all")]
Quiet = Annotated[bool, typer.Option("--quiet", callback=_silence, help="Show no progress.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same output.")]
