"""Labelled bracket F1 of one-best parsing, on transformed trees, beside the BLLIP parser."""

import sys
from pathlib import Path

import numpy as np

from benchmarks.bllip import bllip_parses
from benchmarks.brackets import brackets_of, f1
from benchmarks.texts import classic_trees, spread
from treelet_lm import Model
from treelet_lm.corpus.treebank import parse_trees

_BLLIP_LONGEST = 398


def run(model: Path, treebank: Path, bllip: Path, sample: int = 300, python: str = sys.executable) -> dict[str, float]:
    """Both parse an evenly spread `sample`, and ours all of it too, in classic tokenisation as both were trained.

    A sentence that BLLIP cannot parse counts as having no brackets.
    """
    opened = Model(model)
    pipeline = opened.contents.pipeline
    batches = classic_trees(treebank)
    sentences = [tokens for trees in batches for tokens in trees.sentences()]
    gold = brackets_of(map(pipeline.apply, batches))
    ours = brackets_of(opened.parses([tokens])[0] for tokens in sentences)
    chosen = spread(np.flatnonzero([len(tokens) <= _BLLIP_LONGEST for tokens in sentences]).tolist(), sample)
    trees = bllip_parses(python, bllip, [sentences[index] for index in chosen], 1)[1]
    theirs = brackets_of(pipeline.apply(parse_trees(tree or "(ROOT (X x))")) for tree in trees)
    sampled_gold = [gold[index] for index in chosen]
    return {
        "f1": f1(sampled_gold, [ours[index] for index in chosen]),
        "bllip_f1": f1(sampled_gold, theirs),
        "bllip_failures": trees.count(None),
        "f1_on_all": f1(gold, ours),
        "sentences": len(sentences),
    }
