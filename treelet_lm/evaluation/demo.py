"""The whole job in small, on the sample treebank that ships with the package."""

from pathlib import Path

from treelet_lm import sample
from treelet_lm.corpus.treebank import parse_trees
from treelet_lm.corpus.writing import format_trees
from treelet_lm.model.model import Model
from treelet_lm.model.records import Record
from treelet_lm.support.files import PathLike
from treelet_lm.training.driver import train

SAMPLE = Path(sample.__file__).parent
SENTENCE = "The cat chased a mouse into the barn."

_TREE = "(S (NP (CD 12) (NNS owls)) (VP (MD will) (VP (VB hunt) (NP (NN tonight)))))"


def trained(output: PathLike | None, jobs: int | None) -> Model:
    return train(SAMPLE / "treebank.mrg", output=output, jobs=jobs)


def steps(model: Model) -> list[tuple[str, str]]:
    """A tree, and then each transform that changes it, with the tree after that."""
    trees = parse_trees(_TREE)
    found = [("input", format_trees(trees)[0])]
    for name, after in model.contents.pipeline.steps(trees):
        if (tree := format_trees(after)[0]) != found[-1][1]:
            found.append((name, tree))
    return found


def scored_pairs(model: Model, jobs: int | None) -> list[tuple[Record, Record]]:
    """Each is a grammatical sentence and a broken one."""
    lines = (SAMPLE / "pairs.txt").read_text("utf-8").splitlines()
    records = list(model.score_batch([sentence for line in lines for sentence in line.split("\t")], jobs=jobs))
    return list(zip(records[::2], records[1::2], strict=True))
