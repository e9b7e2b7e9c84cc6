"""The neural preset, on a tiny network: it sums to one, sees no later word, and trains repeatably."""

import importlib.util
import random
from pathlib import Path

import numpy as np
import pytest
from test_distributions import totals
from test_generation import check_frequencies
from test_incremental import chart_of, check_against_brute_force, logs_of
from toys import as_trees, bracketed, forest_for, ids_of, one_by_one, random_tree, small_preset, toy_model, trees_in

import treelet_lm
from treelet_lm.errors import InputError
from treelet_lm.events.alphabet import STOP
from treelet_lm.events.config import CHILDREN, WORDS, load_config, parse_config
from treelet_lm.events.fields import HISTORY
from treelet_lm.events.vocabulary import UNKNOWN

SHAPE = {"phrases": ("VP",), "lexicon": {"NN": ("owl", "saw", "hen"), "VB": ("saw", "ran")}, "widest": 2}
TREES = [random_tree(random.Random(seed), **SHAPE) for seed in range(600)]
DEV = [bracketed(random_tree(random.Random(seed), **SHAPE)) for seed in range(1000, 7000)]
SENTENCES = ["The owls hunt mice in the barn .", "The farmer who saw the goats blorfs .", "Owls"]


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    """With weights fitted to development trees."""
    model = toy_model(
        tmp_path_factory.mktemp("toy"), TREES, "neural", ["heads"], dev=DEV, vocab=["owl", "saw", "hen", "ran"]
    )
    assert model.contents.gates("perplexity") and model.contents.training["weights"] == "dev"
    return model


def events_and_readings(model, trees, mix="perplexity"):
    scorer = model.scorer(mix)
    forest = scorer.contexts.forest(model.contents.pipeline.apply(as_trees(trees)))
    return scorer, scorer.contexts.expand(forest), forest.words


@pytest.mark.parametrize("mix", ["perplexity", "judging"])
def test_the_network_and_the_mixture_each_sum_to_one(toy, mix):
    scorer, expansion, words = events_and_readings(toy, [*TREES[:8], ("ROOT", (("ODD", (("XX", "owl"),)),))], mix)
    readings = scorer.read(words)
    for mixture, events, first in (scorer.words, expansion.words, UNKNOWN), (scorer.children, expansion.phrases, STOP):
        assert totals(mixture, events.written, first, readings) == pytest.approx(1, abs=1e-5)
        if not mixture.network:
            assert mix == "judging" and mixture is scorer.words
            continue
        every = np.repeat(events.written, mixture.outcomes, axis=1)
        every[-1] = np.tile(np.arange(first, first + mixture.outcomes), events.size[0])
        shares, masses, peaks = mixture.proposals(every, readings).reshape(3, -1, mixture.outcomes)
        assert shares.sum(axis=1) == pytest.approx(masses[:, 0], abs=1e-5) and set(masses.flat) == {0, 1}
        assert (shares.max(axis=1) == pytest.approx(peaks[:, 0] * masses[:, 0])) and np.ptp(peaks) > 0.1


def test_no_event_sees_its_own_word_or_a_later_one(toy):
    tree = max(TREES, key=lambda tree: len(bracketed(tree)))
    scorer, expansion, words = events_and_readings(toy, [tree])
    for changed in range(HISTORY, len(words)):
        other = words.copy()
        other[changed:] = UNKNOWN
        for mixture, events in (scorer.words, expansion.words), (scorer.children, expansion.phrases):
            before, after = (mixture.proposals(events.written, scorer.read(ids)) for ids in (words, other))
            is_earlier = events.positions[: events.size[0]] <= changed
            assert np.array_equal(before[:, is_earlier], after[:, is_earlier])
            assert is_earlier.all() or not np.array_equal(before, after)


def test_a_forests_sum_equals_that_of_its_trees(toy):
    forest, scorer = (
        forest_for(toy.contents.parser, ids_of(toy, ["saw", "owl", "ran", "saw"]), 1e-3),
        toy.scorer("judging"),
    )
    trees = trees_in(forest, 0)
    expected = np.logaddexp.reduce(one_by_one(scorer, trees))
    assert len(trees) > 50 and scorer.score(forest, shared=True).sums()[0] == pytest.approx(expected, abs=1e-5)


def test_prefix_probabilities_equal_brute_force(toy):
    check_against_brute_force(toy, "saw owl ran saw", {"ROOT": ("VP",), "VP": ()})


def test_generated_trees_come_as_often_as_the_model_says(toy):
    check_frequencies(toy.scorer("perplexity"))


@pytest.mark.parametrize("method", ["forest", "kbest", "sample", "incremental"])
def test_a_score_does_not_depend_on_its_batch(trained, method):
    model, settings = trained("neural"), {"method": method, "k": 20}
    together = [record.log10_prob for record in model.score_batch(SENTENCES * 3, jobs=2, **settings)]
    assert together == pytest.approx([model.score(one, **settings) for one in SENTENCES] * 3, abs=1e-4)


def test_reading_word_by_word_agrees_with_the_forest(trained):
    model = trained("neural")
    by_word = np.sum(logs_of(chart_of(model), ids_of(model, SENTENCES[0].split()))) / np.log(10)
    assert by_word == pytest.approx(model.score(SENTENCES[0]), abs=0.05)


def test_the_commands_work_with_it(trained, command):
    path = trained("neural").path
    assert "perplexity_by_pass" in command("info", path).out
    for arguments in (["score"], ["parse"], ["surprisal"], ["explain", SENTENCES[0]], ["generate", "-n", 2]):
        ran = command(arguments[0], path, *arguments[1:], stdin=SENTENCES[0].encode())
        assert ran.status == 0 and ran.out, ran.err
    assert trained("neural").predict("The owls", 3)


def copying_trees(count, between=3):
    """The last word is the first again, too far back for any chain of the preset to see."""
    rng, fillers = random.Random(0), [f"w{number}" for number in range(6)]
    firsts = rng.choices("abcdefgh", k=count)
    return [
        f"(ROOT (A {one}) {' '.join(f'(B {word})' for word in rng.choices(fillers, k=between))} (C {one}))"
        for one in firsts
    ]


def test_it_learns_what_the_counts_cannot_see(tmp_path):
    model = toy_model(
        tmp_path, copying_trees(3000, between=2), small_preset("neural", passes=12, dropout=0, hidden=48), []
    )
    assert model.score("a w1 w2 a") > model.score("a w1 w2 b") + 0.5


def trained_bytes(folder, **network):
    folder.mkdir(exist_ok=True)
    model = toy_model(folder, copying_trees(300), small_preset("neural", **{"passes": 3} | network), [], jobs=1)
    return b"".join(array.tobytes() for array in model.contents.parts["network"].arrays.values())


def test_it_repeats_with_its_seed_and_goes_on_after_an_interruption(tmp_path, monkeypatch):
    whole, passes = trained_bytes(tmp_path / "whole"), []
    assert whole != trained_bytes(tmp_path / "other", seed=1)
    from treelet_lm.neural.trainer import Trainer

    def interrupted(self, done, *rest, run_pass=Trainer.run_pass):
        passes.append(round(3 * done))
        run_pass(self, done, *rest)
        if passes == [0, 1]:
            raise KeyboardInterrupt

    monkeypatch.setattr(Trainer, "run_pass", interrupted)
    with pytest.raises(KeyboardInterrupt):
        trained_bytes(tmp_path / "cut")
    assert trained_bytes(tmp_path / "cut") == whole and passes == [0, 1, 1, 2]


def test_it_stops_when_the_held_out_perplexity_rises_and_keeps_the_best_pass(tmp_path, monkeypatch):
    config = small_preset("neural", passes=9)
    from treelet_lm.training import network

    perplexities, seen = iter([5.0, 5.5, 4.0, 4.5, 4.2, 4.1, 1.0]), []
    monkeypatch.setattr(network, "_perplexity", lambda *_: next(perplexities))
    monkeypatch.setattr(network, "arrays_of", lambda layers, of=network.arrays_of: seen.append(of(layers)) or seen[-1])
    part = toy_model(tmp_path, copying_trees(100), config, []).contents.parts["network"]
    assert part.settings["perplexity_by_pass"] == [5.0, 5.5, 4.0, 4.5, 4.2, 4.1]
    assert all(np.array_equal(array, seen[2][name]) for name, array in part.arrays.items())


def test_it_learns_from_a_sample_that_leaves_out_the_held_out_slice(tmp_path, monkeypatch):
    config = small_preset("neural", sample=4000)
    from treelet_lm.training import network

    made = []
    monkeypatch.setattr(
        network, "_examples_of", lambda *given, of=network._examples_of: made.append(of(*given)) or made[-1]
    )
    model = toy_model(tmp_path, copying_trees(4000), config, [])
    learned, held_out = ({*map(tuple, examples.words.reshape(-1, HISTORY + 5).tolist())} for examples in made)
    assert len(held_out) > 50 and not learned & held_out
    assert model.contents.training["words"] == 20_000
    assert model.contents.parts["network"].settings["words"] == pytest.approx(4000, rel=0.25)


@pytest.mark.parametrize("trees", [["(ROOT (NN owl))"], ["(ROOT (NN owl) (VB ran))"] * 50])
def test_a_tiny_treebank_trains(tmp_path, trees):
    assert np.isfinite(toy_model(tmp_path, trees, "neural").score("owl ran zz"))


def test_a_device_that_is_not_there_is_refused(tmp_path):
    with pytest.raises(InputError, match="--device abacus"):
        toy_model(tmp_path, TREES, "neural", device="abacus")


def hide_torch(monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name, *rest: None if name == "torch" else find(name, *rest))


def test_without_torch_training_gives_the_remedy(tmp_path, monkeypatch):
    hide_torch(monkeypatch)
    with pytest.raises(InputError, match=r'^[^\n]*pip install ".\[neural\]"$'):
        treelet_lm.train(DEV[:9], "neural", output=tmp_path / "model.tlm")


def test_without_torch_a_neural_model_gives_the_remedy_and_still_describes_itself(toy, monkeypatch, command):
    hide_torch(monkeypatch)
    ran = command("score", toy.path, stdin=b"owl")
    assert ran.status == 1 and "[neural]" in ran.err and Path(toy.path).name in ran.err and ran.err.count("\n") == 1
    assert command("info", toy.path).status == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"network": {"words": ["w-1"]}}, "too many values"),
        ({"network": {"words": ["c-1"]}}, "earlier children"),
        ({"network": {"hidden": 0}}, "from 1 up"),
        ({"network": {"dropout": 1}}, "dropout"),
        ({"mix": {"perplexity": {kind: {"network": 1} for kind in (WORDS, CHILDREN)}}}, "needs a chain"),
        ({"words": {"history": ["P", "reading"]}, "mix": {}}, "only a network"),
    ],
)
def test_a_bad_config_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        parse_config(load_config("neural").settings | change, "bad")
