"""Everything that the model draws from sums to one, and its weights are fitted on honest numbers."""

import itertools
import random
import tracemalloc

import numba
import numpy as np
import pytest
from conftest import SAMPLE
from toys import forest_of, toy_model

import treelet_lm
from treelet_lm.corpus.treebank import parse_trees
from treelet_lm.estimation import gate as gates
from treelet_lm.estimation import gate_fitting
from treelet_lm.estimation.kneser_ney import Table
from treelet_lm.estimation.leave_out import OwnCounts, leave_out
from treelet_lm.estimation.trie import TOTAL
from treelet_lm.events import spelling
from treelet_lm.events.alphabet import ROOT_SYMBOL, STOP, UNKNOWN_PHRASE, UNKNOWN_TAG
from treelet_lm.events.config import load_config, parse_config, preset_names
from treelet_lm.events.rules import rules_in
from treelet_lm.events.vocabulary import UNKNOWN
from treelet_lm.language.language import shipped
from treelet_lm.language.word_classes import class_names, classes_of
from treelet_lm.support.arrays import starts_of
from treelet_lm.support.strings import Strings
from treelet_lm.training import gates as training_gates
from treelet_lm.training import stages

LINES = [line for line in SAMPLE.read_text().splitlines() if line.startswith("(")]


def seen_and_unseen(events, rng):
    """Some real contexts, and some whose fields are taken from different events."""
    events = events[:, rng.permutation(events.shape[1])]
    return np.concatenate([events[:, :12], rng.permuted(events, axis=1)[:, :12]], axis=1)


def totals(mixture, contexts, first, readings):
    events = np.repeat(contexts, mixture.outcomes, axis=1)
    events[-1] = np.tile(np.arange(first, first + mixture.outcomes), contexts.shape[1])
    return np.exp(mixture.log_probabilities(events, readings)).reshape(-1, mixture.outcomes).sum(axis=1)


def check_sums(model):
    contents, rng = model.contents, np.random.default_rng(0)
    contexts = contents.contexts
    odd = "(ROOT (ZZ (YY Blorfed) (NP (NN 12x) (NN owl))))"
    forest = contexts.forest(contents.pipeline.apply(parse_trees("\n".join([odd, *LINES[:6]]))))
    for mix in contexts.config.mixes:
        scorer = contents.scorer(mix)
        assert scorer.words.outcomes == len(contexts.vocabulary) - UNKNOWN
        assert scorer.children.outcomes == len(contexts.alphabet) - STOP
        expansion, readings = scorer.score(forest, shared=False).expansion, scorer.read(forest.words)
        words = totals(scorer.words, seen_and_unseen(expansion.words.written, rng), UNKNOWN, readings)
        if scorer.rules:
            expansion = contexts.expand_rules(rules_in(forest)[0])
        children = totals(scorer.children, seen_and_unseen(expansion.phrases.written, rng), STOP, readings)
        assert [*words, *children] == pytest.approx([1] * 48, abs=1e-4)


@pytest.mark.parametrize("preset", [name for name in preset_names() if not load_config(name).latent])
def test_words_and_children_sum_to_one(trained, preset):
    model = trained(preset)
    config = model.contents.contexts.config
    # A network keeps most of the sample to itself, which leaves too little to fit weights on.
    assert all(bool(model.contents.gates(mix)) == bool(config.fitting and not config.network) for mix in config.mixes)
    check_sums(model)


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("options", [{"prune": 2}, {"vocab": ["the", "owl", "unseen"]}, {"lowercase": True}])
def test_they_sum_to_one_under_training_options(tmp_path, preset, options):
    check_sums(treelet_lm.train(SAMPLE, preset, output=tmp_path / "model.tlm", **options))


@pytest.mark.parametrize("prune", [0, 1])
def test_they_sum_to_one_in_a_grown_model_with_fitted_weights(tmp_path, monkeypatch, prune):
    monkeypatch.setattr(training_gates, "LEAST_WORDS", 1000)
    model = treelet_lm.train(SAMPLE, load_config("default").grown(1e9), output=tmp_path / "model.tlm", prune=prune)
    assert model.contents.training["weights"] == "slice"
    check_sums(model)


@pytest.mark.parametrize(("least", "is_kept_back"), [(1000, True), (10_000, False)])
def test_pruned_counts_hold_all_sentences_but_those_that_weights_are_fitted_to(monkeypatch, least, is_kept_back):
    monkeypatch.setattr(training_gates, "LEAST_WORDS", least)
    config = parse_config({"words": {"all": []}, "children": {"parent": ["P"]}, "fitting": {}}, "unigram")
    fitted, write_gates = [], stages.write_gates
    monkeypatch.setattr(stages, "write_gates", lambda *given: (fitted.append(given[2]), write_gates(*given)))
    contents = treelet_lm.train(SAMPLE, config, prune=1).contents
    counted = contents.tables["words"]["all"].statistics(np.ones((1, 1), np.uint32), np.arange(1))[0, TOTAL, 0]
    held_out = sum(sample["words"].events.shape[1] for sample in fitted)
    assert bool(held_out) == is_kept_back and counted + held_out == contents.training["words"]


@pytest.mark.parametrize("prune", [0, 2])
def test_whole_yields_sum_to_one(tmp_path, prune):
    nouns = ["(NN owl)", "(NN barn) (NN owl)", "(NN hay) (NN barn) (NN owl)"]
    trees = [f"(ROOT (NP {nouns[i % 3]}) (NP {nouns[i % 7 % 3]}))" for i in range(40)]
    trees += [f"(ROOT (NP (NP {nouns[0]}) (NN owl)))"]
    contents = toy_model(tmp_path, trees, "paper", [], prune=prune).contents
    scorer, alphabet = contents.scorer("perplexity"), contents.contexts.alphabet
    phrase, noun = alphabet.ids["NP", False], alphabet.ids["NN", True]
    child = {
        symbol: (symbol, UNKNOWN if alphabet.is_tag[symbol] else ((noun, UNKNOWN),))
        for symbol in range(UNKNOWN_TAG, len(alphabet))
    }
    yields = [rule for length in range(1, 5) for rule in itertools.product(child.values(), repeat=length)]

    def probabilities(parent, siblings):
        """Of each yield, and under the products that it backs off to."""
        forest = forest_of([(ROOT_SYMBOL, ((parent, rule), *siblings)) for rule in yields])
        scored = scorer.score(forest, shared=False)
        expansion, (rules, of_edge) = scored.expansion, rules_in(forest)
        uses = expansion.uses.first_use[expansion.uses.roots + 1]
        own = scored.phrase_logs[expansion.uses.terms[expansion.uses.first_term[uses]] >> 2]
        return np.exp(own), np.exp(scorer.child_products(rules)[of_edge[expansion.uses.edge[uses]]])

    for parent, siblings in itertools.product([phrase, UNKNOWN_PHRASE], [(), (child[phrase],), (child[noun],)]):
        own, products = probabilities(parent, siblings)
        # The yields not listed are all unseen, so each has the same share of its product as the last listed.
        assert products.sum() < 1
        assert own.sum() + own[-1] / products[-1] * (1 - products.sum()) == pytest.approx(1, abs=1e-5)


def learn_spelling(words):
    return spelling.learn_spelling(words, classes_of(words, shipped().words), len(class_names(shipped().words)))


def spelling_costs(table, words):
    return spelling.spelling_costs(table, words, classes_of(words, shipped().words))


def test_each_byte_of_a_spelling_sums_to_one(sample_model):
    table = sample_model.contents.contexts.vocabulary.spelling
    words = Strings.of(["owlish", "Zx-9", "é", "x" * 9])
    contexts = spelling._events(words, classes_of(words, shipped().words), np.arange(len(words.data)))
    events = np.repeat(contexts, 256, axis=1)
    events[-1] = np.tile(np.arange(1, 257), contexts.shape[1])
    each = table.probabilities(events, np.arange(len(events)), 256).reshape(-1, 256)
    assert each.sum(axis=1) == pytest.approx(1, abs=1e-5)
    own = np.log(each[np.arange(len(each)), words.data])
    assert spelling_costs(table, words) == pytest.approx(np.add.reduceat(own, words.starts[:-1]))


def test_a_huge_word_is_spelled_in_memory_of_about_its_size():
    table = learn_spelling(Strings.of(["ab", "ba", "ab" * 100_000]))
    short, longer, huge = (Strings.of(["ab" * pairs]) for pairs in (10, 11, 1_000_000))
    (start,), (step,) = spelling_costs(table, short), spelling_costs(table, longer)
    tracemalloc.start()
    cost = spelling_costs(table, huge)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert cost == pytest.approx(start + (step - start) * (1_000_000 - 10))
    assert peak < 25 * len(huge.data)


def test_unknown_words_share_their_class_and_do_not_each_get_it():
    table = learn_spelling(Strings.of(["a", "b", "ab", "ba", "aa"]))
    words = Strings.of("".join(word) for size in range(1, 9) for word in itertools.product("abc", repeat=size))
    assert 0.3 < np.exp(spelling_costs(table, words)).sum() < 1


@pytest.mark.parametrize("seed", range(20))
def test_leaving_a_sentence_out_equals_counting_without_it(seed):
    rng, depth = random.Random(seed), seed % 5
    sizes, columns = [rng.choice([3, 5, 20]) for _ in range(depth + 1)], np.arange(depth + 1)
    sentences = [
        np.array([[rng.randrange(1, size) for _ in range(length)] for size in sizes], np.uint32)
        for length in rng.choices(range(1, 15), k=8)
    ]
    copies = np.array(rng.choices([1, 1, 2, 5], k=8))

    def table_of(counts):
        repeated = [np.tile(events, count) for events, count in zip(sentences, counts, strict=True)]
        return Table.estimate(np.concatenate(repeated, axis=1), columns, sizes)

    events, starts = np.concatenate(sentences, axis=1), starts_of([one.shape[1] for one in sentences])
    found = table_of(copies).statistics(events, columns)
    leave_out(found, events, columns, OwnCounts(starts, copies))
    for index, own in enumerate(sentences):
        expected = table_of(copies * (np.arange(8) != index)).statistics(own, columns)
        assert np.array_equal(found[:, :, starts[index] : starts[index + 1]], expected)


def random_parts(rng, events, components=19):
    masses = rng.dirichlet(np.ones(components), events).T.astype(np.float32).copy()
    cues, values = rng.random((4, events), np.float32), rng.integers(4, 7, (1, events), np.uint32)
    return gates.Components(masses * rng.random(masses.shape, np.float32), masses, cues, values)


def test_the_gates_gradient_equals_finite_differences():
    rng = np.random.default_rng(0)
    parts = random_parts(rng, 16)
    # The gradient is that of exp(x), which the gate's weights follow closely near zero.
    gate = gates.Gate(*(rng.normal(0, 0.2, shape).astype(np.float32) for shape in ((7, 32), (33, 32))))
    slope = gates.Gate(*map(np.zeros_like, gate))
    bundle = gates.new_bundle(gate, parts)
    numba.njit(gates.forward)(gate, parts, 0, bundle)
    numba.njit(gate_fitting._backward)(gate, bundle, gate_fitting._Slopes.of(slope, bundle))
    for weights, found in zip(gate, slope, strict=True):
        expected = np.zeros_like(found)
        for index in np.ndindex(weights.shape):
            for sign in (1, -1):
                weights[index] += sign * 0.02
                expected[index] -= sign * np.log(gates.mixed(gate, parts)[0], dtype=float).sum() / 0.04
                weights[index] -= sign * 0.02
        assert np.linalg.norm(found - expected) < 0.1 * np.linalg.norm(expected)


@pytest.mark.parametrize("events", [1, 15, 16, 37])
def test_the_gate_mixes_as_its_formula_says(events):
    rng = np.random.default_rng(0)
    parts = random_parts(rng, events)
    gate = gates.Gate(*(rng.normal(0, 0.2, shape).astype(np.float32) for shape in ((7, 32), (33, 32))))
    hidden = np.maximum(parts.cues.T @ gate.first[:4] + gate.first[parts.values[0]], 0)
    weights = ((1 + (hidden @ gate.second[:-1] + gate.second[-1]) / 64) ** 64).T[:19]
    probabilities, last_weights = gates.mixed(gate, parts)
    assert probabilities == pytest.approx((weights * parts.shares).sum(0) / (weights * parts.masses).sum(0), rel=1e-4)
    assert last_weights == pytest.approx(weights[:, -1], rel=1e-4)


@pytest.mark.parametrize("portions", [1, 4])
def test_a_fitted_gate_finds_the_component_that_a_field_points_to(portions):
    rng = np.random.default_rng(0)
    parts = random_parts(rng, 20_000, 3)
    parts.shares[:] = parts.masses * np.where(np.arange(4, 7)[:, None] == parts.values, 0.5, 0.01)
    fitter = gate_fitting.GateFitter(parts, 7, 16, 3, portions)
    for portion in range(portions):
        fitter.learn(gates.Components(*(part[:, portion::portions].copy() for part in parts)))
    assert np.median(parts.shares.sum(axis=0)) < 0.2 and np.median(gates.mixed(fitter.gate, parts)[0]) > 0.45
