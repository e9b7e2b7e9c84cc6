import sys
from typing import Annotated

from typer import Option

from treelet_lm.cli.options import (
    ConfigName,
    Encoding,
    Exclude,
    Inputs,
    Jobs,
    Keywords,
    LanguageName,
    Strict,
    TemporalNouns,
)


def _flags(
    steps: Annotated[bool, Option("--steps", help="Show each tree after each transform.")] = False,
    temporal_nouns: TemporalNouns = None,
    encoding: Encoding = "utf-8",
    exclude: Exclude = None,
    strict: Strict = False,
    jobs: Jobs = None,
) -> Keywords:
    """The keywords of `transform_treebank`."""
    return locals()


def run(
    inputs: Inputs = None,
    config: ConfigName = "default",
    language: LanguageName = None,
    *,
    flags: Annotated[Keywords, _flags],
) -> None:
    """Print trees as a model sees them, after its transforms."""
    from treelet_lm.events.config import load_config
    from treelet_lm.modelfile.language_files import named_language
    from treelet_lm.transforms.listing import transform_treebank

    names = load_config(config).transforms
    for block in transform_treebank(inputs, names, language=named_language(language), **flags):
        sys.stdout.buffer.write(block)
        sys.stdout.buffer.flush()
