"""Sums over trees: each equals what it claims to add up, and none can exceed the truth."""

import itertools
import random

import numpy as np
import pytest
from conftest import SAMPLE
from toys import (
    ORDERS,
    allowed_fields,
    config_with,
    forest_for,
    ids_of,
    one_by_one,
    random_tree,
    toy_model,
    trees_in,
)

from treelet_lm.corpus.treebank import parse_trees, read_trees
from treelet_lm.events.config import CHILDREN, WORDS, load_config, preset_names
from treelet_lm.events.fields import FIELDS
from treelet_lm.events.state import INHERITED, OF_HEAD
from treelet_lm.parsers.opening import ModelParser
from treelet_lm.scoring.given import score_given
from treelet_lm.scoring.pruning import forests_of
from treelet_lm.scoring.sums import best_parses, forest_sums, kbest_sum, sampled_sum

TREES = [random_tree(random.Random(seed)) for seed in range(150)]


def unpruned_sum(scorer, parser, words):
    if scorer.contexts.config.latent:
        return scorer.sentence_log(parser, words, 1e-30)
    forest = forest_for(parser, words, 0.0)
    return scorer.score(forest, shared=True).sums()[0]


@pytest.fixture(scope="module")
def forests(tmp_path_factory):
    """Over the ids of any model of TREES. Nodes have several parents, and phrases several rules."""
    model = toy_model(tmp_path_factory.mktemp("forests"), TREES, "pcfg", ["heads"])
    found = []
    for sentence in ("saw owl of saw", "Owl ran saw of owl"):
        beams = 0.1 * 0.8 ** np.arange(40)
        for forest in (forest_for(model.contents.parser, ids_of(model, sentence.split()), b) for b in beams):
            if len(trees := trees_in(forest, 0)) > 250:
                found.append((forest, trees))
                break
    assert len(found) == 2
    return found


def lone_fields(order):
    """A field alone, since another could keep apart the instances that it needs apart."""
    words, phrases = allowed_fields(order)
    inherited = [name for name, field in FIELDS.items() if field.slot in INHERITED + OF_HEAD]
    yield words, phrases[:10]
    yield from (([name], ["P"]) for name in inherited if name in words)
    yield from ((["P"], [name]) for name in inherited if name in phrases)


@pytest.mark.parametrize("order", [*ORDERS, "head-outward"])
def test_a_forests_sum_equals_that_of_its_trees_scored_one_by_one(tmp_path, forests, order):
    for words, phrases in lone_fields(order):
        scorer = toy_model(tmp_path, TREES, config_with(order, words, phrases)).contents.scorer("perplexity")
        for forest, trees in forests:
            assert len(set(trees)) == len(trees)
            expected = np.logaddexp.reduce(one_by_one(scorer, trees))
            assert scorer.score(forest, shared=True).sums()[0] == pytest.approx(expected), (words, phrases)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("name", ["subject", "filler", "negation"])
def test_a_forest_keeps_apart_what_a_clause_hands_down(tmp_path, order, name):
    shape = {"phrases": ("S", "VP", "NP"), "lexicon": {"NN": ("owl", "who"), "WP": ("who",), "RB": ("not", "owl")}}
    treebank = [random_tree(random.Random(seed), 4, **shape) for seed in range(150)]
    for words, phrases in ([name], ["P"]), (["P"], [name]):
        model = toy_model(tmp_path, treebank, config_with(order, words, phrases), [])
        forest = forest_for(model.contents.parser, ids_of(model, ["who", "not", "owl", "owl"]), 5e-3)
        scorer, trees = model.scorer("perplexity"), trees_in(forest, 0)
        expected = np.logaddexp.reduce(one_by_one(scorer, trees))
        assert len(trees) > 100 and scorer.score(forest, shared=True).sums()[0] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("preset", ["default", "paper", "headlex"])
def test_the_best_parses_are_the_forests_best_trees(trained, preset):
    model = trained(preset)
    scorer, parser = model.contents.scorer("perplexity"), model.contents.parser
    words = ids_of(model, ["owls", "blorf", "with", "seeds"])
    [(_, forest, _)] = forests_of(scorer, parser, [words], 0.5)
    logs = np.sort(one_by_one(scorer, trees_in(forest, 0)))[::-1]
    k = min(len(logs), 30)
    assert k > 5 and best_parses(scorer, parser, [words], k, 0.5)[0].log_probability == pytest.approx(logs[:k])


@pytest.mark.parametrize("preset", ["default", "paper", "headlex"])
def test_sentences_scored_together_get_what_each_gets_alone(trained, preset):
    model, rng = trained(preset), random.Random(0)
    words = ["the", "owls", "who", "not", "blorf", "saw", "with", "seeds", "."]
    sentences = [rng.choices(words, k=rng.choice([1, 2, 5, 12])) for _ in range(40)]
    together = [record.log10_prob for record in model.score_batch(sentences, jobs=1)]
    assert together == pytest.approx(list(map(model.score, sentences)), rel=1e-9)
    parser = ModelParser(model.contents)
    assert parser.parse([*sentences, []], 7) == [*(parser.parse([tokens], 7)[0] for tokens in sentences), []]


@pytest.mark.parametrize("mix", ["perplexity", "judging"])
def test_a_mix_reads_its_fields_as_training_counted_them(sample_model, mix):
    counted, scored = sample_model.contents.contexts, sample_model.scorer(mix).contexts
    forest = counted.forest(sample_model.contents.pipeline.apply(next(read_trees(SAMPLE))))
    for kind, every, some in zip((CHILDREN, WORDS), counted.expand(forest), scored.expand(forest), strict=False):
        assert len(some.written) < len(every.written)
        assert np.array_equal(some.written, every.written[counted.columns(kind, scored.fields(kind))])


TWO_WORDS = [
    *["(ROOT (NP (NN a) (NN b)))", "(ROOT (NN a))", "(ROOT (NP (NN b)) (VB b))", "(ROOT (VB b))"] * 30,
    "(ROOT (NP (NN a) (NN a)) (VP (VB b) (NN a)))",
]


@pytest.mark.parametrize("preset", preset_names())
def test_all_the_strings_of_a_toy_language_have_at_most_all_the_probability(tmp_path, preset):
    # Enough words that weights are fitted, where the preset asks for that.
    model = toy_model(tmp_path, TWO_WORDS * 70, preset, vocab=["a", "b"])
    for mix in load_config(preset).mixes:
        task = model.contents.scorer(mix), model.contents.parser
        strings = [words for size in (1, 2, 3) for words in itertools.product(["a", "b", "c"], repeat=size)]
        total = sum(np.exp(unpruned_sum(*task, ids_of(model, words))) for words in strings)
        assert 0.7 < total <= 1


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_pruned_sums_stay_below_the_whole_and_sampling_finds_it(tmp_path, preset):
    model = toy_model(tmp_path, TREES, preset, ["delete_unaries"])
    for sentence in ("saw", "saw owl of", "Owl ran saw zzz"):
        task = model.contents.scorer("perplexity"), model.contents.parser, ids_of(model, sentence.split())
        whole = unpruned_sum(*task)
        lists = [kbest_sum(*task, k).log_probability for k in (1, 10, 1000)]
        assert lists == sorted(lists) and lists[-1] <= whole + 1e-6
        assert whole - 0.1 < forest_sums(*task[:2], [task[2]], 1e-6)[0].log_probability <= whole + 1e-6
        logs, errors = np.array([sampled_sum(*task, 1500, seed) for seed in range(12)]).T
        assert np.log(np.exp(logs).mean()) == pytest.approx(whole, abs=4 * errors.mean() / 12**0.5 + 1e-6)
        assert np.median(abs(logs - whole) / errors) < 2


def test_a_given_list_counts_each_tree_once(sample_model):
    one, other = "(ROOT (NP (NN owl) (NN barn)))", "(ROOT (NN owl) (NN barn))"
    unknown = [f"(ROOT ({label} (NN owl) (NN barn)))" for label in ("ODD", "ODDER")]
    trees = parse_trees("".join(f"-1\t{tree}\n" for tree in [one, other, one, *unknown]), transformed=True)
    scores = score_given(sample_model.contents.scorer("perplexity"), trees)
    assert trees.rank.tolist() == [0, 1, 2, 3, 4]
    assert scores.sentence_logs == pytest.approx([np.logaddexp.reduce(scores.tree_logs[scores.is_distinct])])
    assert scores.is_distinct[[0, 1, 2, 4]].tolist() == [True, True, False, False]
