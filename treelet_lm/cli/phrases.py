import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from treelet_lm.cli.options import AlwaysTokenized, Encoding, Exclude, InputFormat, Inputs, Jobs, Quiet, check_output


class ScorerName(StrEnum):
    npmi = "npmi"
    word2vec = "word2vec"


def run(
    inputs: Inputs = None,
    passes: Annotated[int | None, typer.Option(min=1, help="N passes join up to 2^N words.", show_default="4")] = None,
    threshold: Annotated[
        float | None, typer.Option(help="Join pairs that score above this.", show_default="0.5; word2vec 100")
    ] = None,
    min_count: Annotated[
        int | None, typer.Option(min=1, help="Join only pairs seen this often.", show_default="2")
    ] = None,
    scorer: Annotated[ScorerName | None, typer.Option(help="How to score a pair.", show_default="npmi")] = None,
    strongest_first: Annotated[
        bool, typer.Option("--strongest-first", help="Where phrases overlap, join the stronger, not the left.")
    ] = False,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the phrases as TSV.")] = None,
    apply: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Join the phrases that --save wrote, and learn none.")
    ] = None,
    tokenized: AlwaysTokenized = False,
    input_format: InputFormat = None,
    temp_dir: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="Where the text waits between passes.")
    ] = None,
    encoding: Encoding = "utf-8",
    exclude: Exclude = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Join words that belong together, such as new_york."""
    from treelet_lm.phrases import PhraseTable, apply_phrases, learn_phrases

    learning = {"passes": passes, "threshold": threshold, "min_count": min_count, "scorer": scorer}
    given: dict[str, Any] = {name: value for name, value in learning.items() if value is not None}
    shared: dict[str, Any] = {
        "strongest_first": strongest_first,
        "encoding": encoding,
        "exclude": exclude,
        "input_format": input_format,
    }
    if apply:
        if given or save:
            flag = next(iter(given), "save").replace("_", "-")
            raise typer.BadParameter(f"--apply learns nothing, so leave out --{flag}")
        text = apply_phrases(PhraseTable.load(apply), inputs, **shared)
    else:
        if save:
            check_output(save, inputs or ())
        table, text = learn_phrases(inputs, **given, **shared, temp_dir=temp_dir, jobs=jobs)
        if save:
            table.save(save)
    for block in text:
        sys.stdout.buffer.write(block)
        sys.stdout.buffer.flush()
