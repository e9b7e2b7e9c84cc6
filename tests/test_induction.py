import itertools
import math
import re
from collections import Counter

import nltk
import numpy as np
import pytest

from treelet_lm import induce
from treelet_lm.corpus.treebank import read_trees
from treelet_lm.errors import InputError
from treelet_lm.induction import charts, markov_chain
from treelet_lm.induction.grammar import parse_grammar, read_grammar
from treelet_lm.induction.markov_chain import MarkovChain, Sentence
from treelet_lm.induction.samplers import Posterior
from treelet_lm.parsing.hypergraph import NONE, Hypergraph
from treelet_lm.parsing.kbest import best_derivations

CLASSES = {"the": "Det", "a": "Det", "dog": "N", "cat": "N", "fish": "N", "chases": "V", "brings": "V"}
ENGLISH = "\n".join(
    [
        "S --> NP VP\nNP --> Det N\nVP --> V NP\nVP --> NP V\nVP --> V NP NP\nVP --> NP NP V",
        *(f"{tag} --> {word}" for tag in ("Det", "N", "V") for word in CLASSES),
    ]
)
SENTENCES = [
    "the dog chases the cat",
    "a cat chases a fish",
    "the cat brings a dog the fish",
    "a dog chases the fish",
    "a cat brings the dog a fish",
]
TOKENS = [sentence.split() for sentence in SENTENCES]
# Rules recur within a tree, which is where the Hastings proposal is wrong.
SMALL = "S --> S S\nS --> A\nS --> a S A\n1 0.9 S --> a\nA --> a\nA --> a a"


def all_derivations(grammar, symbols, words):
    """Each way for a row of (name, is_word) to give the words, as rule indices in preorder."""
    if not symbols or len(symbols) > len(words):
        return [] if symbols or words else [()]
    (name, is_word), *rest = symbols
    if is_word:
        return all_derivations(grammar, rest, words[1:]) if words[0] == name else []
    return [
        (index, *others)
        for index, rule in enumerate(grammar.rules)
        if rule.parent == name
        for others in all_derivations(grammar, [*rule.children, *rest], words)
    ]


def exact_probability(grammar, rules, alpha):
    """The Pólya urn, one rule at a time."""
    urn = [rule.alpha or alpha for rule in grammar.rules]
    probability = 1.0
    for index in rules:
        parent = grammar.rules[index].parent
        probability *= urn[index] / sum(n for n, rule in zip(urn, grammar.rules, strict=True) if rule.parent == parent)
        urn[index] += 1
    return probability


def random_grammar(rng):
    lines = {"S --> A B", "A --> a", "B --> b"}
    for parent in rng.choice(list("SAB"), 7):
        children = rng.choice(list("SABab"), rng.integers(1, 5))
        if len(children) > 1 or "SABab".index(children[0]) > "SABab".index(parent):
            lines.add(f"{parent} --> {' '.join(children)}")
    return parse_grammar(sorted(lines, reverse=True))


def test_a_chart_holds_exactly_the_sentences_trees():
    rng, ambiguous = np.random.default_rng(0), 0
    for _ in range(40):
        grammar = random_grammar(rng)
        prefixes, states = charts.compile_grammar(grammar)
        for words in (words for length in range(1, 6) for words in itertools.product("ab", repeat=length)):
            expected = all_derivations(grammar, [("S", False)], words)
            chart = charts.build_chart(prefixes, np.array([states[word] for word in words], np.int32))
            assert (chart is None) == (not expected)
            if chart:
                structure, rule = chart
                _, starts, arcs = best_derivations(Hypergraph(*structure, np.zeros(len(rule))), 10**6)
                found = [tuple(part[part != NONE].tolist()) for part in np.split(rule[arcs], starts[1:-1])]
                assert sorted(found) == sorted(expected)
                assert set(arcs) == set(range(len(rule)))
                ambiguous += len(expected) > 1
    assert ambiguous > 50


@pytest.mark.parametrize(("sampler", "temperature"), [("hastings", 1), ("gibbs", 1), ("hastings", 2)])
def test_tree_frequencies_match_the_exact_posterior(sampler, temperature):
    grammar, corpus, alpha, sweeps = parse_grammar(SMALL), ["aaa", "aa"], 0.3, 30_000
    states = itertools.product(*(all_derivations(grammar, [("S", False)], words) for words in corpus))
    joint = {trees: exact_probability(grammar, sum(trees, ()), alpha) for trees in states}
    total = sum(probability ** (1 / temperature) for probability in joint.values())
    markov = MarkovChain(grammar, [Sentence(words, "") for words in corpus], alpha)
    seen = Counter()
    for _ in range(sweeps):
        getattr(markov, sampler)(temperature)
        seen[trees := tuple(map(tuple, markov.derivations()))] += 1
    assert markov.log10_prob() == pytest.approx(math.log10(joint[trees]))
    assert set(seen) <= set(joint)
    distance = sum(abs(seen[trees] / sweeps - joint[trees] ** (1 / temperature) / total) for trees in joint) / 2
    assert distance < 0.035


@pytest.mark.parametrize("alpha", [1e-5, 1e-100])
def test_a_tiny_alpha_does_not_underflow(alpha):
    posterior = Posterior.of(np.array([0, 0, 1, 1], np.int32), np.full(4, alpha), np.array([3, 0, 0, 0]))
    parent, of_rule, of_parent = posterior.draw(np.random.default_rng(0))
    assert np.isfinite(of_rule).all()
    assert np.bincount(parent, np.exp(of_rule - of_parent[parent])) == pytest.approx([1, 1])
    for sampler in ("gibbs", "hastings"):
        induced = induce(parse_grammar(ENGLISH), TOKENS, sampler=sampler, alpha=alpha, iterations=50)
        assert all(math.isfinite(sweep.log10_prob) for sweep in induced.sweeps)
        assert [nltk.Tree.fromstring(tree).leaves() for tree in induced.trees] == TOKENS


def is_english(trees):
    """With the classes right, so is the order: the sentences have the verb first in its phrase."""
    return all(CLASSES[word] == tag for tree in trees for word, tag in nltk.Tree.fromstring(tree).pos())


def test_word_classes_and_order_are_recovered():
    runs = [induce(parse_grammar(ENGLISH), TOKENS, alpha=0.01, seed=seed) for seed in range(20)]
    assert sum(is_english(run.trees) for run in runs) >= 19


def test_weights_set_the_first_trees_and_are_not_annealed_away():
    rules = "{} S --> A\n{} S --> B\nA --> x\nB --> x"
    for weights, label in [((1, 0), "A"), ((0, 1), "B")]:
        induced = induce(parse_grammar(rules.format(*weights)), [["x"]] * 50, alpha=1e-6, iterations=10)
        assert set(induced.trees) == {f"(ROOT (S ({label} x)))"}
    assert induce(parse_grammar("0 S --> x"), [["x"]]).trees == ["(ROOT (S x))"]
    sweeps = induce(parse_grammar(rules.format(1, 1)), [["x"]], iterations=4).sweeps
    assert [sweep.temperature for sweep in sweeps] == pytest.approx([5, 5**0.5, 1, 1])


@pytest.mark.parametrize("sampler", ["hastings", "gibbs"])
def test_jobs_and_memory_do_not_change_the_result(monkeypatch, sampler):
    monkeypatch.setattr(markov_chain, "_ARCS_PER_BLOCK", 100)

    def run(**settings):
        corpus = [["a"] * length for length in range(1, 9)] * 3
        return induce(parse_grammar(SMALL), corpus, sampler=sampler, iterations=6, **settings)

    assert run(jobs=1) == run(jobs=3) == run(jobs=1, chart_memory=0) == run(jobs=3, chart_memory=0)
    assert run(seed=1).trees != run().trees


@pytest.mark.parametrize(
    ("rules", "sentence"),
    [
        ("S --> ( S ) well-known\nS --> -NONE- x=1 T\nT --> U\nU --> :)", "( -NONE- x=1 :) ) well-known"),
        ("S --> NP VP\nNP --> owls\nVP --> hoot", "owls hoot"),
        ("TOP --> DT NN .", "DT NN ."),
        ("ROOT --> a", "a"),
        ("ROOT --> W W\nW --> 猫", "猫 猫"),
    ],
)
def test_trees_read_back_as_a_treebank_with_every_word(tmp_path, rules, sentence):
    induced = induce(parse_grammar(rules), [sentence.split()] * 3, iterations=1)
    (tmp_path / "trees").write_bytes("\n".join(induced.trees).encode())
    [trees] = read_trees(tmp_path / "trees", strict=True)
    assert list(trees.sentences()) == [sentence.replace("(", "-LRB-").replace(")", "-RRB-").split()] * 3


def test_the_longest_sentence_is_parsed_and_a_longer_one_refused():
    grammar = parse_grammar("S --> a S\nS --> a")
    assert induce(grammar, [["a"] * 500], iterations=1).trees[0].count("(S ") == 500
    with pytest.raises(InputError, match="sentence 1: .* 501"):
        induce(grammar, [["a"] * 501])


def test_a_chart_that_is_too_large_is_refused(monkeypatch):
    monkeypatch.setattr(charts, "MAX_ARCS", 1000)
    with pytest.raises(InputError, match="sentence 2: 30 words are too many"):
        induce(parse_grammar(SMALL), [["a"] * 3, ["a"] * 30])


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "rules.txt").write_text(ENGLISH)
    return tmp_path / "rules.txt"


def test_the_command_writes_trees_progress_and_a_grammar(command, rules, tmp_path):
    text = "\r\n\r\n".join(SENTENCES).encode()
    ran = command("induce", rules, "--alpha", 0.01, "--save-grammar", tmp_path / "learnt", stdin=text)
    assert ran.status == 0
    assert ran.out.splitlines() == induce(rules, TOKENS, alpha=0.01).trees
    assert ran.out.startswith("(ROOT (S (NP (Det the) (N dog)) (VP (V chases) (NP (Det the) (N cat)))))\n")
    assert "blank lines get no tree (4 in all)" in ran.err
    assert re.search(r"sweep 1,000 of 1,000: log10 probability -[\d.]+, accepted [\d.]+%", ran.err)
    learnt = read_grammar(tmp_path / "learnt").rules
    # Three of the five verb phrases use this rule, and VP has four rules.
    assert learnt[2].weight == pytest.approx((3 + 0.01) / (5 + 4 * 0.01))
    assert command("induce", tmp_path / "learnt", "--quiet", "--iterations", 0, stdin=text) == (0, ran.out, "")


@pytest.mark.parametrize(
    ("flags", "text", "message"),
    [
        ([], b"the dog chases the cat\nthe dog\na a\n", "line 2: no parse of 'the dog' as S.*2 sentences fail"),
        ([], b"the dog chases the cat.\n", "line 1: no parse, as 'cat.' is not a word of the grammar"),
        ([], b"\n", "no sentences"),
        (["--alpha", "0"], b"", "--alpha is 0"),
        (["--alpha", "nan"], b"", "--alpha is nan"),
        (["--anneal", "0.5"], b"", "--anneal is 0.5"),
        (["--anneal-sweeps", "1000"], b"", "--anneal-sweeps must be below"),
        (["--save-grammar", "no/such/folder"], b"", "cannot write there"),
    ],
)
def test_bad_input_is_named_before_sampling(command, rules, flags, text, message):
    ran = command("induce", rules, *flags, stdin=text)
    assert (ran.status, ran.out) == (2 if message.startswith("--") else 1, "")
    assert re.search(message, ran.err)
    assert "log10" not in ran.err
