"""Pruning keeps the trees that the full model likes, even where the first pass does not."""

import random

import numpy as np
import pytest
from toys import forest_for, ids_of

from treelet_lm.parsing.kbest import best_derivations
from treelet_lm.parsing.packing import derived_trees, posteriors_of
from treelet_lm.parsing.parser import Pruning
from treelet_lm.scoring.guide import NO_EVENT, Parsed, choices_in
from treelet_lm.scoring.widening import over_forests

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


def test_only_a_forest_with_a_heavy_fringe_is_widened(sample_model):
    scorer, parser = sample_model.scorer("perplexity"), sample_model.contents.parser
    sentences = [ids_of(sample_model, one.split()) for one in ["The owls hunt mice .", *UNUSUAL]]
    narrow = [scorer.score(forest_for(parser, words, 1e-3, scorer), shared=True).sums()[0] for words in sentences]
    gains = np.array(over_forests(scorer, parser, sentences, 1e-3, lambda found: found.log_sum)) - narrow
    assert gains[0] == pytest.approx(0, abs=1e-9) and gains.min() > -1e-9 and gains.max() > 0.1


@pytest.mark.parametrize("mix", ["perplexity", "judging"])
def test_in_a_lattice_of_one_tree_the_guide_lists_that_trees_own_events(sample_model, mix):
    contexts, parser = sample_model.scorer(mix).contexts, sample_model.contents.parser
    for words in (ids_of(sample_model, sentence.split()) for sentence in UNUSUAL):
        lattice = parser.lattice(words, Pruning(1e-6, 1e-6, 1e-6, 2.0))
        tree = derived_trees(lattice, best_derivations(lattice.graph, 2)[2], words, contexts.alphabet.is_tag)
        events, of_arc = choices_in(Parsed(words, lattice, posteriors_of(lattice.graph)), contexts)
        guessed, own = events[:, of_arc[of_arc != NO_EVENT]], contexts.expand(tree).phrases.written
        assert len(tree.roots) == 1 and sorted(guessed.T.tolist()) == sorted(own.T.tolist())


def test_a_guided_forest_is_smaller_and_holds_as_much(sample_model):
    scorer, parser = sample_model.scorer("perplexity"), sample_model.contents.parser
    words = ids_of(sample_model, " and ".join(one[:-2].lower() for one in UNUSUAL[:4]).split())
    plain, guided = (forest_for(parser, words, 1e-4, guide) for guide in (None, scorer))
    assert len(guided.children) < len(plain.children) / 2
    assert scorer.score(guided, shared=True).sums()[0] > scorer.score(plain, shared=True).sums()[0] - 0.1
