from typing import Annotated

import typer

from treelet_lm.cli.options import (
    Encoding,
    Exclude,
    IdleJobs,
    InputFormat,
    Inputs,
    ModelPath,
    Quiet,
    Split,
    Strict,
    Tokenized,
)
from treelet_lm.support.reporting import progress


def run(
    model: ModelPath,
    inputs: Inputs = None,
    unknown: Annotated[
        str | None, typer.Option(metavar="TOKEN", help="Write this for each word that the model does not know.")
    ] = None,
    tokenized: Tokenized = False,
    split: Split = None,
    input_format: InputFormat = None,
    encoding: Encoding = "utf-8",
    exclude: Exclude = None,
    strict: Strict = False,
    jobs: IdleJobs = None,
    quiet: Quiet = False,
) -> None:
    """Print a sentence a line as the model sees it, for another tool to train on."""
    from treelet_lm.model.inputs import tokenize_files
    from treelet_lm.model.model import Model

    groups = tokenize_files(
        Model(model),
        inputs,
        tokenized=tokenized,
        split=split,
        unknown=unknown,
        input_format=input_format,
        encoding=encoding,
        exclude=exclude,
        strict=strict,
    )
    with progress("Tokenising", "sentences") as advance:
        for lines in groups:
            print("\n".join(lines), flush=True)
            advance(len(lines))
