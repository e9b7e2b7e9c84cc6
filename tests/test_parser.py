"""The first pass against a list of every tree, and against input that is meant to break it."""

import functools
import itertools
import math
import random
from collections import Counter

import numpy as np
import pytest
from toys import forest_for, forest_of, ids_of, random_tree, toy_model, trees_in

from treelet_lm.corpus.treebank import parse_trees
from treelet_lm.events.alphabet import ROOT_SYMBOL, STOP
from treelet_lm.parsing.coarse import cell_of, coarse_pass
from treelet_lm.parsing.fine import AT, fine_pass
from treelet_lm.parsing.grammar import AFTER, BEFORE, EDGE, OPENING, ROOT_KIND, affinity, anchors
from treelet_lm.parsing.kbest import best_derivations
from treelet_lm.parsing.packing import derived_trees
from treelet_lm.parsing.parser import MAX_WORDS, Thresholds
from treelet_lm.parsing.tagging import candidates_for
from treelet_lm.scoring.given import score_given
from treelet_lm.scoring.sums import best_parses

FLAT = [
    "(ROOT (NP (NN owl) (NN saw)) (VP (VB saw) (NN owl)))",
    "(ROOT (VP (VB saw) (NP (NN saw) (NN owl))))",
    "(ROOT (NP (NN saw) (NN saw)) (VB owl))",
]
UNARY = ["(ROOT (NN owl) (NP (NN saw)))", "(ROOT (NN owl) (VP (VP (VB saw))))"]
# By the depth of unary chains in training.
CASES = [(0, "saw"), (0, "saw owl saw"), (1, "owl saw"), (2, "saw")]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return functools.cache(
        lambda depth: toy_model(tmp_path_factory.mktemp("small"), FLAT * 2 + UNARY[:depth], "pcfg", ["heads"])
    )


def every_tree(grammar, tags, depth):
    """As (symbol, begin, end, children or the tag's slot). The root may add one to a chain of unary rules."""
    labels = [int(symbol) for symbol in grammar.phrases if symbol != ROOT_SYMBOL]

    @functools.cache
    def leaves(begin, end):
        slots = range(tags.size[begin] if end == begin + 1 else 0)
        return [(int(tags.symbol[begin, slot]), begin, end, slot) for slot in slots]

    def children(begin, end):
        return leaves(begin, end) + [tree for label in labels for tree in phrases(label, begin, end, depth)]

    def sequences(begin, end):
        return [
            (first, *rest)
            for split in range(begin + 1, end)
            for first in children(begin, split)
            for rest in sequences(split, end) + [(last,) for last in children(split, end)]
        ]

    @functools.cache
    def phrases(label, begin, end, unaries):
        lower = [tree for other in labels if unaries for tree in phrases(other, begin, end, unaries - 1)]
        only = [(child,) for child in leaves(begin, end) + lower if unaries]
        return [(label, begin, end, below) for below in only + sequences(begin, end)]

    return phrases(ROOT_SYMBOL, 0, len(tags.size), depth + 1)


def nodes_of(tree):
    yield tree
    for child in tree[3] if isinstance(tree[3], tuple) else ():
        yield from nodes_of(child)


@pytest.mark.parametrize(("depth", "sentence"), CASES)
def test_coarse_posteriors_equal_brute_force(small, depth, sentence):
    grammar, tagger = small(depth).contents.parser
    tags, length = candidates_for(tagger, ids_of(small(depth), sentence.split())), len(sentence.split())

    @functools.cache
    def weight(node):
        symbol, begin, _, below = node
        if not isinstance(below, tuple):
            return float(tags.coarse[begin, below])
        kinds = [EDGE, *(grammar.kind[child[0]] for child in below), EDGE]
        return math.prod(float(grammar.coarse[*pair, grammar.kind[symbol]]) for pair in itertools.pairwise(kinds))

    of_tags, of_phrases, total = np.zeros_like(tags.fine), Counter(), 0
    for tree in every_tree(grammar, tags, depth):
        mass = math.prod(map(weight, nodes_of(tree)))
        total += mass
        for symbol, begin, end, below in nodes_of(tree):
            if isinstance(below, tuple):
                of_phrases[begin, end, int(grammar.kind[symbol])] += mass
            else:
                of_tags[begin, below] += mass
    assert coarse_pass(grammar, tags, 0.0).tags == pytest.approx(of_tags / total, abs=1e-5)
    for (begin, end, kind), mass in of_phrases.items():
        for factor in (0.9, 1.1):
            kept = coarse_pass(grammar, tags, factor * mass / total).complete[cell_of(begin, end, length)]
            assert kept >> kind & 1 == (factor < 1)


def fine_logs(grammar, tags, first_word_mark, depth, words):
    """Every tree in ids, with its log weight by the formula in grammar.py."""

    @functools.cache
    def read(node):
        symbol, begin, _, below = node
        if not isinstance(below, tuple):
            return (symbol, int(words[begin])), math.log(tags.fine[begin, below])
        phrase, moves = grammar.phrases.tolist().index(symbol), grammar.fine[grammar.kind[symbol]]
        weight, previous, seen = 1.0, EDGE, 0
        for child, start, _, lower in below:
            phase = OPENING if previous == EDGE else AFTER if seen else BEFORE
            weight *= float(moves[seen, previous, grammar.kind[child]]) * affinity(grammar, child, phrase, phase)
            leading = first_word_mark[start] if isinstance(lower, tuple) else grammar.mark[child]
            seen |= anchors(grammar.mark[symbol], grammar.mark[child], leading)
            previous = grammar.kind[child]
            weight *= float(grammar.normaliser[previous, phrase, seen])
        weight *= float(moves[seen, previous, EDGE]) * affinity(grammar, STOP, phrase, BEFORE + seen)
        trees, logs = zip(*map(read, below), strict=True)
        return (symbol, trees), math.log(weight) + sum(logs)

    return dict(map(read, every_tree(grammar, tags, depth)))


def listed(model, lattice, words, k):
    logs, _, arcs = best_derivations(lattice.graph, k)
    forest = derived_trees(lattice, arcs, words, model.contents.contexts.alphabet.is_tag)
    return [trees_in(forest, root)[0] for root in forest.roots], logs


@pytest.mark.parametrize(("depth", "sentence"), CASES)
def test_the_unpruned_lattice_lists_every_tree_once_and_in_order(small, depth, sentence):
    model = small(depth)
    parser, words = model.contents.parser, ids_of(model, sentence.split())
    tags = candidates_for(parser.tagger, words)
    chart, fitted = fine_pass(parser.grammar, tags, coarse_pass(parser.grammar, tags, 0.0), 0.0, 1 << 18)
    expected = fine_logs(parser.grammar, tags, chart.choices.first_word_mark, depth, words)

    whole = cell_of(0, len(words), len(words))
    inside = chart.values[chart.records[chart.finished[whole, ROOT_KIND], AT]] * 2.0 ** chart.scale[whole]
    assert fitted and inside == pytest.approx(np.exp(list(expected.values())).sum(), rel=1e-5)

    lattice = parser.lattice(words, Thresholds(0.0, 0.0, 0.0))
    trees, logs = listed(model, lattice, words, 10**6)
    assert len(trees) == len(expected) > 1
    assert logs == pytest.approx([expected[tree] for tree in trees], abs=1e-4)
    assert (np.diff(logs) <= 1e-9).all()
    assert listed(model, lattice, words, 7)[1] == pytest.approx(logs[:7])
    assert Counter(trees_in(forest_for(parser, words, 0.0), 0)) == Counter(list(expected))


@pytest.mark.parametrize("preset", ["default", "pcfg"])
def test_a_pruned_lattices_derivations_are_distinct_trees_of_the_sentence(trained, preset):
    model, sentence = trained(preset), "The farmers saw the blorf in the barn with a goat ."
    words = ids_of(model, sentence.split())
    for draws in (np.empty(0), np.random.default_rng(0).random(99)):
        lattice = model.contents.parser.lattice(words, Thresholds(1e-7, 1e-7, 1e-6), draws)
        trees = listed(model, lattice, words, 500)[0]
        assert len(set(trees)) == 500
        assert forest_of(trees).words.reshape(500, -1)[:, -len(words) :].tolist() == [words.tolist()] * 500


def check_parses(model, tokens, k=1):
    assert -math.inf < model.score(tokens) < 0
    contents = model.contents
    [parses] = best_parses(contents.scorer("perplexity"), contents.parser, [ids_of(model, tokens)], k, 1e-3)
    assert len(parses.log_probability) and np.isfinite(parses.log_probability).all()
    assert contents.contexts.alphabet.is_tag[parses.symbol].sum() == len(tokens) * len(parses.log_probability)


def hard_sentences(length):
    rng = random.Random(0)
    return {
        "gibberish": ["".join(rng.choices("qxZ9-é", k=rng.randint(1, 8))) for _ in range(length)],
        "punctuation": rng.choices([".", ",", "``", "?", "-LRB-", "$"], k=length),
        "repeats": ["the"] * length,
    }


@pytest.mark.parametrize("kind", hard_sentences(1))
def test_any_words_get_a_parse_and_a_score(sample_model, small, kind):
    for length in (1, 2, 30):
        check_parses(sample_model, hard_sentences(length)[kind])
    check_parses(small(0), hard_sentences(90)[kind])


def test_the_longest_sentence_gets_a_parse_and_a_score(sample_model):
    check_parses(sample_model, (["The", "owls", "hunt", "mice", "."] * MAX_WORDS)[:MAX_WORDS])


def many_labels(count):
    return [f"(ROOT (P{index} (T{index} w{index % 50}) (T0 w0)))" for index in range(count)]


ODD = {
    "three trees": FLAT,
    "one word": ["(ROOT (NN owl))"],
    "a root inside": ["(ROOT (NN owl) (ROOT (VB saw) (ROOT (ROOT (NN owl)))))"] * 3,
    "a tag that is a phrase": ["(ROOT (NN (NN owl) (ROOT saw)) (NN owl))"] * 3,
    "reserved labels": ["(ROOT (<stop> (<none> owl) (<tag> <unk>)) (<phrase> (<stop> saw) (NN owl)))"] * 3,
    "random": [random_tree(random.Random(seed), 5) for seed in range(50)],
    "too many symbols": many_labels(1300),
}


@pytest.mark.parametrize("preset", ["default", "pcfg"])
@pytest.mark.parametrize("kind", ODD)
def test_odd_treebanks_give_working_models(tmp_path, preset, kind):
    model = toy_model(tmp_path, ODD[kind], preset)
    for sentence in ("owl", "owl saw owl", "w7 w0 Zzz <unk>"):
        check_parses(model, sentence.split(), k=5)
    assert {tuple(tree.leaves()) for tree, _ in model.parse("owl saw owl", k=5)} == {("owl", "saw", "owl")}
    assert np.isfinite(given(model, (tmp_path / "toy.mrg").read_text())).all()


def given(model, text):
    contents = model.contents
    return score_given(contents.scorer("perplexity"), contents.pipeline.apply(parse_trees(text))).tree_logs


@pytest.mark.parametrize("preset", ["default", "paper", "pcfg"])
def test_very_wide_and_very_deep_trees_score_as_given(trained, preset):
    wide = [f"(ROOT (NP {'(NN owl) ' * size}))" for size in (600, 1200)]
    deep = [f"(ROOT {'(PP (IN of) ' * size}(NN owl){')' * size})" for size in (500, 1000)]
    for pair in (wide, deep):
        smaller, larger = given(trained(preset), "\n".join(pair))
        assert smaller < 0 and larger == pytest.approx(2 * smaller, rel=0.1)


def test_gibberish_scores_below_rare_known_words(sample_model):
    known = sample_model.contents.contexts.vocabulary.words().tolist()
    rare = [word for word in known if word.isalpha() and word.islower()][-20:]
    scores = [sample_model.score(["The", word, "slept", "."]) for word in [*rare, "xqzvkwjp"]]
    assert scores[-1] < min(scores[:-1])
