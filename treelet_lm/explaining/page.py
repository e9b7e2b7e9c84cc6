"""An explanation as HTML that needs no other file, with the trees drawn."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files
from typing import Any

from treelet_lm.explaining.analysis import Analysis, Step, notable_differences
from treelet_lm.explaining.text import (
    LEGEND,
    SMALL_DIFFERENCES,
    branches,
    cost_of,
    described,
    signed,
    summary,
    verdict,
)

_DEEPEST_DRAWN = 150  # svgling recurses, and browsers limit how deeply elements nest
_SMALLEST_SCALE = 0.65  # a tree shrinks this far to fit the page, and then scrolls
_COSTLIEST, _CLEARLY_MORE = 3, 0.5
_RED = "#e0452f"


def as_page(analyses: Sequence[Analysis], signature: str) -> str:
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(analyses[0].sentence)}</title>\n"
        "<style>:root { color-scheme: light dark; } body { margin: 1rem 1.5rem; }</style>\n"
        f"</head>\n<body>\n{as_fragment(analyses, signature)}\n</body>\n</html>\n"
    )


def as_fragment(analyses: Sequence[Analysis], signature: str) -> str:
    """Its styles touch nothing outside it, so it can stand in a notebook."""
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
    style = files("treelet_lm.explaining").joinpath("page.css").read_text("utf-8")
    # MathJax would read the text between two dollar signs as a formula.
    return (
        f'<div class="treelet-explanation tex2jax_ignore mathjax_ignore">\n<style>\n{style}</style>\n'
        f"{''.join(map(_section, analyses, marked))}{comparison}"
        f'<p class="aside">{LEGEND} Red marks {red}.<br>{escape(signature)}</p>\n</div>'
    )


def _section(analysis: Analysis, marked: Sequence[Step | None]) -> str:
    steps = analysis.steps
    is_drawn = max(step.depth for step in steps) <= _DEEPEST_DRAWN
    drawing = _drawing(steps, marked) if is_drawn else "<p>This tree is too deep to draw.</p>"
    rows = "".join(
        f'<tr><td class="number">{step.cost:.2f}</td><td>{branch}{escape(described(step))}</td></tr>\n'
        for step, branch in zip(steps, branches(steps), strict=True)
    )
    return (
        f'<section>\n<h2>{escape(analysis.sentence)}</h2>\n<p class="aside">{summary(analysis)}</p>\n'
        f'<div class="wide">{drawing}</div>\n'
        f"<details{'' if is_drawn else ' open'}><summary>Every step</summary>\n"
        f'<div class="wide"><table class="outline">\n{rows}</table></div></details>\n</section>\n'
    )


def _drawing(steps: Sequence[Step], marked: Sequence[Step | None]) -> str:
    from svgling.core import SANS, TreeLayout, TreeOptions, multiline_node

    def node(text: str, step: Step) -> Any:
        colour = _RED if step in marked else "currentColor"
        return multiline_node(f"{text}\n{step.cost:.2f}", options=TreeOptions(text_color=colour))

    path: list[list[Any]] = [[]]  # the open phrases, each a list of its label and its children
    for step in steps:
        drawn = [node(step.label, step)] if step.children else [step.label, node(step.word, step)]
        path[step.depth].append(drawn)
        path[step.depth + 1 :] = [drawn]
    options = TreeOptions(
        font_style=SANS,
        font_size=14,
        text_color="currentColor",
        average_glyph_width=1.6,
        leaf_padding=1,
        distance_to_daughter=1.5,
    )
    svg = TreeLayout(path[0][0], options=options).get_svg()
    svg["style"] += f"; min-width: calc({svg['width']} * {_SMALLEST_SCALE})"
    return svg.tostring()


def _comparison(first: Analysis, second: Analysis) -> str:
    def row(extra: float, cells: str) -> str:
        return f'<tr><td class="number {"dear" if extra > 0 else "cheap"}">{signed(extra)}</td>{cells}</tr>\n'

    def side(step: Step | None) -> str:
        return f'<td class="number">{cost_of(step)}</td><td>{escape(described(step))}</td>'

    differences, rest = notable_differences(first, second)
    rows = [
        *(row(one.extra, side(one.first) + side(one.second)) for one in differences),
        row(rest, f'<td></td><td colspan="3">{SMALL_DIFFERENCES}</td>'),
        row(first.tree_log10_prob - second.tree_log10_prob, '<td></td><td colspan="3">in all</td>'),
    ]
    cost = '<th class="number">cost</th>'
    return (
        f'<h2>Where their trees part</h2>\n<p>{verdict(first, second)}</p>\n<div class="wide"><table>\n'
        f'<tr><th class="number">extra</th>{cost}<th>first</th>{cost}<th>second</th></tr>\n'
        f"{''.join(rows)}</table></div>\n"
    )
