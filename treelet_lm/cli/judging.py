"""What the commands that judge sentences share."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from treelet_lm.cli.options import Encoding, FlagGroup, Jobs, Kenlm

if TYPE_CHECKING:
    from treelet_lm.evaluation.judges import Report


MeasureName = Literal["fluency", "slor", "log-prob"]
By = Annotated[MeasureName, typer.Option(help="The score to judge by.")]


def _judges(kenlm: Kenlm = None, encoding: Encoding = "utf-8", jobs: Jobs = None) -> dict[str, Any]:
    return {"kenlm": kenlm, "encoding": encoding, "jobs": jobs}


Judges = Annotated[dict[str, Any], FlagGroup(_judges)]


def report_text(report: "Report", as_json: bool, *paragraphs: str) -> str:
    """The report as JSON, or else the paragraphs and the signatures."""
    from treelet_lm.evaluation.judges import by_judge

    if as_json:
        return json.dumps(report, indent=2, ensure_ascii=False)
    signatures = [f"signature: {result['signature']}" for result in by_judge(report).values()]
    return "\n\n".join([*paragraphs, "\n".join(signatures)])


def write_rows(path: Path, rows: Iterator[dict[str, Any]]) -> None:
    from treelet_lm.reports.tables import save_table

    save_table(path, rows)
