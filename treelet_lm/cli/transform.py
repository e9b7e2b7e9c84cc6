import sys
from typing import Annotated

import typer

from treelet_lm.cli.options import (
    ConfigName,
    Encoding,
    Exclude,
    Inputs,
    Jobs,
    LanguageName,
    Quiet,
    Strict,
    TemporalNouns,
)


def run(
    inputs: Inputs = None,
    config: ConfigName = "default",
    steps: Annotated[bool, typer.Option("--steps", help="Show each tree after each transform.")] = False,
    language: LanguageName = None,
    temporal_nouns: TemporalNouns = None,
    encoding: Encoding = "utf-8",
    exclude: Exclude = None,
    strict: Strict = False,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Print trees as a model sees them, after its transforms."""
    from treelet_lm.events.config import load_config
    from treelet_lm.model.languages import named_language
    from treelet_lm.transforms.listing import transform_treebank

    blocks = transform_treebank(
        inputs,
        load_config(config).transforms,
        steps=steps,
        language=named_language(language),
        temporal_nouns=temporal_nouns,
        encoding=encoding,
        exclude=exclude,
        strict=strict,
        jobs=jobs,
    )
    for block in blocks:
        sys.stdout.buffer.write(block)
        sys.stdout.buffer.flush()
