"""Labelled bracket F1 of `parse --format treebank` by evalb's rules, beside the BLLIP parser."""

import io
import sys
from pathlib import Path

from benchmarks.bllip import bllip_parses
from benchmarks.brackets import evalb_brackets, f1
from benchmarks.texts import classic_trees, spread, write_lines
from treelet_lm import parse_files
from treelet_lm.corpus.treebank import parse_trees
from treelet_lm.corpus.writing import to_nltk
from treelet_lm.parsers.opening import FAILURE

_BLLIP_LONGEST = 398


def run(
    model: Path,
    treebank: Path,
    work: Path,
    bllip: Path | None = None,
    sample: int | None = None,
    beam: float | None = None,
    jobs: int | None = None,
    python: str = sys.executable,
) -> dict[str, float]:
    """Both parse the treebank's words, or an evenly spread `sample`, in classic tokenisation as both were trained.

    `bllip` is BLLIP's model folder, or a file with its parse of each of the treebank's sentences on a line.
    A sentence without a parse counts as having no brackets.
    """
    gold = [tree for trees in classic_trees(treebank) for tree in to_nltk(trees)]
    chosen = spread([at for at, tree in enumerate(gold) if len(tree.leaves()) <= _BLLIP_LONGEST], sample)
    sentences, output = [gold[at].leaves() for at in chosen], io.BytesIO()
    text = write_lines(sentences, work / "text")
    parse_files(model, text, output, format="treebank", tokenized=True, beam=beam, jobs=jobs)
    parses = {"": output.getvalue().decode().splitlines()}
    if bllip and bllip.is_dir():
        parses["bllip_"] = [tree or FAILURE for tree in bllip_parses(python, bllip, sentences, 1)[1]]
    elif bllip:
        lines = bllip.read_text("utf-8").splitlines()
        parses["bllip_"] = [lines[at] for at in chosen]
    figures: dict[str, float] = {"sentences": len(chosen)}
    for name, lines in parses.items():
        right = [gold[at] for at in chosen]
        guessed = [None if line == FAILURE else to_nltk(parse_trees(line))[0] for line in lines]
        same_tags = sum(
            one[1] == other[1]
            for tree, guess in zip(right, guessed, strict=True)
            if guess
            for one, other in zip(tree.pos(), guess.pos(), strict=True)
        )
        figures |= {
            f"{name}f1": f1(list(map(evalb_brackets, right, right)), list(map(evalb_brackets, guessed, right))),
            f"{name}tagging_accuracy": same_tags / sum(map(len, sentences)),
            f"{name}failures": guessed.count(None),
        }
    return figures
