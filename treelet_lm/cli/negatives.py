from enum import StrEnum
from typing import Annotated

import typer

from treelet_lm.cli.options import Encoding, Exclude, IdleJobs, InputFormat, Inputs, Quiet, Seed, Tokenized


class KindName(StrEnum):
    trigram = "trigram"
    noisy = "noisy"


def run(
    kind: Annotated[
        KindName, typer.Option(help="Trigram samples of the same length, or one word inserted, deleted or misspelled.")
    ],
    inputs: Inputs = None,
    train: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE",
            help="Text or trees that give the trigram model, or the words of the noise. May be repeated.",
            show_default="the input",
        ),
    ] = None,
    seed: Seed = 0,
    tokenized: Tokenized = False,
    input_format: InputFormat = None,
    encoding: Encoding = "utf-8",
    exclude: Exclude = None,
    jobs: IdleJobs = None,
    quiet: Quiet = False,
) -> None:
    """Write a false sentence for each real one, for classify."""
    from treelet_lm.evaluation.negatives import negatives

    for tokens in negatives(
        inputs,
        kind,
        train=train,
        seed=seed,
        tokenized=tokenized,
        input_format=input_format,
        encoding=encoding,
        exclude=exclude,
    ):
        print(" ".join(tokens))
