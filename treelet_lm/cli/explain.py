import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from treelet_lm.cli.options import IdleJobs, ModelPath, Scoring, check_output
from treelet_lm.support.files import replacing


def run(
    model: ModelPath,
    sentence: Annotated[
        str, typer.Argument(metavar="SENTENCE", help="In quotes. With --method given, a bracketed tree.")
    ],
    other: Annotated[
        str | None, typer.Argument(metavar="OTHER", help="A second one, to see where their scores part.")
    ] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page with the trees drawn.")] = None,
    *,
    settings: Scoring,
    jobs: IdleJobs = None,
) -> None:
    """Show a sentence's best tree, with the cost of each production and word."""
    if html:
        check_output(html, [model, settings.get("parser")])
    from treelet_lm.explaining.text import as_text
    from treelet_lm.model.model import Model

    explanation = Model(model, **settings).explain(sentence, other)
    if html:
        with replacing(html) as file:
            file.write(explanation.html().encode())
    print(as_text(explanation.analyses, sys.stdout.isatty() and not os.environ.get("NO_COLOR")))
