"""The latent grammar: its sums against brute force, its training, and every command with it."""

import itertools
import json
import random
from collections import Counter

import numpy as np
import pytest
from conftest import SAMPLE
from toys import bracketed, forest_for, forest_of, ids_of, toy_model, trees_in

import treelet_lm
from treelet_lm.corpus.writing import format_trees
from treelet_lm.errors import InputError
from treelet_lm.events.config import load_config, parse_config
from treelet_lm.events.vocabulary import UNKNOWN
from treelet_lm.latent import learning
from treelet_lm.latent.binarising import ITEM_BITS
from treelet_lm.latent.counts import places_of
from treelet_lm.latent.grammar import CELL, NO_CHILD, UNSEEN
from treelet_lm.latent.inside_outside import NOTHING, summed
from treelet_lm.latent.rules import key_of

SENTENCE = "The owls saw a baker in the garden."


def config_with(**latent):
    return parse_config({"latent": latent}, "toy")


def owl_tree(rng):
    """Only an owl is a subject, and only a barn an object, which no label shows."""

    def noun_phrase(noun):
        return "NP", (("DT", "the"), *[("NN", "barn")] * rng.choice([0, 0, 1, 2]), ("NN", noun))

    noun, verb = rng.choice([("owl", "sees"), ("owls", "see")])
    rest = ("VP", (("VB", verb), noun_phrase("barn"))) if rng.random() < 0.5 else ("VB", verb)
    return "ROOT", (noun_phrase(noun), rest)


TREES = [owl_tree(random.Random(seed)) for seed in range(3000)]


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return toy_model(tmp_path_factory.mktemp("toy"), TREES, config_with(rounds=2, merged=0.25))


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """Its symbols have more states than one cell holds."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("treelet_lm.training.latent.rounds_for", lambda words, most: most)
        return toy_model(tmp_path_factory.mktemp("wide"), TREES[:300], config_with(merged=0, iterations=2))


@pytest.fixture(scope="module")
def model(trained):
    return trained("pcfg-la")


def in_ids(model, tree):
    label, below = tree
    symbol = model.contents.contexts.alphabet.ids[label, isinstance(below, str)]
    return symbol, int(ids_of(model, [below])[0]) if isinstance(below, str) else tuple(in_ids(model, x) for x in below)


def rule_tensor(levels, parent, left, right, word):
    """p(rule, left's state, right's state | parent's state), straight from the definition in grammar.py.

    A child's last state stands for one that is drawn from its prior, and is not redrawn.
    """
    grammar, states = levels.grammars[-1], levels.grammars[-1].layout.states
    below = word if right == NO_CHILD else left << ITEM_BITS | right
    [rule], [plain] = levels.rules.find(key_of(np.array([parent]), np.array([below])))
    tensor = np.zeros((states[parent], states[left] + 1, states[right] + 1))
    if rule != UNSEEN:
        cells = grammar.cells[grammar.layout.cell[slice(*grammar.layout.first_slot[rule : rule + 2])]]
        by_state = cells.reshape(-1, states[left], states[right], CELL).transpose(0, 3, 1, 2)
        tensor[:, :-1, :-1] = by_state.reshape(-1, states[left], states[right])[: states[parent]]
    tensor[:, -1, -1] = grammar.loose[parent, : states[parent]] * plain
    drawn = np.tensordot(grammar.prior[parent, : states[parent]], tensor, 1)[None]
    redrawn = grammar.redrawn[parent, : states[parent], None, None]
    return np.concatenate(((1 - redrawn) * tensor + redrawn * drawn, drawn))


def by_every_assignment(model, tree):
    """A tree's probability, as one sum over all the ways to give each binary node a state."""
    levels, size, factors = model.scorer("perplexity").levels, len(model.contents.contexts.alphabet), []
    numbers = itertools.count()

    def add(symbol, below):
        own = next(numbers)
        if not isinstance(below, tuple):
            factors.extend((rule_tensor(levels, symbol, NO_CHILD, NO_CHILD, below).sum(axis=(1, 2)), [own]))
        elif len(below) == 1:
            factors.extend((rule_tensor(levels, symbol, NO_CHILD, below[0][0], 0).sum(axis=1), [own, add(*below[0])]))
        else:
            left = below[0] if len(below) == 2 else (symbol % size + size, below[:-1])
            factors.extend((rule_tensor(levels, symbol, left[0], below[-1][0], 0), [own, add(*left), add(*below[-1])]))
        return own

    add(*tree)
    return np.einsum(*factors, [0], optimize=("greedy", 1e9))[0]


ODD_TREES = [
    *TREES[:6],
    ("ROOT", (("VP", (("NP", (("DT", "owl"),)),)),)),
    ("ROOT", (("NN", "zzz"), ("VB", "the"), ("VP", (("VB", "see"), ("VB", "see"), ("DT", "the"))), ("NN", "owl"))),
]


@pytest.mark.parametrize("name", ["toy", "wide"])
def test_a_trees_probability_is_the_sum_over_its_hidden_states(request, name):
    model = request.getfixturevalue(name)
    assert max(model.scorer("perplexity").levels.grammars[-1].layout.states) == {"toy": 4, "wide": 64}[name]
    trees = [in_ids(model, tree) for tree in ODD_TREES]
    expected = [np.log(by_every_assignment(model, tree)) for tree in trees]
    assert model.scorer("perplexity").sums(forest_of(trees)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["toy", "wide", "model"])
def test_every_distribution_sums_to_one(request, name):
    model = request.getfixturevalue(name)
    rules, grammars, _ = model.scorer("perplexity").levels
    symbols = np.arange(len(rules.is_tag))
    pairs = (symbols[:, None] << ITEM_BITS | symbols[1:]).ravel()
    for symbol in symbols[UNKNOWN:]:
        below = np.arange(UNKNOWN, len(model.vocabulary)) if rules.is_tag[symbol] else pairs
        assert rules.find(key_of(np.full(len(below), symbol), below))[1].sum() == pytest.approx(1)
    for grammar in grammars:
        rule, group, _ = places_of(rules.symbols(), grammar.layout)
        totals = grammar.loose.astype(np.float64).reshape(len(symbols), -1, CELL)
        np.add.at(totals, (rules.symbols()[0, rule], group), grammar.cells[1:])
        assert np.allclose(totals, 1, atol=1e-5) and np.allclose(grammar.prior.sum(axis=1), 1)


@pytest.mark.parametrize("sentence", ["owl", "owls see", "the zzz sees"])
def test_a_sentences_sum_equals_that_of_its_trees_and_no_list_holds_one_twice(toy, sentence):
    scorer, parser, words = toy.scorer("perplexity"), toy.contents.parser, ids_of(toy, sentence.split())
    trees = trees_in(forest_for(parser, words, 0.0), 0)
    logs = np.sort(scorer.sums(forest_of(trees)))[::-1]
    assert scorer.sentence_log(parser, words, 1e-30) == pytest.approx(np.logaddexp.reduce(logs), abs=1e-5)
    assert scorer.best_parses(parser, words, len(trees) + 5, 1e-50).log_probability == pytest.approx(logs, abs=1e-4)
    assert logs[0] - 1e-5 <= scorer.sentence_log(parser, words, 1e-4) <= np.logaddexp.reduce(logs) + 1e-5


def test_expected_counts_are_the_slope_of_the_likelihood(toy):
    scorer = toy.scorer("perplexity")
    chart = scorer._chart_of(*scorer._nodes_of(forest_of([in_ids(toy, tree) for tree in ODD_TREES])))[0]
    grammar = scorer.levels.grammars[-1]
    wanted = NOTHING._replace(counts=np.zeros_like(grammar.cells), share=np.zeros(len(chart.rule), np.float32))
    summed(grammar, chart, wanted)
    assert wanted.share == pytest.approx(1, abs=1e-4)
    expected = wanted.counts * grammar.cells

    def likelihood(at, factor):
        cells = grammar.cells.copy()
        cells.flat[at] *= factor
        cells.flags.writeable = False
        return summed(grammar._replace(cells=cells), chart, NOTHING).sum()

    for at in np.argsort(-expected.ravel())[:40:4]:
        assert (likelihood(at, 1.02) - likelihood(at, 0.98)) / 0.04 == pytest.approx(expected.flat[at], rel=0.01)


def assert_never_lower(model):
    rounds = model.contents.parts["latent"].settings["rounds"]
    for logs in (one[phase] for one in rounds for phase in ("after_split", "after_merge")):
        assert len(logs) > 1 and min(np.diff(logs)) >= -0.011  # they are rounded
    assert rounds[-1]["after_merge"][-1] > rounds[0]["after_split"][0]


def test_em_never_lowers_the_likelihood_within_a_round(toy, model):
    assert_never_lower(toy)
    assert_never_lower(model)


def test_nor_does_it_when_its_longer_step_overshoots(tmp_path, monkeypatch):
    monkeypatch.setattr(learning, "_STRIDE", np.float32(3))
    assert_never_lower(toy_model(tmp_path, TREES[:600], config_with(rounds=1)))


def test_hidden_states_learn_what_the_labels_leave_out(toy, model, trained):
    assert toy.score("the owl sees the barn") > toy.score("the barn sees the owl") + 1
    sentences = ["The owls hoot .", SENTENCE, "A baker was in the kitchen ."]
    assert model.perplexity(sentences) < 0.8 * trained("pcfg").perplexity(sentences)


def test_samples_come_as_often_as_their_probability_says(toy):
    sampler = toy.sampler(None, 0, 1, 20)
    drawn = Counter(tree for batch in sampler.batches(3000) for tree in format_trees(batch))
    for tree, count in drawn.most_common(6):
        expected = 10 ** toy.score_tree(tree) * 3000 / sampler.share_accepted
        assert count == pytest.approx(expected, abs=4 * expected**0.5)


def test_the_model_depends_on_neither_jobs_nor_memory_nor_how_the_trees_are_filed(tmp_path):
    lines = SAMPLE.read_text("utf-8").splitlines(keepends=True)
    (tmp_path / "a.mrg").write_text("".join(lines[:700]), "utf-8")
    (tmp_path / "b.mrg").write_text("".join(lines[700:]), "utf-8")
    config = config_with(rounds=2, iterations=3, words=20_000)
    one = treelet_lm.train(SAMPLE, config, jobs=1, memory="400M").contents.parts["latent"]
    other = treelet_lm.train([tmp_path / "a.mrg", tmp_path / "b.mrg"], config, jobs=3).contents.parts["latent"]
    assert one.settings == other.settings and 17_000 < one.settings["words"] < 23_000
    assert all(np.array_equal(array, other.arrays[name]) for name, array in one.arrays.items())


@pytest.mark.parametrize("trees", [["(ROOT (NN owl))"], [bracketed(tree) for tree in TREES[:2]]])
def test_the_smallest_treebank_gives_every_sentence_a_score(tmp_path, trees):
    model = toy_model(tmp_path, trees, "pcfg-la")
    assert all(-np.inf < model.score(words) < 0 for words in (["owl"], ["zzz"] * 7, ["the", "owl"] * 60))


def test_parses_have_the_treebanks_labels_and_their_own_scores(model):
    parses = model.parse(SENTENCE, 20)
    trees, scores = zip(*parses, strict=True)
    assert len(set(map(str, trees))) == 20 and list(scores) == sorted(scores, reverse=True)
    assert [model.score_tree(tree) for tree in trees] == pytest.approx(scores, abs=1e-5)
    assert str(model.parse(SENTENCE)[0][0][0][0]) == "(NP (DT The) (NNS owls))"
    assert model.score(SENTENCE, k=20) == pytest.approx(np.log10(np.sum(10 ** np.array(scores))), abs=1e-3)
    assert model.score(SENTENCE, method="sample") == pytest.approx(model.score(SENTENCE), abs=0.1)


def test_the_steps_of_an_explanation_add_up_to_its_tree(model):
    [analysis] = model.explain("The owls saw a blorf.").analyses
    assert analysis.tree_log10_prob == pytest.approx(model.parse("The owls saw a blorf.")[0][1], abs=1e-4)
    assert analysis.tree_log10_prob <= analysis.log10_prob + 1e-5
    assert max(analysis.steps, key=lambda step: step.cost).word == "blorf"


def test_every_command_works_or_says_why_not(model, command, tmp_path):
    text, pairs = tmp_path / "text.txt", SAMPLE.with_name("pairs.txt")
    text.write_text(f"{SENTENCE}\n\nA baker hoots.\n")
    for arguments in (
        ["score", text],
        ["score", SAMPLE, "--method", "given"],
        ["perplexity", text],
        ["parse", text, "-k", 2],
        ["explain", SENTENCE],
        ["generate", "--trees", "-n", 2],
        ["pairs", pairs],
    ):
        ran = command(arguments[0], model.path, *arguments[1:])
        assert ran.status == 0 and ran.out, (arguments, ran.err)
    for arguments in ["surprisal", text], ["score", text, "--method", "incremental"]:
        ran = command(arguments[0], model.path, *arguments[1:])
        assert ran.status and "a latent grammar cannot read word by word" in ran.err
    assert "hidden states, learned from" in command("info", model.path).out
    latent = json.loads(command("info", model.path, "--json").out)["latent"]
    assert sum(latent["states"].values()) == latent["rounds"][-1]["states"] and latent["states"]["ROOT"] == 1


def test_it_is_a_parser_for_the_other_models(model, sample_model, tmp_path):
    assert sample_model.score(SENTENCE, parser=model.path, k=50) == pytest.approx(sample_model.score(SENTENCE), abs=0.1)
    (tmp_path / "text.txt").write_text("\n".join(model.generate(40, seed=0)))
    learner = treelet_lm.train(tmp_path / "text.txt", parser=model, tokenized=True)
    assert learner.contents.training["sentences"] == 40 and learner.transforms == sample_model.transforms


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("[latent]\nrounds = 7", "1 to 6 rounds"),
        ("[latent]\niterations = 2.5", "a whole number"),
        ("[latent]\nmerged = 1", "from 0 to below 1"),
        ("[latent]\nsplits = 2", "unknown key, splits"),
        ('extends = "default"\n[latent]', r"a file with \[latent\] has an unknown key"),
    ],
)
def test_a_bad_config_is_refused(tmp_path, settings, message):
    (tmp_path / "mine.toml").write_text(settings)
    with pytest.raises(InputError, match=message):
        load_config(tmp_path / "mine.toml")
