import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import treelet_lm
from treelet_lm.cli.options import IdleJobs, ModelPath, Scoring, check_outputs
from treelet_lm.support.files import replacing


def run(
    model: ModelPath,
    sentence: Annotated[str, Argument(metavar="SENTENCE", help="In quotes. With --method given, a bracketed tree.")],
    other: Annotated[
        str | None, Argument(metavar="OTHER", help="A second one, to see where their scores part.")
    ] = None,
    html: Annotated[Path | None, Option(help="Also write a page with the trees drawn.")] = None,
    *,
    settings: Scoring,
    jobs: IdleJobs = None,
) -> None:
    """Show a sentence's best tree, with the cost of each production and word."""
    check_outputs([html], [model, settings.get("parser")])
    from treelet_lm.explaining.text import as_text

    explanation = treelet_lm.Model(model, **settings).explain(sentence, other)
    if html:
        with replacing(html) as file:
            file.write(explanation.html().encode())
    print(as_text(explanation.analyses, sys.stdout.isatty() and not os.environ.get("NO_COLOR")))
