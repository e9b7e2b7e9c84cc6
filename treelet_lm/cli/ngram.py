from pathlib import Path
from typing import Annotated

import typer

from treelet_lm.cli.options import Files, Inputs, Jobs, Tokenized, check_output
from treelet_lm.support.files import STANDARD_OUTPUT
from treelet_lm.support.reporting import log


def run(
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", metavar="FILE.arpa", help="May end in .gz, .bz2 or .xz, or be - for standard output."
        ),
    ],
    inputs: Inputs = None,
    order: Annotated[int, typer.Option(min=1, metavar="N", help="The longest n-gram.")] = 5,
    vocab: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The words to know. Any other is counted as <unk>.")
    ] = None,
    lowercase: Annotated[bool, typer.Option("--lowercase", help="Put all words in lower case.")] = False,
    tokenized: Tokenized = False,
    *,
    files: Files,
    jobs: Jobs = None,
) -> None:
    """Write a Kneser-Ney n-gram model as an ARPA file, from text or a treebank's words."""
    from treelet_lm.training.arpa import write_arpa
    from treelet_lm.training.ngram import train_ngram

    if output != STANDARD_OUTPUT:
        check_output(output, [*(inputs or ()), vocab])
    model = train_ngram(inputs, order, vocab=vocab, lowercase=lowercase, tokenized=tokenized, jobs=jobs, **files)
    sizes = write_arpa(model, output, jobs)
    log.info("Wrote %s: %s n-grams of order 1 to %d.", output, f"{sum(sizes):,}", order)
