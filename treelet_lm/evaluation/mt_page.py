"""The result of `mt` as one page that needs no other file."""

from html import escape
from importlib.resources import files
from string import Template

import numpy as np

from treelet_lm.evaluation.judges import OURS, TITLES, Measure, Report, by_judge
from treelet_lm.evaluation.mt import CAVEAT, MtResult
from treelet_lm.evaluation.tables import Table, comparison_table, system_table
from treelet_lm.explaining.words import COLOURS, coloured

LEAST_FLUENT = 10

_TICKS = range(0, 101, 25)
_SEGMENT_HEADER = ["line", "output", "score", "reference", "score"]
_SEGMENT_KINDS = ["number", "text", "number", "text", "number"]


def mt_page(result: MtResult, least_fluent: int = LEAST_FLUENT) -> str:
    judges, comparisons = by_judge(result.report), comparison_table(result.report)
    return Template(files(__package__).joinpath("mt_page.html").read_text("utf-8")).substitute(
        summary=escape(result.summary),
        measure=Measure(result.report["by"]).label,
        colours=COLOURS,
        caveat=escape(CAVEAT),
        systems=_figures(system_table(result.report)),
        plot=_plot(judges),
        comparisons=f"<h2>Paired tests</h2>{_figures(comparisons)}" if comparisons.rows else "",
        segments="".join(_least_fluent(result, at, least_fluent) for at in range(1, len(result.texts))),
        signatures="".join(f"<p>{escape(one['signature'])}</p>" for one in judges.values()),
    )


def _table(name: str, header: list[str], rows: list[list[str]], kinds: list[str]) -> str:
    """The cells are HTML."""

    def row(cells: list[str], tag: str) -> str:
        marked = (f'<{tag} class="{kind}">{cell}</{tag}>' for cell, kind in zip(cells, kinds, strict=True))
        return f"<tr>{''.join(marked)}</tr>\n"

    body = "".join(row(cells, "td") for cells in rows)
    return f'<div class="{name}"><table><thead>{row(header, "th")}</thead><tbody>{body}</tbody></table></div>'


def _figures(table: Table) -> str:
    kinds = ["text" if at < table.text_columns else "number" for at in range(len(table.header))]
    return _table("figures", table.header, [list(map(escape, row)) for row in table.rows], kinds)


def _plot(judges: dict[str, Report]) -> str:
    """A dot for each accuracy, on its interval. Widths are percentages, so that the plot fits any window."""
    rules = "".join(f'<line class="rule at-{x}" x1="{x}%" x2="{x}%" y2="100%"/>' for x in _TICKS)
    rows = []
    for at, system in enumerate(judges[OURS]["systems"]):
        marks = ""
        for place, (judge, report) in enumerate(judges.items()):
            accuracy, (low, high) = report["systems"][at]["accuracy"], report["systems"][at]["interval"]
            y = 18 + 14 * place - 7 * (len(judges) - 1)
            marks += (
                f'<g class="{judge}"><title>{TITLES[judge]}: {accuracy:.1%}</title>'
                f'<line x1="{low:.2%}" x2="{high:.2%}" y1="{y}" y2="{y}"/>'
                f'<circle cx="{accuracy:.2%}" cy="{y}" r="4.5"/></g>'
            )
        rows.append(f'<div>{escape(system["name"])}</div><svg height="36">{rules}{marks}</svg>\n')
    legend = " ".join(f'<span class="{judge}">{TITLES[judge]}</span>' for judge in judges)
    ticks = "".join(f'<text x="{x}%" y="14">{x}%</text>' for x in _TICKS)
    return f'{"".join(rows)}<div class="legend">{legend}</div><svg height="20">{ticks}</svg>'


def _least_fluent(result: MtResult, at: int, limit: int) -> str:
    """Ranked by how far the output falls below its reference, since a headline is hard for any system."""
    reference, output = (result.scores[OURS][text].by(result.report["by"]) for text in (0, at))
    gap = np.where(result.judged & ~np.isnan(output), reference - output, 0)
    rows = [
        [
            str(line + 1),
            _coloured(result, at, line),
            f"{output[line]:.2f}",
            _coloured(result, 0, line),
            f"{reference[line]:.2f}",
        ]
        for line in np.argsort(-gap, kind="stable")[:limit]
        if gap[line] > 0
    ]
    table = _table("segments", _SEGMENT_HEADER, rows, _SEGMENT_KINDS)
    return f"<h3>{escape(result.texts[at].name)}</h3>{table if rows else '<p>None.</p>'}"


def _coloured(result: MtResult, at: int, line: int) -> str:
    [analysis] = result.panel.model.explain(result.texts[at].lines[line], **result.panel.keywords).analyses
    return coloured(analysis.words)
