"""What the commands that judge sentences share."""

import csv
import io
import json
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from treelet_lm.files import replacing
from treelet_lm.spreadsheets import guarded

if TYPE_CHECKING:
    from treelet_lm.evaluation.judges import Report


class MeasureName(StrEnum):
    log_prob = "log-prob"
    slor = "slor"


def report_text(report: "Report", as_json: bool, *paragraphs: str) -> str:
    """The report as JSON, or else the paragraphs and the signatures."""
    from treelet_lm.evaluation.judges import by_judge

    if as_json:
        return json.dumps(report, indent=2, ensure_ascii=False)
    signatures = [f"signature: {result['signature']}" for result in by_judge(report).values()]
    return "\n\n".join([*paragraphs, "\n".join(signatures)])


def write_rows(path: Path, rows: Iterator[dict[str, Any]]) -> None:
    """As TSV under a header, safe to open in a spreadsheet."""
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        writer = csv.writer(text, csv.excel_tab, lineterminator="\n")
        for number, row in enumerate(rows):
            if number == 0:
                writer.writerow(row)
            writer.writerow(map(_cell, row.values()))
        text.detach()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return guarded(" ".join(value.split()))
    return round(value, 6) if isinstance(value, float) else value
