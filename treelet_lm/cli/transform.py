import sys
from typing import Annotated, NamedTuple

import typer

from treelet_lm.cli.options import ConfigName, Encoding, Exclude, Inputs, Jobs, LanguageName, Strict, TemporalNouns


class Flags(NamedTuple):
    """The keywords of `transform_treebank`."""

    steps: Annotated[bool, typer.Option("--steps", help="Show each tree after each transform.")] = False
    temporal_nouns: TemporalNouns = None
    encoding: Encoding = "utf-8"
    exclude: Exclude = None
    strict: Strict = False
    jobs: Jobs = None


def run(
    inputs: Inputs = None,
    config: ConfigName = "default",
    language: LanguageName = None,
    *,
    flags: Flags,
) -> None:
    """Print trees as a model sees them, after its transforms."""
    from treelet_lm.events.config import load_config
    from treelet_lm.model.languages import named_language
    from treelet_lm.transforms.listing import transform_treebank

    names = load_config(config).transforms
    for block in transform_treebank(inputs, names, language=named_language(language), **flags._asdict()):
        sys.stdout.buffer.write(block)
        sys.stdout.buffer.flush()
