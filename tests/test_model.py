import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk import Tree

import treelet_lm
from treelet_lm import Model

CLEAN = Path(__file__).parent / "cases" / "same" / "clean.mrg"
SENTENCES = ["The owls hunt mice.", "A zorp chased the cat (twice).", "", "Mice hoot?"] * 5
OWLS = "(S (NP-SBJ (DT The) (NNS owls)) (VP (VBP hunt) (NP (NNS mice))) (. .))"


@pytest.mark.parametrize("settings", [{}, {"k": 20}, {"method": "sample", "k": 20}])
def test_batches_threads_and_single_calls_give_the_same_numbers(sample_model, settings):
    records = list(sample_model.score_batch(SENTENCES, jobs=1, **settings))
    assert records == list(sample_model.score_batch(iter(SENTENCES), jobs=4, **settings))
    assert [record.line for record in records] == list(range(1, 21))
    scored = [record for record in records if record.status == "ok"]
    with ThreadPoolExecutor(4) as pool:
        singles = list(pool.map(lambda record: sample_model.score(record.sentence, **settings), scored))
    assert singles == [record.log10_prob for record in scored]


def test_slor_and_perplexity_count_each_sentence_end(sample_model):
    [record] = sample_model.score_batch("The owls hunt mice.")
    assert record.words == 5
    assert sample_model.slor(record.sentence) == pytest.approx((record.log10_prob - record.log10_unigram) / 6)
    assert sample_model.perplexity(record.sentence) == pytest.approx(10 ** (-record.log10_prob / 6))
    assert sample_model.perplexity([record.sentence, "", record.sentence]) == pytest.approx(
        sample_model.perplexity(record.sentence)
    )


def test_batches_are_lazy(sample_model):
    endless = (f"The {number} owls hoot." for number in count())
    assert len(list(islice(sample_model.score_batch(endless, jobs=2), 3))) == 3


@pytest.mark.parametrize("method", ["score", "slor", "perplexity", "parse"])
@pytest.mark.parametrize("sentence", ["", " \t", "owls " * 501])
def test_a_bare_number_is_refused_where_there_is_no_score(sample_model, method, sentence):
    with pytest.raises(ValueError, match="sentence"):
        getattr(sample_model, method)(sentence)


def test_a_list_is_normalised_like_leaves(sample_model):
    tokens = ['"', "Owls", "(", "birds", ")", "hoot", "…", '"']
    assert sample_model.tokens(tokens) == ["``", "Owls", "-LRB-", "birds", "-RRB-", "hoot", "...", "''"]
    assert sample_model.tokens(tokens, tokenized=True) == sample_model.tokens(tokens)
    assert sample_model.score(tokens) == sample_model.score('"Owls (birds) hoot…"')
    assert sample_model.tokens(["a b", "", "c\n", "\n"]) == ["a\u00a0b", "c"]


@given(st.lists(st.text(st.sampled_from('a( )\n\t\r\0"\\.\ud800\u2028é=İ'), max_size=4), max_size=4), st.booleans())
def test_odd_tokens_never_crash(sample_model, tokens, tokenized):
    for record in sample_model.score_batch([tokens, "".join(tokens)], tokenized=tokenized):
        assert math.isfinite(record.log10_prob) if record.words else record.status == "empty"
        record.sentence.encode()


@pytest.mark.parametrize("sentence", [None, 3, b"owls", ["owls", 3]])
def test_what_is_no_sentence_is_named(sample_model, sentence):
    with pytest.raises(ValueError, match="str or a list of str"):
        sample_model.score(sentence)


def test_gibberish_scores_below_rare_known_words(sample_model):
    rare = [word for word in sample_model.vocabulary.words().tolist() if word.isalpha()][-5:]
    assert sample_model.score("qzx vvk wqp jjx zzv") < sample_model.score(rare)


def test_membership(sample_model):
    assert "owls" in sample_model
    assert not any(word in sample_model for word in ["zorp", "<unk>", "", "\tstart", "owls\nowls", "\ud800"])


def test_parses_are_distinct_sorted_and_score_as_trees(sample_model):
    parses = sample_model.parse("The cat chased a mouse into the barn.", k=5)
    scores = [score for _, score in parses]
    assert len({str(tree) for tree, _ in parses}) == 5 and scores == sorted(scores, reverse=True)
    for tree, score in parses:
        assert tree.leaves()[:2] == ["The", "cat"]
        assert sample_model.score_tree(tree) == pytest.approx(score, abs=1e-4)
        assert sample_model.score_tree(str(tree)) == pytest.approx(score, abs=1e-4)


def test_a_treebank_tree_is_transformed_first(sample_model):
    [(_, best)] = sample_model.parse("The owls hunt mice.")
    assert sample_model.score_tree(Tree.fromstring(OWLS)) == pytest.approx(best, abs=1e-4)
    assert sample_model.score(Tree.fromstring(OWLS)) == sample_model.score("The owls hunt mice.")
    # PRP is a function tag here, though NP-PRP could be a label of the model's.
    assert sample_model.score_tree(OWLS.replace("SBJ", "PRP")) == sample_model.score_tree(OWLS)


@pytest.mark.parametrize("tree", ["The owls hunt.", "(S (NP", "(())", "", OWLS + "\n" + OWLS, ["owls"]])
def test_score_tree_refuses_what_is_not_one_tree(sample_model, tree):
    with pytest.raises(ValueError):
        sample_model.score_tree(tree)


def test_a_model_pickles_by_absolute_path_with_its_settings(sample_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sample_model.save("copy.tlm")
    pickled = pickle.dumps(Model("copy.tlm", k=3))
    monkeypatch.chdir("/")
    assert len(pickled) < 1000
    assert pickle.loads(pickled).signature() == sample_model.signature(k=3)
    assert pickle.loads(pickled).score(SENTENCES[0]) == sample_model.score(SENTENCES[0], k=3)


def test_the_signature_tells_settings_apart(sample_model, trained):
    changes = [{}, {"k": 5}, {"k": 6}, {"method": "sample"}, {"method": "given"}, {"beam": 0.01}]
    changes += [{"mix": "judging"}, {"tokenized": True}, {"parser": trained("paper").path}]
    assert len({sample_model.signature(**change) for change in changes}) == len(changes)
    assert "method:kbest|k:5" in sample_model.signature(k=5)
    ours, theirs = (model.signature().split("|") for model in (sample_model, trained("paper")))
    assert ours[0] != theirs[0] and ours[1] == theirs[1]  # another model, with the same vocabulary


@pytest.mark.parametrize("settings", [{"method": "best"}, {"k": 0}, {"beam": 2}, {"mix": "x"}, {"parser": "x"}])
def test_wrong_settings_fail_before_any_sentence_is_read(sample_model, settings):
    with pytest.raises(ValueError):
        sample_model.score_batch([], **settings)


@pytest.mark.parametrize("repeats", [1, 50])
def test_three_trees_score_any_sentence(repeats, tmp_path):
    (tmp_path / "trees.mrg").write_text(CLEAN.read_text() * repeats)
    model = treelet_lm.train(tmp_path / "trees.mrg")
    assert all(math.isfinite(model.score(sentence)) for sentence in SENTENCES[:4] if sentence)


def test_a_mismatch_in_case_is_named_once(sample_model, tmp_path, caplog):
    model = Model(sample_model.path)
    list(model.score_batch(SENTENCES))
    assert not caplog.text
    for _ in range(2):
        list(model.score_batch(["the owls -LRB- hoot -RRB- ."] * 3))
    assert caplog.text.count("--lowercase") == 1

    tiny = treelet_lm.train([Tree.fromstring(OWLS)], "pcfg")  # its one capital is too rare to be known
    list(tiny.score_batch("The owls hunt."))
    assert "lower-case words only" not in caplog.text

    lowered = treelet_lm.train([f"(S (DT the) (NN owl{number}))" for number in range(60)] * 2, "pcfg")
    list(lowered.score_batch("The owls hunt."))
    assert "trained on lower-case words only" in caplog.text
