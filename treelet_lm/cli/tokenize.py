from typing import Annotated

from typer import Option

import treelet_lm
from treelet_lm.cli.options import IdleJobs, Inputs, ModelPath, Reading, Split, TextColumn, Tokenized
from treelet_lm.support.progress import tracked


def run(
    model: ModelPath,
    inputs: Inputs = None,
    unknown: Annotated[
        str | None, Option(metavar="TOKEN", help="Write this for each word that the model does not know.")
    ] = None,
    tokenized: Tokenized = False,
    split: Split = None,
    column: TextColumn = None,
    *,
    reading: Reading,
    jobs: IdleJobs = None,
) -> None:
    """Print a sentence a line as the model sees it, for another tool to train on."""

    groups = treelet_lm.tokenize_files(
        treelet_lm.Model(model), inputs, tokenized=tokenized, split=split, unknown=unknown, column=column, **reading
    )
    for lines in tracked(groups, "Tokenising", "sentences", work=len):
        print("\n".join(lines), flush=True)
