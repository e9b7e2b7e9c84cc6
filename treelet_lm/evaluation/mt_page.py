"""The result of `mt` as one page that needs no other file."""

from html import escape
from typing import Any

import numpy as np

from treelet_lm.evaluation.mt import CAVEAT, Contest, MtResult
from treelet_lm.evaluation.panel import OURS, TITLES, Measure, Report, by_member
from treelet_lm.evaluation.report_tables import comparison_table, system_table
from treelet_lm.explaining.word_costs import COLOURS, coloured
from treelet_lm.judge.judge import Judge
from treelet_lm.lines.typed_words import typed_forms
from treelet_lm.reports.pages import fragment, html_table, whole_page
from treelet_lm.support.arrays import Array

_TITLE = "Fluency of MT output"
_TICKS = range(0, 101, 25)
_SEGMENTS_SHOWN = 10
_MARKS = "The phrases that counted most against a segment are marked, and pointing at one shows the chief reason."
# The figures behind these two are in docs/benchmarks.md, under "Finding errors".
_TRUST_COLOURS = (
    "Take the colours as hints. In English translations with an error of grammar, the reddest word lay in the error "
    "about one time in four, and a word picked by chance one time in six."
)
_TRUST_MARKS = (
    "Take the marks as hints of what was typical of the judge's bad examples, and not as errors. In English "
    "translations by other systems, they met an error of grammar no more often than a phrase picked by chance."
)
# A short segment's mean varies more, and a long one's sum. Times this power of the length, a gap varies alike for all.
# A judge weighs both sums and means.
_LENGTH_POWER = {Measure.FLUENCY: 0.5, Measure.SLOR: 0.5, Measure.LOG_PROB: -0.5, Measure.JUDGE: -0.25}


def mt_page(result: MtResult) -> str:
    members, comparisons, contest = by_member(result.report), comparison_table(result.report), result.contests[OURS]
    rival, rival_wins = "the reference", "the reference wins"
    if not contest.has_reference:
        rival, rival_wins = "the longest fluent output", "another system wins"
    legend = f"{_MARKS} {_TRUST_MARKS}" if result.panel.judge else f"{COLOURS} {_TRUST_COLOURS}"
    body = f"""<div class="report"><h1>{_TITLE}</h1>
        <p><strong>{escape(result.report["verdict"])}</strong> {escape(result.summary)}</p>
        <p class="caveat">{escape(CAVEAT)}</p>
        <h2>How often {rival_wins}</h2>
        <p>Segments are compared by {contest.by.label}. The less often {rival_wins}, the more fluent the system; at 50%
        the two are level. Output loses if it is blank, or under half or over twice as long as {rival}. A tie counts
        half. Intervals are 95%, by the bootstrap.</p>
        {system_table(result.report).html()}
        <div class="intervals">{_plot(members)}</div>
        {"<h2>Paired tests</h2>" + comparisons.html() if comparisons.rows else ""}
        <h2>Least fluent segments</h2>
        <p>Those that fall furthest behind, for their length. {legend}</p>
        {"".join(_least_fluent(result, at) for at in contest.systems)}</div>"""
    return whole_page(_TITLE, fragment(body, *(one["signature"] for one in members.values())))


def _plot(members: dict[str, Report]) -> str:
    """A dot for each accuracy, on its interval. Widths are percentages, so that the plot fits any window."""
    rules = "".join(f'<line class="rule at-{x}" x1="{x}%" x2="{x}%" y2="100%"/>' for x in _TICKS)
    rows = []
    for at, system in enumerate(members[OURS]["systems"]):
        marks = ""
        for place, (member, report) in enumerate(members.items()):
            accuracy, (low, high) = report["systems"][at]["accuracy"], report["systems"][at]["interval"]
            y = 18 + 14 * place - 7 * (len(members) - 1)
            marks += (
                f'<g class="{member}"><title>{TITLES[member]}: {accuracy:.1%}</title>'
                f'<line x1="{low:.2%}" x2="{high:.2%}" y1="{y}" y2="{y}"/>'
                f'<circle cx="{accuracy:.2%}" cy="{y}" r="4.5"/></g>'
            )
        rows.append(f'<div>{escape(system["name"])}</div><svg height="36">{rules}{marks}</svg>\n')
    legend = " ".join(f'<span class="{member}">{TITLES[member]}</span>' for member in members)
    ticks = "".join(f'<text x="{x}%" y="14">{x}%</text>' for x in _TICKS)
    return f'{"".join(rows)}<div class="legend">{legend}</div><svg height="20">{ticks}</svg>'


def worst_segments(contest: Contest, at: int, judged: Array) -> list[tuple[int, int]]:
    """A system's segments that lose, the worst first, each with the text that does best there.

    They are ranked by how far they fall behind, since a headline is hard for any system.
    """
    rivals, own = contest.rivals(at), contest.scores[at]
    theirs = np.array([contest.values(rival) for rival in rivals])
    gap = (theirs.max(axis=0) - own.by(contest.by)) * (own.words + 1.0) ** _LENGTH_POWER[contest.by]
    lines = np.flatnonzero(judged & (gap > 0))
    return [(line, rivals[theirs[:, line].argmax()]) for line in lines[np.argsort(-gap[lines], kind="stable")].tolist()]


def _least_fluent(result: MtResult, at: int) -> str:
    contest, panel = result.contests[OURS], result.panel

    def cells(text: int, line: int) -> tuple[str, str]:
        segment, score = result.texts[text].lines[line], f"{contest.scores[text].by(contest.by)[line]:.2f}"
        if panel.judge:
            return _marked(panel.judge, segment, panel.keywords) if text == at else escape(segment), score
        return coloured(panel.model.explain(segment, **panel.keywords).analyses[0].words), score

    worst = worst_segments(contest, at, result.judged)[:_SEGMENTS_SHOWN]
    rows = [[str(line + 1), *cells(at, line), *cells(rival, line)] for line, rival in worst]
    header = ["line", "output", "score", "reference" if contest.has_reference else "the best other output", "score"]
    table = html_table("segments", header, rows, [1, 3])
    return f"<h3>{escape(result.texts[at].name)}</h3>{table if rows else '<p>None.</p>'}"


def _marked(judge: Judge, segment: str, settings: dict[str, Any]) -> str:
    """As HTML, and spelled as it was typed."""
    tokens, marks = judge.marks(segment, **settings)
    typed = typed_forms(segment, tokens, tokenized=False)
    pieces = [escape(form) for form, _ in typed]
    for begin, end, log_odds, reason in marks:
        pieces[begin] = f'<mark title="{log_odds:+.2f}, chiefly for: {escape(reason)}">{pieces[begin]}'
        pieces[end - 1] += "</mark>"
    return "".join(piece + " " * is_spaced for piece, (_, is_spaced) in zip(pieces, typed, strict=True)).rstrip()
