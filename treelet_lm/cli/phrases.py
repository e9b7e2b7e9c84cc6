import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from treelet_lm.cli.options import AlwaysTokenized, Files, Inputs, Jobs, check_output


def run(
    inputs: Inputs = None,
    passes: Annotated[int | None, typer.Option(min=1, help="N passes join up to 2^N words.", show_default="4")] = None,
    threshold: Annotated[
        float | None, typer.Option(help="Join pairs that score above this.", show_default="0.5; word2vec 100")
    ] = None,
    min_count: Annotated[
        int | None, typer.Option(min=1, help="Join only pairs seen this often.", show_default="2")
    ] = None,
    scorer: Annotated[
        Literal["npmi", "word2vec"] | None, typer.Option(help="How to score a pair.", show_default="npmi")
    ] = None,
    strongest_first: Annotated[
        bool, typer.Option("--strongest-first", help="Where phrases overlap, join the stronger, not the left.")
    ] = False,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the phrases as TSV.")] = None,
    apply: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Join the phrases that --save wrote, and learn none.")
    ] = None,
    tokenized: AlwaysTokenized = False,
    temp_dir: Annotated[
        Path | None, typer.Option(exists=True, file_okay=False, help="Where the text waits between passes.")
    ] = None,
    *,
    files: Files,
    jobs: Jobs = None,
) -> None:
    """Join words that belong together, such as new_york."""
    from treelet_lm.phrases import PhraseTable, apply_phrases, learn_phrases

    learning = {"passes": passes, "threshold": threshold, "min_count": min_count, "scorer": scorer}
    given: dict[str, Any] = {name: value for name, value in learning.items() if value is not None}
    shared: dict[str, Any] = files | {"strongest_first": strongest_first}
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
