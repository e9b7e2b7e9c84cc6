"""An explanation as HTML that needs no other file, with the trees drawn."""

from collections.abc import Sequence
from html import escape

from treelet_lm.explaining.analysis import Analysis, Step, notable_differences
from treelet_lm.explaining.text import HEADER, LEGEND, branches, compared, described, signed, summary, verdict
from treelet_lm.explaining.tree_svg import DEEPEST_DRAWN, Node, drawn
from treelet_lm.explaining.word_costs import COLOURS, coloured
from treelet_lm.reports.pages import fragment, html_table

_COSTLIEST, _CLEARLY_MORE = 3, 0.5


def as_fragment(analyses: Sequence[Analysis], signature: str) -> str:
    if len(analyses) == 2:
        differences = notable_differences(*analyses)[0]
        marked = [
            [one.first for one in differences if one.extra < -_CLEARLY_MORE],
            [one.second for one in differences if one.extra > _CLEARLY_MORE],
        ]
        comparison, red = _comparison(*analyses), "what costs clearly more than in the other tree"
    else:
        marked = [[*sorted(analyses[0].steps, key=lambda step: -step.cost)[:_COSTLIEST]]]
        comparison, red = "", "the costliest steps"
    legend = f"{COLOURS} {LEGEND} In a tree, red marks {red}."
    return fragment("".join(map(_section, analyses, marked)) + comparison, legend, signature)


def _section(analysis: Analysis, marked: Sequence[Step | None]) -> str:
    steps = analysis.steps
    is_drawn = max(step.depth for step in steps) <= DEEPEST_DRAWN
    nodes = [
        Node(step.label, step.depth, None if step.children else step.word, f"{step.cost:.2f}", step in marked)
        for step in steps
    ]
    rows = [
        (f"{step.cost:.2f}", line + escape(described(step))) for step, line in zip(steps, branches(steps), strict=True)
    ]
    return (
        f'<section>\n<h2>{coloured(analysis.words)}</h2>\n<p class="aside">{summary(analysis)}</p>\n{drawn(nodes)}\n'
        f"<details{'' if is_drawn else ' open'}><summary>Every step</summary>\n"
        f"{html_table('outline', [], rows, [1])}</details>\n</section>\n"
    )


def _comparison(first: Analysis, second: Analysis) -> str:
    rows = [
        (f'<span class="{"dear" if extra > 0 else "cheap"}">{signed(extra)}</span>', *map(escape, cells))
        for extra, *cells in compared(first, second)
    ]
    return f"<h2>Where their trees part</h2>\n<p>{verdict(first, second)}</p>\n{html_table('', HEADER, rows, [2, 4])}"
