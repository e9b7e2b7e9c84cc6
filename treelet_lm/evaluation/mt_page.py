"""The result of `mt` as one page that needs no other file."""

from html import escape

import numpy as np

from treelet_lm.evaluation.mt import CAVEAT, MtResult
from treelet_lm.evaluation.panel import OURS, TITLES, Measure, Report, by_judge
from treelet_lm.evaluation.report_tables import comparison_table, system_table
from treelet_lm.explaining.word_costs import COLOURS, coloured
from treelet_lm.reports.pages import fragment, html_table, whole_page

_TITLE = "Fluency of MT output"
_TICKS = range(0, 101, 25)
_SEGMENTS_SHOWN = 10


def mt_page(result: MtResult) -> str:
    judges, comparisons = by_judge(result.report), comparison_table(result.report)
    body = f"""<div class="report"><h1>{_TITLE}</h1>
        <p>{escape(result.summary)}</p>
        <p class="caveat">{escape(CAVEAT)}</p>
        <h2>How often the reference wins</h2>
        <p>Segments are compared by {Measure(result.report["by"]).label}. The less often the reference wins, the more
        fluent the system; at 50% the two are level. Output loses if it is blank, or under half or over twice as long
        as its reference. A tie counts half. Intervals are 95%, by the bootstrap.</p>
        {system_table(result.report).html()}
        <div class="intervals">{_plot(judges)}</div>
        {"<h2>Paired tests</h2>" + comparisons.html() if comparisons.rows else ""}
        <h2>Least fluent segments</h2>
        <p>Those that fall furthest below their reference, blank ones aside. {COLOURS}</p>
        {"".join(_least_fluent(result, at) for at in range(1, len(result.texts)))}</div>"""
    return whole_page(_TITLE, fragment(body, *(one["signature"] for one in judges.values())))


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


def _least_fluent(result: MtResult, at: int) -> str:
    """Ranked by how far the output falls below its reference, since a headline is hard for any system."""
    scores = {text: result.scores[OURS][text].by(result.report["by"]) for text in (0, at)}
    gap = np.where(result.judged & ~np.isnan(scores[at]), scores[0] - scores[at], 0)

    def cells(text: int, line: int) -> tuple[str, str]:
        [analysis] = result.panel.model.explain(result.texts[text].lines[line], **result.panel.keywords).analyses
        return coloured(analysis.words), f"{scores[text][line]:.2f}"

    worst = np.argsort(-gap, kind="stable")[:_SEGMENTS_SHOWN]
    rows = [[str(line + 1), *cells(at, line), *cells(0, line)] for line in worst if gap[line] > 0]
    table = html_table("segments", ["line", "output", "score", "reference", "score"], rows, [1, 3])
    return f"<h3>{escape(result.texts[at].name)}</h3>{table if rows else '<p>None.</p>'}"
