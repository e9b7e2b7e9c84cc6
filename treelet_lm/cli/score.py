import sys
from enum import StrEnum
from typing import Annotated

import typer

from treelet_lm.cli.options import (
    Beam,
    Encoding,
    Exclude,
    InputFormat,
    Inputs,
    Jobs,
    K,
    Method,
    Mix,
    ModelPath,
    ParserSource,
    Quiet,
    Seed,
    Strict,
    Tokenized,
    scoring_settings,
)
from treelet_lm.reporting import progress


class FormatName(StrEnum):
    tsv = "tsv"
    jsonl = "jsonl"


def run(
    model: ModelPath,
    inputs: Inputs = None,
    output_format: Annotated[
        FormatName, typer.Option("--format", help="How to write the records.")
    ] = FormatName.tsv,
    method: Method = None,
    k: K = None,
    beam: Beam = None,
    parser: ParserSource = None,
    mix: Mix = None,
    seed: Seed = 0,
    tokenized: Tokenized = False,
    input_format: InputFormat = None,
    encoding: Encoding = "utf-8",
    exclude: Exclude = None,
    strict: Strict = False,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Give each line its log10 probability and SLOR."""
    from treelet_lm.model.inputs import score_files
    from treelet_lm.model.listing import json_line, tsv_header, tsv_line
    from treelet_lm.model.model import Model

    records = score_files(
        Model(model, **scoring_settings(method, k, beam, parser, mix, tokenized, seed)),
        inputs,
        input_format=input_format,
        encoding=encoding,
        exclude=exclude,
        strict=strict,
        jobs=jobs,
        on_pause=sys.stdout.flush,
    )
    with_error, as_line = method == "sample", tsv_line if output_format == "tsv" else json_line
    if output_format == "tsv":
        print(tsv_header(with_error), end="", flush=True)
    with progress("Scoring", "sentences") as advance:
        for record in records:
            sys.stdout.write(as_line(record, with_error))
            advance(1)
