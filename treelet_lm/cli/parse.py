import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from treelet_lm.cli.options import (
    Encoding,
    Exclude,
    InputFormat,
    Inputs,
    Jobs,
    Quiet,
    SplitName,
    Tokenized,
    check_output,
)
from treelet_lm.support.files import STANDARD_OUTPUT


class FormName(StrEnum):
    model = "model"
    treebank = "treebank"


def run(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A model file, spacy:NAME, benepar or benepar:NAME.")],
    inputs: Inputs = None,
    k: Annotated[
        int | None, typer.Option("-k", min=1, metavar="N", help="Write the N best trees, with their scores.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Write here. Run the same command again to resume."),
    ] = None,
    form: Annotated[
        FormName,
        typer.Option(
            "--format", help="model: the model's own symbols. treebank: the training treebank's labels, or CoNLL-U."
        ),
    ] = FormName.model,
    beam: Annotated[
        float | None,
        typer.Option(help="Drop rules less probable than this. Lower is slower, and misses fewer trees."),
    ] = None,
    split: Annotated[
        SplitName,
        typer.Option(
            help="lines: each line is a sentence. sentences: split running text. auto: also keep blank lines."
        ),
    ] = SplitName.auto,
    tokenized: Tokenized = False,
    input_format: InputFormat = None,
    encoding: Encoding = "utf-8",
    exclude: Exclude = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Parse sentences or running text into trees, which train can read."""
    from treelet_lm.model.parse_files import parse_files

    output = None if output == STANDARD_OUTPUT else output
    if output:
        check_output(output, [source, *(inputs or ())])
    parse_files(
        source,
        inputs,
        output or sys.stdout.buffer,
        k=k,
        beam=beam,
        format=form,
        split=split,
        tokenized=tokenized,
        input_format=input_format,
        encoding=encoding,
        exclude=exclude,
        jobs=jobs,
        cluster=cluster,
    )
