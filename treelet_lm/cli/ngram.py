from pathlib import Path
from typing import Annotated

from typer import Option

import treelet_lm
from treelet_lm.cli.options import Files, Inputs, Jobs, Tokenized, check_outputs
from treelet_lm.support.files import STANDARD_OUTPUT
from treelet_lm.support.progress import log


def run(
    output: Annotated[
        Path,
        Option("-o", "--output", metavar="FILE.arpa", help="May end in .gz, .bz2 or .xz, or be - for standard output."),
    ],
    inputs: Inputs = None,
    order: Annotated[int, Option(min=1, help="The longest n-gram.")] = 5,
    vocab: Annotated[Path | None, Option(help="The words to know. Any other is counted as <unk>.")] = None,
    lowercase: Annotated[bool, Option("--lowercase", help="Put all words in lower case.")] = False,
    tokenized: Tokenized = False,
    *,
    files: Files,
    jobs: Jobs = None,
) -> None:
    """Write a Kneser-Ney n-gram model as an ARPA file, from text or a treebank's words."""

    if output != STANDARD_OUTPUT:
        check_outputs([output], [*(inputs or ()), vocab])
    model = treelet_lm.train_ngram(
        inputs, order, vocab=vocab, lowercase=lowercase, tokenized=tokenized, jobs=jobs, **files
    )
    sizes = treelet_lm.write_arpa(model, output, jobs)
    log.info("Wrote %s: %s n-grams of order 1 to %d.", output, f"{sum(sizes):,}", order)
