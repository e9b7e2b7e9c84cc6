"""The reports of the judging commands as tables, for the terminal and the page alike."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from treelet_lm.evaluation.judges import OURS, TITLES, Measure, Report, by_judge


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # the others hold numbers

    def text(self) -> str:
        rows = [self.header, *([" ".join(cell.split()) for cell in row] for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        pads = [str.ljust if at < self.text_columns else str.rjust for at in range(len(widths))]
        return "\n".join(
            "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)).rstrip()
            for row in rows
        )


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def fixed(number: float | None, places: int = 3) -> str:
    return "-" if number is None else f"{number:.{places}f}"


def _per_judge(report: Report, header: list[str], rows: Callable[[Report], list[list[str]]], names: int) -> Table:
    """With KenLM, each row is followed by its twin, and a column says whose it is."""
    judges = by_judge(report)
    if len(judges) == 1:
        return Table(header, rows(report), names)
    together = [
        [*(name if judge == OURS else "" for name in row[:names]), TITLES[judge], *row[names:]]
        for twins in zip(*map(rows, judges.values()), strict=True)
        for judge, row in zip(judges, twins, strict=True)
    ]
    return Table([*header[:names], "model", *header[names:]], together, names + 1)


def system_table(report: Report) -> Table:
    mean = "mean_log10_prob" if report["by"] == Measure.LOG_PROB else f"mean_{report['by']}"

    def rows(result: Report) -> list[list[str]]:
        listed = [
            [
                system["name"],
                percent(system["accuracy"]),
                "{:.1%} to {:.1%}".format(*system["interval"]),
                fixed(system[mean]),
                *(f"{system[key]:,}" for key in ("ties", "blank", "oovs")),
                *(fixed(system[key], 1) for key in ("bleu", "chrf")),
            ]
            for system in result["systems"]
        ]
        reference = result["reference"]
        return [*listed, ["(reference)", "", "", fixed(reference[mean]), "", "", f"{reference['oovs']:,}", "", ""]]

    label = Measure(report["by"]).label
    header = ["system", "reference wins", "95% interval", f"mean {label}", "ties", "blank", "OOVs", "BLEU", "chrF"]
    return _per_judge(report, header, rows, 1)


def comparison_table(report: Report) -> Table:
    def rows(result: Report) -> list[list[str]]:
        return [
            [
                test["first"],
                test["second"],
                f"{test['difference']:+.1%}",
                "{:+.1%} to {:+.1%}".format(*test["interval"]),
                fixed(test["p_value"]),
            ]
            for test in result["comparisons"]
        ]

    return _per_judge(report, ["system A", "system B", "A - B", "95% interval", "p"], rows, 2)


def group_table(report: Report, key: str, title: str) -> Table:
    """`key` is `groups` or `categories`. The last row is of all pairs."""
    judges = by_judge(report)
    tallies = [(name, [result[key][name] for result in judges.values()]) for name in report[key]]
    rows = [
        [
            name,
            f"{row[0]['pairs']:,}",
            *(cell for one in row for cell in (percent(one["accuracy"]), f"{one['ties']:,}")),
        ]
        for name, row in [*(tallies if len(tallies) > 1 else []), ("all", list(judges.values()))]
    ]
    titles = ["accuracy"] if len(judges) == 1 else [TITLES[judge] for judge in judges]
    return Table([title, "pairs", *(cell for name in titles for cell in (name, "ties"))], rows)


def suite_table(report: Report) -> Table:
    """The last row is the mean over the suites."""
    judges = by_judge(report)

    def row(name: str, items: int, shares: Iterable[tuple[float, float]]) -> list[str]:
        return [name, f"{items:,}", *(percent(share) for pair in shares for share in pair)]

    rows = []
    for name, suite in report["suites"].items():
        twins = [result["suites"][name] for result in judges.values()]
        rows.append(row(name, suite["items"], ((one["accuracy"], one["predictions"][0]) for one in twins)))
    items = sum(suite["items"] for suite in report["suites"].values())
    rows.append(row("mean", items, ((one["accuracy"], one["first_accuracy"]) for one in judges.values())))
    titles = ["accuracy"] if len(judges) == 1 else [TITLES[judge] for judge in judges]
    return Table(["suite", "items", *(cell for name in titles for cell in (name, "first"))], rows)


def classification_table(report: Report) -> Table:
    rows = [
        [
            TITLES[judge],
            *(percent(result[key]) for key in ("accuracy", "baseline")),
            fixed(result["mcc"]),
            *(percent(result[key]) for key in ("pairwise_accuracy", "dev_accuracy")),
            fixed(result["threshold"], 4),
        ]
        for judge, result in by_judge(report).items()
    ]
    return Table(["model", "accuracy", "baseline", "MCC", "pairwise", "on dev", "threshold"], rows)


def rating_table(report: Report) -> Table:
    binary = {"auc": "AUC", "mcc_tuned": "MCC, tuned", "mcc": "cross-validated"} if "auc" in report else {}
    rows = [
        [
            TITLES[judge],
            fixed(result["pearson"]),
            "{:.3f} to {:.3f}".format(*result["interval"]),
            *(fixed(result[key]) for key in ("spearman", *binary)),
        ]
        for judge, result in by_judge(report).items()
    ]
    return Table(["model", "Pearson", "95% interval", "Spearman", *binary.values()], rows)


def tuning_table(report: Report) -> Table:
    keys = "bleu_before", "bleu_tuned", "bleu_cross_validated"
    rows = [
        [TITLES[judge], str(result["weight"]), *(fixed(result[key], 2) for key in keys)]
        for judge, result in by_judge(report).items()
    ]
    return Table(["model", "weight", "BLEU before", "tuned", "cross-validated"], rows)
