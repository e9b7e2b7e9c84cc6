import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import treelet_lm
from treelet_lm.cli.options import AlwaysTokenized, Files, Inputs, Jobs, check_outputs
from treelet_lm.errors import SettingError


def run(
    inputs: Inputs = None,
    passes: Annotated[int | None, Option(min=1, help="N passes join up to 2^N words.", show_default="4")] = None,
    threshold: Annotated[
        float | None, Option(help="Join pairs that score above this.", show_default="0.5; word2vec 100")
    ] = None,
    min_count: Annotated[int | None, Option(min=1, help="Join only pairs seen this often.", show_default="2")] = None,
    scorer: Annotated[
        Literal["npmi", "word2vec"] | None, Option(help="How to score a pair.", show_default="npmi")
    ] = None,
    strongest_first: Annotated[
        bool, Option("--strongest-first", help="Where phrases overlap, join the stronger, not the left.")
    ] = False,
    save: Annotated[Path | None, Option(help="Write the phrases as TSV.")] = None,
    apply: Annotated[Path | None, Option(help="Join the phrases that --save wrote, and learn none.")] = None,
    tokenized: AlwaysTokenized = False,
    temp_dir: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="Where the text waits between passes.")
    ] = None,
    *,
    files: Files,
    jobs: Jobs = None,
) -> None:
    """Join words that belong together, such as new_york."""

    learning = {"passes": passes, "threshold": threshold, "min_count": min_count, "scorer": scorer}
    given: dict[str, Any] = {name: value for name, value in learning.items() if value is not None}
    shared: dict[str, Any] = files | {"strongest_first": strongest_first}
    if apply:
        if given or save:
            flag = next(iter(given), "save").replace("_", "-")
            raise SettingError(f"--apply learns nothing, so leave out --{flag}")
        text = treelet_lm.apply_phrases(treelet_lm.PhraseTable.load(apply), inputs, **shared)
    else:
        check_outputs([save], inputs or ())
        table, text = treelet_lm.learn_phrases(inputs, **given, **shared, temp_dir=temp_dir, jobs=jobs)
        if save:
            table.save(save)
    for block in text:
        sys.stdout.buffer.write(block)
        sys.stdout.buffer.flush()
