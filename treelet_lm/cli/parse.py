import sys
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import typer

from treelet_lm.cli.options import Files, Inputs, Jobs, SplitName, Tokenized, check_output
from treelet_lm.support.files import STANDARD_OUTPUT


class Flags(NamedTuple):
    """The keywords of `parse_files`."""

    k: Annotated[
        int | None, typer.Option("-k", min=1, metavar="N", help="Write the N best trees, with their scores.")
    ] = None
    format: Annotated[
        Literal["model", "treebank"],
        typer.Option(
            "--format", help="model: the model's own symbols. treebank: the training treebank's labels, or CoNLL-U."
        ),
    ] = "model"
    beam: Annotated[
        float | None,
        typer.Option(help="Drop rules less probable than this. Lower is slower, and misses fewer trees."),
    ] = None
    split: Annotated[
        SplitName,
        typer.Option(
            help="lines: each line is a sentence. sentences: split running text. auto: also keep blank lines."
        ),
    ] = "auto"
    tokenized: Tokenized = False
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")] = None
    jobs: Jobs = None


def run(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A model file, spacy:NAME, benepar or benepar:NAME.")],
    inputs: Inputs = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Write here. Run the same command again to resume."),
    ] = None,
    *,
    flags: Flags,
    files: Files,
) -> None:
    """Parse sentences or running text into trees, which train can read."""
    from treelet_lm.model.parse_files import parse_files

    output = None if output == STANDARD_OUTPUT else output
    if output:
        check_output(output, [source, *(inputs or ())])
    parse_files(source, inputs, output or sys.stdout.buffer, **flags._asdict(), **files)
