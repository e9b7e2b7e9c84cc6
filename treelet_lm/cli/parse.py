import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import treelet_lm
from treelet_lm.cli.options import Files, Inputs, Jobs, Keywords, SplitName, TextColumn, Tokenized, check_outputs
from treelet_lm.support.files import STANDARD_OUTPUT


def _flags(
    k: Annotated[int | None, Option("-k", min=1, help="Write the N best trees, with their scores.")] = None,
    format: Annotated[
        Literal["model", "treebank"],
        Option(
            "--format", help="model: the model's own symbols. treebank: the training treebank's labels, or CoNLL-U."
        ),
    ] = "model",
    beam: Annotated[
        float | None, Option(help="Drop rules less probable than this. Lower is slower, and misses fewer trees.")
    ] = None,
    split: Annotated[
        SplitName,
        Option(help="lines: each line is a sentence. sentences: split running text. auto: also keep blank lines."),
    ] = "auto",
    tokenized: Tokenized = False,
    column: TextColumn = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")] = None,
    jobs: Jobs = None,
) -> Keywords:
    """The keywords of `parse_files`."""
    return locals()


def run(
    source: Annotated[str, Argument(metavar="SOURCE", help="A model file, spacy:NAME, benepar or benepar:NAME.")],
    inputs: Inputs = None,
    output: Annotated[
        Path | None, Option("-o", "--output", help="Write here. Run the same command again to resume.")
    ] = None,
    *,
    flags: Annotated[Keywords, _flags],
    files: Files,
) -> None:
    """Parse sentences or running text into trees, which train can read."""

    output = None if output == STANDARD_OUTPUT else output
    check_outputs([output], [source, *(inputs or ())])
    treelet_lm.parse_files(source, inputs, output or sys.stdout.buffer, **flags, **files)
