"""An explanation in plain text. The page uses the same wording."""

from collections.abc import Sequence

from treelet_lm.explaining.analysis import Analysis, Step, notable_differences
from treelet_lm.reports.tables import aligned

LEGEND = "A cost is minus a log10 probability, given what was generated before it. A tree's costs add up."
HEADER = ("extra", "cost", "first", "cost", "second")  # of a comparison

_EXTRA = "A word's extra is its cost beyond its unigram's. The largest shows where the sentence is least expected."
_BLOCKS_PER_COST, _LONGEST_BAR = 2, 12
_WIDEST_ROW = 100


def summary(analysis: Analysis) -> str:
    return (
        f"log10 probability {analysis.log10_prob:.2f}, fluency {analysis.fluency:.2f}; "
        f"the tree below has {analysis.tree_log10_prob:.2f}"
    )


def verdict(first: Analysis, second: Analysis) -> str:
    gap = first.log10_prob - second.log10_prob
    if abs(gap) < 0.005:
        return "The two sentences are equally probable, to two decimal places."
    return f"The {'first' if gap > 0 else 'second'} sentence is more probable, by {abs(gap):.2f} in log10."


def described(step: Step | None) -> str:
    if step is None:
        return ""
    spelled = f"; its spelling costs {step.spelling:.2f}" if step.spelling else ""
    return step.production + (f"  (unknown{spelled})" if step.is_unknown else "")


def _cost_of(step: Step | None) -> str:
    return f"{step.cost:.2f}" if step else ""


def signed(number: float) -> str:
    return f"{round(number, 2) + 0:+.2f}"  # adding zero turns -0.0 into 0.0


def branches(steps: Sequence[Step]) -> list[str]:
    """The lines that lead to each step, as `tree` draws folders."""
    prefixes, continues = [], [False] * max(step.depth for step in steps)
    for step in reversed(steps[1:]):
        level = step.depth - 1
        above = "".join("│ " if goes_on else "  " for goes_on in continues[:level])
        prefixes.append(above + ("├ " if continues[level] else "└ "))
        continues[level:] = [True] + [False] * (len(continues) - step.depth)
    return ["", *reversed(prefixes)]


def as_text(analyses: Sequence[Analysis], in_colour: bool = False) -> str:
    """Colour is for a terminal."""
    blocks = [_tree(analysis, in_colour) for analysis in analyses]
    if len(analyses) == 2:
        rows = [(signed(extra), *cells) for extra, *cells in compared(*analyses)]
        blocks += [f"{verdict(*analyses)} Where their trees part:", aligned([HEADER, *rows], [2, 4])]
    return "\n\n".join([*blocks, f"{LEGEND}\n{_EXTRA}"])


def _tree(analysis: Analysis, in_colour: bool) -> str:
    sentence = " ".join(_for_terminal(*word) for word in analysis.words) if in_colour else analysis.sentence
    lines = [sentence, summary(analysis), "", *_word_rows(analysis), "  cost"]
    for step, branch in zip(analysis.steps, branches(analysis.steps), strict=True):
        bar = "▇" * min(round(step.cost * _BLOCKS_PER_COST), _LONGEST_BAR)
        lines.append(f"{step.cost:6.2f} {bar:{_LONGEST_BAR}} {branch}{described(step)}")
    return "\n".join([*lines, f"{-analysis.tree_log10_prob:6.2f} in all"])


def _for_terminal(word: str, extra: float) -> str:
    code = "1;31" if extra > 1 else "31" if extra > 0.3 else "34" if extra < -1.5 else "0"  # bold red, red, blue, plain
    return f"\x1b[{code}m{word}\x1b[0m"


def _word_rows(analysis: Analysis) -> list[str]:
    """The words above their costs, wrapped, with a blank line after each two rows."""
    blocks = [("word ", "extra")]
    for word, extra in analysis.words:
        if len(blocks[-1][0]) + len(word) > _WIDEST_ROW:
            blocks.append(("word ", "extra"))
        width, (words, costs) = max(len(word), len(signed(extra))), blocks[-1]
        blocks[-1] = f"{words}  {word:>{width}}", f"{costs}  {signed(extra):>{width}}"
    return [line for block in blocks for line in (*block, "")]


def compared(first: Analysis, second: Analysis) -> list[tuple[float, str, str, str, str]]:
    """Rows of a difference, and each tree's cost and step. The last two rows are sums."""
    differences, rest = notable_differences(first, second)
    rows = [
        (one.extra, _cost_of(one.first), described(one.first), _cost_of(one.second), described(one.second))
        for one in differences
    ]
    total = first.tree_log10_prob - second.tree_log10_prob
    return [*rows, (rest, "", "all smaller differences", "", ""), (total, "", "in all", "", "")]
