import re
from difflib import SequenceMatcher
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from treelet_lm import sample
from treelet_lm.cli.options import Jobs

if TYPE_CHECKING:
    from rich.table import Table
    from rich.text import Text

    from treelet_lm.incremental.surprisal import Surprisal
    from treelet_lm.lines.records import Record
    from treelet_lm.model.model import Model

_SAMPLE = Path(sample.__file__).parent
_SENTENCE = "The cat chased a mouse into the barn."
_TREE = "(S (NP (CD 12) (NNS owls)) (VP (MD will) (VP (VB hunt) (NP (NN tonight)))))"
_PIECES = re.compile(r"[^\s()]+|.")


def run(
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="MODEL", help="Keep the model.")] = None,
    jobs: Jobs = None,
) -> None:
    """Train on a small sample treebank, then transform, parse, score and read word by word. Needs no network."""
    from nltk.tree import TreePrettyPrinter
    from rich.console import Console

    from treelet_lm.commands.description import describe
    from treelet_lm.training.train import train

    console = Console(highlight=False, markup=False)

    def section(title: str, *parts: Any) -> None:
        console.print(f"\n{title}", style="bold cyan")
        for part in parts:
            console.print(part)

    model = train(_SAMPLE / "treebank.mrg", output=output, jobs=jobs)
    training = describe(model)["training"]
    section(
        "1. Train",
        f"On the sample treebank: {training['sentences']:,} trees, {training['words']:,} words. It is "
        "model-labelled and mostly built from templates, so it shows the method and is no test of it.",
    )
    section("2. Transform each tree, so that its labels say more", _steps(model))
    tree, log10_prob = model.parse(_SENTENCE)[0]
    section("3. Parse a sentence", f"{_SENTENCE}  (log10 probability of this tree: {log10_prob:.2f})\n")
    console.print(TreePrettyPrinter(tree).text(unicodelines=True, maxwidth=80).rstrip(), soft_wrap=True)
    lines = (_SAMPLE / "pairs.txt").read_text("utf-8").splitlines()
    records = list(model.score_batch([sentence for line in lines for sentence in line.split("\t")], jobs=jobs))
    pairs = list(zip(records[::2], records[1::2], strict=True))
    wins = sum(good.log10_prob > bad.log10_prob for good, bad in pairs)  # type: ignore[operator]
    section(
        "4. Score sentences, summing over their trees",
        _pairs(pairs),
        f"The grammatical sentence is the more probable in {wins} of {len(pairs)} pairs.",
    )
    section(
        "5. Read word by word",
        "A word's surprisal, in bits, says how unexpected it is after the words before it.",
        _surprisals(*(model.surprisal(record.sentence) for record in pairs[2])),
    )
    section(
        "Next, on a real treebank and text, which are for non-commercial use",
        "  python -m nltk.downloader treebank brown",
        "  treelet-lm train nltk:treebank nltk:brown -o news.tlm",
        '  echo "Stocks fell on Monday." | treelet-lm score news.tlm',
    )


def _steps(model: "Model") -> "Table":
    """A tree, and then each transform that changes it, with the tree after that."""
    from rich.table import Column, Table

    from treelet_lm.corpus.treebank import parse_trees
    from treelet_lm.corpus.writing import format_trees

    table, trees = Table(Column(style="dim", no_wrap=True), Column(), box=None, show_header=False), parse_trees(_TREE)
    table.add_row("input", before := format_trees(trees)[0])
    for name, after in model.contents.pipeline.steps(trees):
        if (tree := format_trees(after)[0]) != before:
            table.add_row(name, _with_changes(before, tree, "bold yellow"))
            before = tree
    return table


def _pairs(pairs: list[tuple["Record", "Record"]]) -> "Table":
    from rich import box
    from rich.table import Column, Table

    numbers = (Column(name, justify="right") for name in ("log10 prob", "fluency"))
    table = Table("", "sentence", *numbers, "", box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), show_edge=False)
    for good, bad in pairs:
        verdict = "right" if good.log10_prob > bad.log10_prob else "wrong"  # type: ignore[operator]
        for record, other, mark, colour in ((good, bad, "", "green"), (bad, good, "*", "red")):
            text = _with_changes(other.sentence, record.sentence, f"bold {colour}")
            table.add_row(mark, text, f"{record.log10_prob:.2f}", f"{record.fluency:.2f}", "" if mark else verdict)
        table.add_section()
    return table


def _surprisals(good: list["Surprisal"], bad: list["Surprisal"]) -> "Table":
    from rich import box
    from rich.table import Column, Table

    columns = [column for name in ("grammatical", "broken") for column in (name, Column("bits", justify="right"), "")]
    table = Table(*columns, box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1), show_edge=False)
    for rows in zip(good, bad, strict=True):
        shown = [(row.token, row.surprisal or 0.0) for row in rows]
        cells = [cell for word, bits in shown for cell in (word, f"{bits:.1f}", "█" * round(bits))]
        table.add_row(*cells, style="bold yellow" if rows[0].token != rows[1].token else None)
    return table


def _with_changes(before: str, after: str, style: str) -> "Text":
    """`after`, with `style` on the words and labels that `before` lacks."""
    from rich.text import Text

    text, pieces = Text(), _PIECES.findall(after)
    for kind, _, _, begin, end in SequenceMatcher(None, _PIECES.findall(before), pieces, False).get_opcodes():
        text.append("".join(pieces[begin:end]), None if kind == "equal" else style)
    return text
