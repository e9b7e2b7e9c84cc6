import random
from collections import Counter

import numpy as np
import pytest
from toys import allowed_fields, config_with, random_tree, toy_model

from treelet_lm.corpus.treebank import parse_trees
from treelet_lm.corpus.writing import format_trees
from treelet_lm.errors import InputError
from treelet_lm.generation import samplers
from treelet_lm.generation.samplers import TreeSampler
from treelet_lm.scoring.given import score_given
from treelet_lm.scoring.scorer import Scorer

LEXICON = {"NN": ("owl", "owl", "owl", "saw"), "VB": ("saw",)}
RECURSIVE = ["(ROOT (S (S (S (X a) (X a)) (S (X a) (X a))) (S (S (X a) (X a)) (S (X a) (X a)))))"] * 9


def toy_trees(count):
    rng = random.Random(1)
    return [random_tree(rng, phrases=("NP",), lexicon=LEXICON, widest=2) for _ in range(count)]


def check_frequencies(scorer, min_words=1):
    """Each tree's share of the accepted is its probability as a given tree, over the share accepted."""
    sampler, count = TreeSampler(scorer, 0, min_words, 3), 4000
    seen = Counter(line for batch in sampler.batches(count) for line in format_trees(batch))
    logs = score_given(scorer, parse_trees("\n".join(seen), transformed=True)).tree_logs
    expected, found = count * np.exp(logs) / sampler.share_accepted, np.array(list(seen.values()))
    common = expected > 8
    cells = common.sum()
    assert cells > 15 and 0.1 < sampler.share_accepted < 0.99
    # Pearson's statistic has a mean of `cells` and a variance of twice that.
    assert ((found - expected) ** 2 / expected)[common].sum() < cells + 4 * np.sqrt(2 * cells)
    assert found[common].sum() == pytest.approx(expected[common].sum(), rel=0.06)


@pytest.mark.parametrize("order", ["depth-first", "siblings-first", "yields", "head-outward"])
def test_frequencies_match_the_model_in_every_order(tmp_path, order):
    # So few trees that much of the probability is backed off.
    words, phrases = allowed_fields(order)
    config = config_with(order, words, ["w-1", "R", "L"] if order == "yields" else phrases)
    check_frequencies(toy_model(tmp_path, toy_trees(25), config, vocab=["owl", "saw"]).scorer("perplexity"))


def test_frequencies_match_a_pruned_model_under_a_least_length(tmp_path):
    model = toy_model(tmp_path, toy_trees(60), "paper", vocab=["owl", "saw"], prune=1)
    check_frequencies(model.scorer("perplexity"), min_words=2)


def test_frequencies_follow_the_gates(tmp_path):
    contents = toy_model(tmp_path, toy_trees(6000), "default", vocab=["owl", "saw"]).contents
    rng, gates = np.random.default_rng(0), contents.gates("perplexity")
    assert gates
    for kind, gate in gates.items():
        # Weights far from the fitted ones, so that ignoring them would show.
        second = gate.second.copy()
        second[-1] = rng.normal(0, 5, second.shape[1])
        second.flags.writeable = False
        gates[kind] = gate._replace(second=second)
    check_frequencies(Scorer(contents.contexts, contents.tables, None, "perplexity", gates))


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_seed_repeats_and_limits_hold(trained, preset):
    model, limits = trained(preset), {"min_words": 8, "max_words": 10}
    sentences = model.generate(60, seed=7, **limits)
    assert len(sentences) == 60 and {len(one.split()) for one in sentences} == {8, 9, 10}
    assert model.generate(3, seed=7, **limits) == sentences[:3] != model.generate(3, seed=8, **limits)
    trees = model.generate(3, seed=7, trees=True, **limits)
    assert [" ".join(tree.leaves()) for tree in trees] == sentences[:3]
    assert model.generate(0) == []


@pytest.mark.parametrize("preset", ["default", "pcfg"])
def test_a_recursive_grammar_ends_and_leaks_nothing_unknown(tmp_path, preset):
    rare = [f"(ROOT (X rare{index}))" for index in range(5)]
    trees = toy_model(tmp_path, RECURSIVE + rare, preset, []).generate(30, seed=0, trees=True)
    assert {word for tree in trees for word in tree.leaves()} == {"a"}
    assert {node.label() for tree in trees for child in tree for node in child.subtrees()} == {"S", "X"}


def test_impossible_requests_end_with_a_message(tmp_path, sample_model, monkeypatch):
    monkeypatch.setattr(samplers, "_PATIENCE", 3000)
    with pytest.raises(InputError, match="at least 5 words and at most 4"):
        sample_model.generate(min_words=5, max_words=4)
    with pytest.raises(InputError, match="gave up .* 400 to 499 words"):
        sample_model.generate(min_words=400, seed=0)
    with pytest.raises(InputError, match="all of them known"):
        toy_model(tmp_path, ["(ROOT (NN owl))"], "default").generate(seed=0)


def test_the_command_prints_trees_that_score_as_given(command, sample_model, tmp_path):
    sentences = command("generate", sample_model.path, "-n", 4, "--seed", 3)
    assert sentences.out.splitlines() == sample_model.generate(4, seed=3) and "Accepted" in sentences.err
    trees = command("generate", sample_model.path, "-n", 4, "--seed", 3, "--trees", "--quiet")
    assert trees.out.startswith("# treelet-lm transforms=") and trees.err == ""
    (tmp_path / "trees.mrg").write_text(trees.out)
    rows = command("score", sample_model.path, tmp_path / "trees.mrg", "--method", "given").out.splitlines()
    assert [row.split("\t")[7] for row in rows[1:]] == sentences.out.splitlines()
    assert command("generate", sample_model.path, "--min-words", 5, "--max-words", 4).status == 2
