from pathlib import Path
from typing import Annotated

import typer

from treelet_lm.cli.judging import By, Judges, report_text, write_rows
from treelet_lm.cli.options import Exclude, Json, ModelPath, Scoring, check_output


def run(
    model: ModelPath,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE",
            help="BLiMP's JSON lines, or TSV or CSV with a good and a bad column; or folders of them.",
        ),
    ] = None,
    good: Annotated[
        str | None, typer.Option(help="The good sentences' column: its header, or its number from 1.")
    ] = None,
    bad: Annotated[str | None, typer.Option(help="The bad sentences' column.")] = None,
    by: By = "log-prob",
    as_json: Json = False,
    scores: Annotated[Path | None, typer.Option(metavar="FILE", help="Write each pair's scores as TSV.")] = None,
    exclude: Exclude = None,
    *,
    settings: Scoring,
    judges: Judges,
) -> None:
    """Count how often the good sentence of a minimal pair outscores the bad one."""
    from treelet_lm.evaluation.pairs import evaluate_pairs
    from treelet_lm.evaluation.tables import group_table

    if scores:
        check_output(scores, [model, judges["kenlm"], *(inputs or ())])
    result = evaluate_pairs(model, inputs, good=good, bad=bad, by=by, exclude=exclude, **judges, **settings)
    if scores:
        write_rows(scores, result.rows())
    report = result.report
    tables = [group_table(report, "groups", "group")]
    if len(report["categories"]) > 1:
        tables.append(group_table(report, "categories", "category"))
    summary = f"Compared by {by}; a tie counts half. Skipped pairs: {report['skipped']:,}."
    summary += f"\nPairs that differ in a word that the model does not know: {report['differ_in_unknown_word']:,}."
    print(report_text(report, as_json, *(table.text() for table in tables), summary))
