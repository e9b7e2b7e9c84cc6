from typing import Annotated

import typer

from treelet_lm.cli.judging import report_text
from treelet_lm.cli.options import (
    Beam,
    Encoding,
    InputFormat,
    Jobs,
    Json,
    K,
    Kenlm,
    Method,
    Mix,
    ModelPath,
    ParserSource,
    Quiet,
    Seed,
    Tokenized,
    scoring_settings,
)


def run(
    model: ModelPath,
    dev: Annotated[
        tuple[str, str],
        typer.Option(metavar="GOOD BAD", help="Real and false sentences to tune the threshold on."),
    ],
    test: Annotated[
        tuple[str, str],
        typer.Option(metavar="GOOD BAD", help="Those to judge. Lines of one number are a pair."),
    ],
    kenlm: Kenlm = None,
    as_json: Json = False,
    input_format: InputFormat = None,
    method: Method = None,
    k: K = None,
    beam: Beam = None,
    parser: ParserSource = None,
    mix: Mix = None,
    seed: Seed = 0,
    tokenized: Tokenized = False,
    encoding: Encoding = "utf-8",
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Tell real sentences from false ones by SLOR: by a tuned threshold, and in pairs."""
    from treelet_lm.evaluation.classify import classify
    from treelet_lm.evaluation.tables import classification_table

    settings = scoring_settings(method, k, beam, parser, mix, tokenized, seed)
    report = classify(
        model, dev, test, kenlm=kenlm, encoding=encoding, input_format=input_format, jobs=jobs, **settings
    )
    summary = (
        "Judged {good:,} good and {bad:,} bad sentences, and {pairs:,} pairs. Skipped lines: {skipped:,}."
    )
    print(report_text(report, as_json, classification_table(report).text(), summary.format(**report)))
