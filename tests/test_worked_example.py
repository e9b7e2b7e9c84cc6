"""The worked example in docs/architecture.md gives the events and probabilities that the code gives."""

import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from toys import in_generation_order, toy_model

from treelet_lm.corpus.treebank import parse_trees
from treelet_lm.events.config import parse_config

PAGE = (Path(__file__).parent.parent / "docs" / "architecture.md").read_text("utf-8")


def test_the_table_lists_the_trees_events(tmp_path):
    example = PAGE.partition("## A worked example")[2].partition("\n## ")[0]
    trees, settings = (re.search(rf"```{kind}\n(.*?)```", example, re.DOTALL)[1] for kind in ("text", "toml"))
    config, words = parse_config(tomllib.loads(settings), "example"), re.findall(r"(\w+)\)", trees)
    model = toy_model(tmp_path, trees.splitlines(), config, vocab=words)
    scorer, first = model.scorer("perplexity"), trees.splitlines()[0]
    expansion, rows = scorer.contexts.expand(scorer.contexts.forest(parse_trees(first))), []
    for is_phrase, event in in_generation_order(expansion, 0, depth_first=True):
        mixture, labels = scorer.children if is_phrase else scorer.words, scorer.contexts.alphabet.labels
        outcome = labels[event[-1]] if is_phrase else model.vocabulary.lexicon.strings.at(event[-1])
        probability = np.exp(mixture.log_probabilities(np.array([event], np.uint32).T))[0]
        context = ", ".join(labels[value].strip("<>") for value in event[:-1])
        rows.append((context, outcome.strip("<>"), f"{probability:.3f}"))
    assert re.findall(r"^\| \d+ \| [^|]+ \| ([^|]+) \| ([^|]+) \| ([\d.]+) \|$", example, re.MULTILINE) == rows
    assert float(re.search(r"logarithm is −([\d.]+\d)", example)[1]) == pytest.approx(
        -model.score_tree(first), abs=0.005
    )
