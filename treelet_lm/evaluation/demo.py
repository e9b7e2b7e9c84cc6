"""The whole job in small, on the sample treebank that ships with the package."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from treelet_lm import sample
from treelet_lm.corpus.treebank import parse_trees
from treelet_lm.corpus.writing import format_trees
from treelet_lm.model.description import describe
from treelet_lm.model.records import Record
from treelet_lm.support.files import PathLike
from treelet_lm.training.driver import train

if TYPE_CHECKING:
    import nltk

SAMPLE = Path(sample.__file__).parent

_TREE = "(S (NP (CD 12) (NNS owls)) (VP (MD will) (VP (VB hunt) (NP (NN tonight)))))"
_SENTENCE = "The cat chased a mouse into the barn."


@dataclass(frozen=True)
class Demo:
    described: dict[str, Any]  # as `info --json`
    tree: str
    steps: list[tuple[str, str]]  # each transform that changed the tree, and the tree after it
    sentence: str
    parse: tuple["nltk.Tree", float]
    pairs: list[tuple[Record, Record]]  # a grammatical sentence, and a broken one


def demo(output: PathLike | None = None, jobs: int | None = None) -> Demo:
    model = train(SAMPLE / "treebank.mrg", output=output, jobs=jobs)
    trees = parse_trees(_TREE)
    steps = [("", format_trees(trees)[0])]
    for name, after in model.contents.pipeline.steps(trees):
        if (tree := format_trees(after)[0]) != steps[-1][1]:
            steps.append((name, tree))
    lines = (SAMPLE / "pairs.txt").read_text("utf-8").splitlines()
    records = list(model.score_batch([sentence for line in lines for sentence in line.split("\t")], jobs=jobs))
    pairs = list(zip(records[::2], records[1::2], strict=True))
    return Demo(describe(model), steps[0][1], steps[1:], _SENTENCE, model.parse(_SENTENCE)[0], pairs)
