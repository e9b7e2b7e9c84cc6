from typing import Annotated, Literal

from typer import Option

import treelet_lm
from treelet_lm.cli.options import Files, IdleJobs, Inputs, Seed, Tokenized


def run(
    kind: Annotated[
        Literal["trigram", "noisy"],
        Option(help="Trigram samples of the same length, or one word inserted, deleted or misspelled."),
    ],
    inputs: Inputs = None,
    train: Annotated[
        list[str] | None,
        Option(
            metavar="FILE",
            help="Text or trees that give the trigram model, or the words of the noise. May be repeated.",
            show_default="the input",
        ),
    ] = None,
    seed: Seed = 0,
    tokenized: Tokenized = False,
    *,
    files: Files,
    jobs: IdleJobs = None,
) -> None:
    """Write a false sentence for each real one, for classify."""
    from treelet_lm.corpus.text import read_sentences

    corpus = read_sentences(train, encoding=files["encoding"]) if train else None
    for tokens in treelet_lm.negatives_of(
        read_sentences(inputs, **files), kind, train=corpus, seed=seed, tokenized=tokenized
    ):
        print(" ".join(tokens))
