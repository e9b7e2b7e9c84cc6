"""An explanation as HTML that needs no other file, with the trees drawn."""

from collections.abc import Sequence
from html import escape

from treelet_lm.explaining.analysis import Analysis, Step, notable_differences
from treelet_lm.explaining.drawing import DEEPEST_DRAWN, Node, drawn, fragment
from treelet_lm.explaining.text import LEGEND, branches, compared, described, signed, summary, verdict
from treelet_lm.explaining.words import COLOURS, coloured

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
    rows = "".join(
        f'<tr><td class="number">{step.cost:.2f}</td><td>{branch}{escape(described(step))}</td></tr>\n'
        for step, branch in zip(steps, branches(steps), strict=True)
    )
    return (
        f'<section>\n<h2>{coloured(analysis.words)}</h2>\n<p class="aside">{summary(analysis)}</p>\n'
        f"{drawn(nodes)}\n"
        f"<details{'' if is_drawn else ' open'}><summary>Every step</summary>\n"
        f'<div class="wide"><table class="outline">\n{rows}</table></div></details>\n</section>\n'
    )


def _comparison(first: Analysis, second: Analysis) -> str:
    rows = [
        f'<tr><td class="number {"dear" if extra > 0 else "cheap"}">{signed(extra)}</td>'
        f'<td class="number">{own}</td><td>{escape(step)}</td>'
        f'<td class="number">{its}</td><td>{escape(other)}</td></tr>\n'
        for extra, own, step, its, other in compared(first, second)
    ]
    cost = '<th class="number">cost</th>'
    return (
        f'<h2>Where their trees part</h2>\n<p>{verdict(first, second)}</p>\n<div class="wide"><table>\n'
        f'<tr><th class="number">extra</th>{cost}<th>first</th>{cost}<th>second</th></tr>\n'
        f"{''.join(rows)}</table></div>\n"
    )
