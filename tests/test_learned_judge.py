"""The learned judge: its features, its learning, its file, and the commands that take one."""

import csv
import functools
import io
import json
import math
import random
import re
from collections import Counter
from itertools import combinations, islice, product
from pathlib import Path

import numpy as np
import pytest
from conftest import SAMPLE

import treelet_lm
from treelet_lm import InputError, Text, learn_judge, open_judge
from treelet_lm.corpus.text import read_sentences
from treelet_lm.judge import tsg_sampler
from treelet_lm.judge.features import Weights, keys_of
from treelet_lm.judge.file import read_arrays
from treelet_lm.judge.judge import FEATURE_SETS
from treelet_lm.judge.lsvm_features import LsvmFeatures
from treelet_lm.judge.parses import best_parses_of
from treelet_lm.judge.rerank_features import RerankFeatures
from treelet_lm.judge.tsg_features import fragment_at, rule_trees
from treelet_lm.parsing.kbest import best_derivations

GOOD, BAD = "The children will climb the tall tree.", "The children will climb tall the tree the."
TRAINING = 100


@pytest.fixture(scope="module")
def examples():
    """The bad sentences have two neighbours swapped, and `the` before their stop."""
    good, rng = [one for one in islice(read_sentences(SAMPLE), 400) if 5 < len(one) < 14][:140], random.Random(0)
    swapped = [(one, rng.randrange(1, len(one) - 2)) for one in good]
    return good, [[*one[:at], one[at + 1], one[at], *one[at + 2 : -1], "the", one[-1]] for one, at in swapped]


@pytest.fixture(scope="module")
def learned(sample_model, examples):
    return functools.cache(lambda name: learn_judge(sample_model, *(iter(one[:TRAINING]) for one in examples), name))


@pytest.fixture
def judge(learned):
    return learned("treelet")


@pytest.fixture
def ran(command, sample_model, judge, examples, tmp_path, monkeypatch):
    """In a folder that has the judge and its examples."""
    monkeypatch.chdir(tmp_path)
    judge.save("judge")
    for kind, lines in zip(("good", "bad"), examples, strict=True):
        for name, some in (kind, lines[:TRAINING]), (f"test.{kind}", lines[TRAINING:]):
            Path(name).write_text("".join(" ".join(tokens) + "\n" for tokens in some), "utf-8")
    return lambda name, *arguments, **keywords: command(name, sample_model.path, *arguments, **keywords)


@pytest.mark.parametrize("features", FEATURE_SETS)
def test_each_set_of_features_learns_and_comes_back_from_its_file(learned, examples, sample_model, tmp_path, features):
    judge = learned(features)
    good, bad = (np.array(list(judge.log_odds(lines[TRAINING:]))) for lines in examples)
    assert np.mean(good > bad) > 0.85 and np.mean([*(good > 0), *(bad < 0)]) > 0.75
    judge.save(tmp_path / "judge")
    assert list(open_judge(tmp_path / "judge", sample_model.path).log_odds(examples[0][TRAINING:])) == good.tolist()
    assert list(judge.log_odds(["", "owls " * 501], split="lines")) == [None, None]
    assert all(map(math.isfinite, judge.log_odds(["Owls", '"', "猫 ( ) <unk>", f"{GOOD} {BAD}"])))


@pytest.mark.parametrize("preset", ["pcfg", "pcfg-la", "headlex", "paper"])
def test_any_model_can_have_a_judge(trained, examples, preset):
    judge = learn_judge(trained(preset), *(lines[:30] for lines in examples))
    assert judge.about["accuracy"] > 0.7


def test_learning_does_not_depend_on_the_cores_or_on_blank_lines(sample_model, examples, judge, caplog):
    good, bad = ([*lines[:50], "", *lines[50:TRAINING]] for lines in examples)
    assert learn_judge(sample_model, good, bad, jobs=1).signature == judge.signature
    assert "good examples that are blank or too long, and are left out: 1" in caplog.text


def test_the_same_lines_of_both_kinds_teach_nothing(sample_model, examples):
    judge = learn_judge(sample_model, examples[0][:20], examples[0][:20])
    assert list(judge.log_odds([GOOD, BAD])) == pytest.approx([0, 0], abs=0.05)


def test_typing_habits_do_not_count(judge):
    versions = [
        'The owls said "we don\'t hunt at 8:00."',
        "the owls said “we don’t hunt at 8:00”.",
        "The  owls said « we don't hunt at 8:00 » .",
        "The owls said 'we don't hunt at 8:00.'",
        "the owls said &quot; we don &apos;t hunt at 8 : 00 . &quot;",
        "The owls said `` we do n't hunt at 8:00 . ''",
    ]
    assert len(set(judge.log_odds(versions))) == 1


def test_a_judge_says_what_counted(judge):
    against = [one["feature"] for one in judge.about["heaviest"] if one["weight"] < 0]
    assert any("the" in name for name in against), against
    tokens, marks = judge.marks(f"{GOOD} {BAD}")
    worst = min(marks, key=lambda mark: mark.log_odds)
    assert " ".join(tokens[worst.begin : worst.end]) in "tall the tree the ." and worst.begin > len(tokens) / 2


def test_a_parse_has_the_models_own_scores(sample_model):
    sentences = [sample_model.tokens(line) for line in (GOOD, "Zorbs hunt.")]
    for tokens, parse in zip(sentences, best_parses_of(sample_model, sentences), strict=True):
        [(tree, _)] = sample_model.parse(tokens, mix="judging")
        assert parse.labels == [node.label() for node in tree.subtrees()]
        for mix, logs in parse.logs.items():
            assert logs.sum() + parse.spelling.sum() == pytest.approx(sample_model.score_tree(tree, mix=mix), abs=1e-4)


def test_the_rerankers_classes_of_features(sample_model):
    [parse] = best_parses_of(sample_model, [sample_model.tokens("The owls and the old cats hunt mice.")])
    names = {name for name, _ in RerankFeatures(sample_model, {}).patterns(parse, None)}
    assert {
        "rule NP → NP CC NP, under S",
        "“the” depending on “owls”",
        "NP of 2 words, 5 or more from the end, before CC",
        "word “hunt” heading S, in ROOT",
        "path NNS < NP < NP > CC",
        "a conjunct 1 words longer than the one before",
        "conjuncts that agree at depth 1",
        "conjuncts that differ at depth 2",
    } <= names


def test_the_best_derivation_is_that_of_brute_force(learned, sample_model, examples):
    grammar, larger = learned("tsg").features, 0
    for parse in best_parses_of(sample_model, [tokens for tokens in examples[0] if len(tokens) <= 7][:6]):
        nodes, rules = range(1, len(parse.labels)), range(len(parse.labels))
        logs = {fragment_at(parse, top, set(nodes)): math.log(1e-8) for top in rules} | grammar.logs
        cuttings = ({0, *tops} for size in rules for tops in combinations(nodes, size))
        best = max(sum(logs.get(fragment_at(parse, top, tops), -math.inf) for top in tops) for tops in cuttings)
        log, fragments = grammar.derivation(parse)
        assert log == pytest.approx(best) == sum(logs[fragment] for _, fragment in fragments)
        larger += len(parse.labels) - len(fragments)
    assert larger > 0


def test_cuts_are_drawn_from_their_posterior(sample_model):
    [parse] = best_parses_of(sample_model, [["Owls", "hunt"]])
    size, copies = len(parse.labels), 2
    trees = rule_trees([parse] * copies)._replace(log=np.full(copies * size, -2.0))  # so that sharing fragments pays

    def weight(cuttings):
        seen, total = Counter(), 1.0
        for cuts in cuttings:
            for top in (tops := {0, *np.flatnonzero(cuts) + 1}):
                name, fragment = parse.categories[top], fragment_at(parse, top, tops)
                rules, stop, alpha = fragment.count("("), tsg_sampler.STOP, tsg_sampler.CONCENTRATION
                base = math.exp(-2 * rules) * stop * (1 - stop) ** (rules - 1)
                total *= (seen[fragment] + alpha * base) / (seen[name] + alpha)
                seen.update([name, fragment])
        return total

    exact = np.zeros(copies * size + 1)  # by the number of fragments
    for cuttings in product(product([0, 1], repeat=size - 1), repeat=copies):
        exact[copies + np.sum(cuttings)] += weight(cuttings)
    is_cut, rng, drawn = np.ones(copies * size, np.bool_), np.random.default_rng(0), []
    for _ in range(8000):
        tsg_sampler.sample_cuts(trees, is_cut, 50, rng)
        drawn.append(is_cut.sum())
    assert np.bincount(drawn, minlength=len(exact)) / len(drawn) == pytest.approx(exact / exact.sum(), abs=0.02)


def test_the_latent_svm_takes_the_tree_that_its_weights_like_best(sample_model):
    [forest] = LsvmFeatures.parsed(sample_model, [sample_model.tokens(BAD)])
    keys = np.unique(keys_of(name for name, _ in forest.rules))
    weights = Weights(keys, np.random.default_rng(0).normal(size=len(keys)), 0.0)
    by_rule, totals = weights.of(keys_of(name for name, _ in forest.rules)), []
    _, starts, arcs = best_derivations(forest.graph, 100_000)
    for edges in np.split(forest.edge[arcs], starts[1:-1]):
        totals.append(sum(by_rule[forest.first_rule[one] : forest.first_rule[one + 1]].sum() for one in edges))
    assert 1 < len(totals) < 100_000
    assert weights.total(LsvmFeatures(sample_model, {}).row([forest], weights)) == pytest.approx(max(totals))


def test_a_file_is_refused_if_damaged_newer_or_of_another_model(judge, sample_model, trained, tmp_path):
    judge.save(path := tmp_path / "judge")
    whole, arrays = path.read_bytes(), dict(np.load(path, allow_pickle=False))
    with pytest.raises(InputError, match="was learned with another model"):
        open_judge(path, trained("pcfg"))
    for damaged in b"", whole[:-50], whole[:5000] + b"?" + whole[5001:], Path(sample_model.path).read_bytes():
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="is not a judge, or is damaged"):
            read_arrays(path)
    for change, message in ({"weights": -arrays["weights"]}, "damaged"), ({"format": 2}, "has judge format 2"):
        np.savez(tmp_path / "changed.npz", **arrays | change)
        with pytest.raises(InputError, match=message):
            read_arrays(tmp_path / "changed.npz")


def test_classify_learns_saves_and_explains(ran, arpa):
    test = "--test", "test.good", "test.bad"
    report = json.loads(ran("classify", "--train", "good", "bad", *test, "--save", "new", "--json").out)
    by_fluency = json.loads(ran("classify", "--dev", "good", "bad", *test, "--json").out)
    assert report.keys() == by_fluency.keys() | {"heaviest"}
    assert (report["by"], report["threshold"]) == ("judge", 0) and report["accuracy"] > 0.9
    assert json.loads(ran("classify", "--judge", "new", *test, "--json").out) == report
    text = ran("classify", "--train", "-", "bad", "--save", "piped", stdin=Path("good").read_bytes()).out
    assert report["heaviest"][0]["feature"] in text and Path("piped").read_bytes() == Path("new").read_bytes()
    both = json.loads(ran("classify", "--judge", "new", "--dev", "good", "bad", *test, "--kenlm", arpa, "--json").out)
    assert (both["by"], both["kenlm"]["by"]) == ("judge", "fluency") and both["threshold"] != 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("classify --test good bad", "give --train GOOD BAD"),
        ("classify --train good bad", "or --save JUDGE"),
        ("classify --dev good bad --test good bad --features tsg", "need --train"),
        ("classify --train good bad --test good bad --judge judge", "leave out --judge"),
        ("classify --train good bad --save good", "would be overwritten"),
        ("classify --train - bad --save new", "at least 5 good examples, and there are 1"),
        ("score good --judge judge --method given", "cannot go with --method given"),
        ("pairs - --judge good", "is not a judge"),
    ],
)
def test_wrong_uses_are_refused(ran, arguments, message):
    status, _, err = ran(*arguments.split(), stdin=b"Owls hunt.\tHunt owls.\n")
    assert status and message in " ".join(err.split())


def test_every_command_gives_the_judges_log_odds(ran, judge):
    good, bad = judge.log_odds([GOOD, BAD])

    def rows(text):
        return list(csv.DictReader(io.StringIO(text), dialect=csv.excel_tab))

    lines = f"{GOOD}\n\n{BAD}\n".encode()
    scored = rows(ran("score", "--judge", "judge", stdin=lines).out)
    assert [float(row.pop("judge") or 0) for row in scored] == pytest.approx([good, 0, bad], abs=1e-4)
    assert scored == rows(ran("score", stdin=lines).out)
    table = f"text\trating\n{GOOD}\t1\n{BAD}\t0\n".encode()
    scored = rows(ran("score", "--judge", "judge", "--column", "text", stdin=table).out)
    assert [float(row["judge"]) for row in scored] == pytest.approx([good, bad], abs=1e-4)
    rated = ran("ratings", "--judge", "judge", "--column", "text", "--rating", "rating", "--json", stdin=table)
    assert json.loads(rated.out)["threshold"] == pytest.approx((good + bad) / 2)
    paired = ran("pairs", "--judge", "judge", "--scores", "tsv", "--json", stdin=f"{GOOD}\t{BAD}\n".encode())
    assert json.loads(paired.out)["signature"].startswith(judge.signature)
    assert float(rows(Path("tsv").read_text())[0]["bad_score"]) == pytest.approx(bad, abs=1e-4)
    reranked = ran("rerank", "--judge", "judge", stdin=f"0 ||| {BAD} ||| LM0= 1 ||| 1\n".encode()).out
    assert float(re.search(r"Treelet0= (\S+)", reranked)[1]) == pytest.approx(bad, abs=1e-3)
    report = json.loads(ran("mt", "test.good", "-i", "test.bad", "--judge", "judge", "--json").out)
    assert report["by"] == "judge" and report["systems"][0]["mean_judge"] < 0 < report["reference"]["mean_judge"]


def test_the_page_marks_phrases_as_they_were_typed(sample_model, judge):
    output = 'The "children" will climb <b> tall the tree the.'
    result = treelet_lm.compare_systems(sample_model, Text("ref", [GOOD]), [Text("mt", [output])], judge=judge)
    page = treelet_lm.mt_page(result)
    assert "the.</mark>" in page and "<b>" not in page and "Take the marks as hints" in page
    assert "The &quot;children&quot; will climb &lt;b&gt; tall the tree the." in re.sub("</?mark[^>]*>", "", page)
