"""Pruning keeps the trees that the full model likes, even where the first pass does not."""

import random

import numpy as np
import pytest
from toys import ids_of, random_tree, toy_model

from treelet_lm.parsing.kbest import best_derivations
from treelet_lm.parsing.packing import derived_trees, posteriors_of
from treelet_lm.parsing.parser import Thresholds
from treelet_lm.scoring import pruning
from treelet_lm.scoring.arc_estimates import NO_EVENT, Parsed, choices_in

# Unlike anything in the sample, so that its first pass is unsure or wrong about them.
UNUSUAL = [
    "Which owl did the farmer say she saw ?",
    "Where are the goats going ?",
    "What a barn it was !",
    "Please feed the mice .",
    "Hunt the owls do not .",
    "Into the barn ran a goat .",
]


@pytest.mark.parametrize("sentence", UNUSUAL)
def test_the_default_beam_loses_little_of_an_unusual_sentence(sample_model, sentence):
    assert sample_model.score(sentence) > sample_model.score(sentence, beam=1e-6) - 0.1


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_sum_is_never_below_its_best_tree(trained, preset):
    model, rng = trained(preset), random.Random(0)
    words = " ".join(UNUSUAL).split()
    for sentence in [*map(str.split, UNUSUAL), *(rng.choices(words, k=rng.randint(1, 9)) for _ in range(25))]:
        [(_, best)] = model.parse(sentence)
        assert model.score(sentence) >= max(best, model.score(sentence, k=1)) - 1e-6, sentence


def sum_of(model, sentence):
    return model.score(sentence, tokenized=True, beam=1e-3)


def test_only_a_sentence_whose_probability_is_spread_thinly_is_parsed_again(sample_model, tmp_path, monkeypatch):
    rng = random.Random(0)
    ambiguous = toy_model(tmp_path, [random_tree(rng) for _ in range(150)], "default", ["heads"])
    cases = (sample_model, " and ".join(["the owls hunt mice"] * 6)), (ambiguous, "saw owl of saw ran " * 5)
    widened = [sum_of(*case) for case in cases]
    monkeypatch.setattr(pruning, "_TOLERANCE", np.inf)
    easy, hard = np.subtract(widened, [sum_of(*case) for case in cases])
    assert easy == 0 and hard > 0.1


@pytest.mark.parametrize("preset", ["default", "headlex"])
def test_no_beam_makes_a_forest_outgrow_its_budget(trained, preset, monkeypatch):
    model, words = trained(preset), ids_of(trained(preset), ["qz", "xv", "of", "zq", "vx", "and", "wq"])
    monkeypatch.setattr(pruning, "_ARCS_A_WORD", 50)
    [(_, forest, _)] = pruning.forests_of(model.scorer("perplexity"), model.contents.parser, [words], 1e-9)
    beside_the_best = np.maximum(np.diff(forest.first_edge) - 1, 0).sum()
    assert 50 < beside_the_best <= 50 * len(words)


@pytest.mark.parametrize("mix", ["perplexity", "judging"])
def test_in_a_lattice_of_one_tree_the_arcs_have_that_trees_own_events(sample_model, mix):
    contexts, parser = sample_model.scorer(mix).contexts, sample_model.contents.parser
    for words in (ids_of(sample_model, sentence.split()) for sentence in UNUSUAL):
        lattice = parser.lattice(words, Thresholds(1e-6, 1e-6, 2.0))
        tree = derived_trees(lattice, best_derivations(lattice.graph, 2)[2], words, contexts.alphabet.is_tag)
        events, of_arc = choices_in(Parsed(words, lattice, posteriors_of(lattice.graph)), contexts)
        guessed, own = events[:, of_arc[of_arc != NO_EVENT]], contexts.expand(tree).phrases.written
        assert len(tree.roots) == 1 and sorted(guessed.T.tolist()) == sorted(own.T.tolist())
