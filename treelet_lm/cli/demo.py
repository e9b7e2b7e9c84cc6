import re
from difflib import SequenceMatcher
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from treelet_lm.cli.options import Jobs, Quiet

if TYPE_CHECKING:
    from rich.table import Table
    from rich.text import Text

    from treelet_lm.evaluation.demo import Demo

_PIECES = re.compile(r"[^\s()]+|.")


def run(
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="MODEL", help="Keep the model.")] = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Train on a small sample treebank, then transform, parse and score. Needs no network."""
    from nltk.tree import TreePrettyPrinter
    from rich.console import Console

    from treelet_lm.evaluation.demo import demo

    shown, console = demo(output, jobs), Console(highlight=False, markup=False)

    def section(title: str, *parts: Any) -> None:
        console.print(f"\n{title}", style="bold cyan")
        for part in parts:
            console.print(part)

    training = shown.described["training"]
    section(
        "1. Train",
        f"On the sample treebank: {training['sentences']:,} trees, {training['words']:,} words. It is "
        "model-labelled and mostly built from templates, so it shows the method and is no test of it.",
    )
    section("2. Transform each tree, so that its labels say more", _steps(shown))
    tree, log10_prob = shown.parse
    section("3. Parse a sentence", f"{shown.sentence}  (log10 probability of this tree: {log10_prob:.2f})\n")
    console.print(TreePrettyPrinter(tree).text(unicodelines=True, maxwidth=80).rstrip(), soft_wrap=True)
    wins = sum(good.log10_prob > bad.log10_prob for good, bad in shown.pairs)  # type: ignore[operator]
    section(
        "4. Score sentences, summing over their trees",
        _pairs(shown),
        f"The grammatical sentence is the more probable in {wins} of {len(shown.pairs)} pairs.",
    )
    section(
        "Next, on a real treebank",
        "  python -m nltk.downloader treebank",
        "  treelet-lm train nltk:treebank -o wsj.tlm",
        '  echo "Stocks fell on Monday." | treelet-lm score wsj.tlm',
    )


def _steps(shown: "Demo") -> "Table":
    from rich.table import Column, Table

    table = Table(Column(style="dim", no_wrap=True), Column(), box=None, show_header=False)
    table.add_row("input", before := shown.tree)
    for name, tree in shown.steps:
        table.add_row(name, _with_changes(before, tree, "bold yellow"))
        before = tree
    return table


def _pairs(shown: "Demo") -> "Table":
    from rich import box
    from rich.table import Column, Table

    numbers = (Column(name, justify="right") for name in ("log10 prob", "fluency"))
    table = Table("", "sentence", *numbers, "", box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), show_edge=False)
    for good, bad in shown.pairs:
        verdict = "right" if good.log10_prob > bad.log10_prob else "wrong"  # type: ignore[operator]
        for record, other, mark, colour in ((good, bad, "", "green"), (bad, good, "*", "red")):
            text = _with_changes(other.sentence, record.sentence, f"bold {colour}")
            table.add_row(mark, text, f"{record.log10_prob:.2f}", f"{record.fluency:.2f}", "" if mark else verdict)
        table.add_section()
    return table


def _with_changes(before: str, after: str, style: str) -> "Text":
    """`after`, with `style` on the words and labels that `before` lacks."""
    from rich.text import Text

    text, pieces = Text(), _PIECES.findall(after)
    for kind, _, _, begin, end in SequenceMatcher(None, _PIECES.findall(before), pieces, False).get_opcodes():
        text.append("".join(pieces[begin:end]), None if kind == "equal" else style)
    return text
