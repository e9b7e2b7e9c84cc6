"""The reports of the judging commands as tables, for the terminal and the page alike."""

import json
from collections.abc import Callable
from html import escape
from typing import NamedTuple

from treelet_lm.evaluation.panel import OURS, TITLES, Measure, Report, by_member
from treelet_lm.reports.pages import html_table
from treelet_lm.reports.tables import aligned

Columns = dict[str, tuple[str, str]]  # by title: the key of a cell's value, and its format
_NAME, _COUNT, _SHARE, _FIXED = "{}", "{:,}", "{:.1%}", "{:.3f}"


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # the others hold numbers

    def text(self) -> str:
        rows = [self.header, *([" ".join(cell.split()) for cell in row] for row in self.rows)]
        return aligned(rows, range(self.text_columns))

    def html(self) -> str:
        return html_table("", self.header, (list(map(escape, row)) for row in self.rows), range(self.text_columns))


def report_text(report: Report, as_json: bool, *parts: Table | str) -> str:
    """The report as JSON, or else these tables and paragraphs, and the signatures."""
    if as_json:
        return json.dumps(report, indent=2, ensure_ascii=False)
    paragraphs = [one if isinstance(one, str) else one.text() for one in parts if isinstance(one, str) or one.rows]
    signatures = [f"signature: {result['signature']}" for result in by_member(report).values()]
    return "\n\n".join([*paragraphs, "\n".join(signatures)])


def _cells(entry: Report, columns: Columns) -> list[str]:
    """A value that the entry lacks is blank, and None is a dash."""
    return [
        "" if key not in entry else "-" if entry[key] is None else form.format(entry[key])
        for key, form in columns.values()
    ]


def _stacked(report: Report, columns: Columns, names: int, entries: Callable[[Report], list[Report]]) -> Table:
    """A row for each member under each entry. The first `names` columns name the entry, and the next the member."""
    members, header = by_member(report), list(columns)
    rows = [[_cells(entry, columns) for entry in entries(result)] for result in members.values()]
    if len(members) == 1 and names:
        return Table(header, rows[0], names)
    together = [
        [*(name if member == OURS else "" for name in row[:names]), TITLES[member], *row[names:]]
        for twins in zip(*rows, strict=True)
        for member, row in zip(members, twins, strict=True)
    ]
    return Table([*header[:names], "model", *header[names:]], together, names + 1)


def _side_by_side(report: Report, columns: Columns, entries: Callable[[Report], list[Report]]) -> Table:
    """A row for each entry: its name and size, and then the last two columns for each member."""
    members, (name, size, accuracy, last) = by_member(report), columns
    rows = [[_cells(entry, columns) for entry in entries(result)] for result in members.values()]
    titles = [accuracy] if len(members) == 1 else [TITLES[member] for member in members]
    together = [[*twins[0][:2], *(cell for row in twins for cell in row[2:])] for twins in zip(*rows, strict=True)]
    return Table([name, size, *(cell for title in titles for cell in (title, last))], together)


def system_table(report: Report) -> Table:
    measures, has_reference = [Measure(one["by"]) for one in by_member(report).values()], bool(report["reference"])
    columns = {
        "system": ("name", _NAME),
        "reference wins" if has_reference else "others win": ("accuracy", _SHARE),
        "95% interval": ("interval", "{0[0]:.1%} to {0[1]:.1%}"),
        **{f"mean {measure.label}": (f"mean_{measure.column}", _FIXED) for measure in measures},
        **{title: (title.lower().replace(" ", "_"), _COUNT) for title in ("ties", "blank", "wrong length", "OOVs")},
    }
    if not has_reference:
        return _stacked(report, columns, 1, lambda one: one["systems"])
    columns |= {title: (title.lower(), "{:.1f}") for title in ("BLEU", "chrF")}
    return _stacked(report, columns, 1, lambda one: [*one["systems"], one["reference"] | {"name": "(reference)"}])


def comparison_table(report: Report) -> Table:
    columns = {
        "system A": ("first", _NAME),
        "system B": ("second", _NAME),
        "A - B": ("difference", "{:+.1%}"),
        "95% interval": ("interval", "{0[0]:+.1%} to {0[1]:+.1%}"),
        "p": ("p_value", _FIXED),
    }
    return _stacked(report, columns, 2, lambda result: result["comparisons"])


def group_table(report: Report, key: str, title: str) -> Table:
    """`key` is `groups` or `categories`. The last row is of all pairs."""

    def entries(result: Report) -> list[Report]:
        tallies = [tally | {"name": name} for name, tally in result[key].items()]
        return [*(tallies if len(tallies) > 1 else []), result | {"name": "all"}]

    columns = {"pairs": ("pairs", _COUNT), "accuracy": ("accuracy", _SHARE), "ties": ("ties", _COUNT)}
    return _side_by_side(report, {title: ("name", _NAME)} | columns, entries)


def suite_table(report: Report) -> Table:
    """The last row is the mean over the suites."""

    def entries(result: Report) -> list[Report]:
        named = result["suites"].items()
        suites = [one | {"name": name, "first_accuracy": one["predictions"][0]} for name, one in named]
        return [*suites, result | {"name": "mean", "items": sum(one["items"] for one in suites)}]

    shares = {"accuracy": ("accuracy", _SHARE), "first": ("first_accuracy", _SHARE)}
    return _side_by_side(report, {"suite": ("name", _NAME), "items": ("items", _COUNT)} | shares, entries)


def classification_table(report: Report) -> Table:
    columns = {
        "accuracy": ("accuracy", _SHARE),
        "baseline": ("baseline", _SHARE),
        "MCC": ("mcc", _FIXED),
        "pairwise": ("pairwise_accuracy", _SHARE),
        "on dev": ("dev_accuracy", _SHARE),
        "threshold": ("threshold", "{:.4f}"),
    }
    return _stacked(report, {title: one for title, one in columns.items() if one[0] in report}, 0, lambda one: [one])


def feature_table(report: Report) -> Table:
    """A judge's heaviest features. It has no rows if there is no judge."""
    rows = [[one["feature"], f"{one['weight']:+.2f}"] for one in report.get("heaviest", ())]
    return Table(["the features that weigh most, for a line and against it", "log odds"], rows)


def rating_table(report: Report) -> Table:
    keys = {"Spearman": "spearman", "AUC": "auc", "MCC, tuned": "mcc_tuned", "cross-validated": "mcc"}
    columns = {"Pearson": ("pearson", _FIXED), "95% interval": ("interval", "{0[0]:.3f} to {0[1]:.3f}")}
    columns |= {title: (key, _FIXED) for title, key in keys.items() if key in report}
    return _stacked(report, columns, 0, lambda result: [result])


def tuning_table(report: Report) -> Table:
    keys = {"BLEU before": "bleu_before", "tuned": "bleu_tuned", "cross-validated": "bleu_cross_validated"}
    columns = {"weight": ("weight", _NAME), "word penalty": ("word_penalty", _NAME)}
    columns |= {title: (key, "{:.2f}") for title, key in keys.items()}
    return _stacked(report, columns, 0, lambda result: [result])
