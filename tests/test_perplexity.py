import gzip
import json
import math
import sys
from pathlib import Path

import pytest
from conftest import SAMPLE

import treelet_lm
from treelet_lm.evaluation.kenlm_model import KenlmModel
from treelet_lm.training.arpa import write_arpa
from treelet_lm.training.ngram import ngram_of, train_ngram

CASES = Path(__file__).parent / "cases"
CLEAN = CASES / "same" / "clean.mrg"
TEXT = "The owls hunt mice.\nA zorp chased the cat.\n"


@pytest.fixture
def measure(command, sample_model):
    def run(*arguments, stdin=TEXT, model=sample_model):
        ran = command("perplexity", model.path, "--json", *arguments, stdin=stdin.encode())
        assert ran.status == 0, ran.err
        return json.loads(ran.out), ran.err

    return run


@pytest.fixture
def kenlm():
    return pytest.importorskip("kenlm")


def arpa_of(folder, ngrams):
    write_arpa(ngrams, folder / "model.arpa")
    return folder / "model.arpa"


def test_the_command_agrees_with_the_api(measure, command, sample_model):
    result, _ = measure()
    assert result["perplexity"] == pytest.approx(sample_model.perplexity(TEXT.splitlines()))
    assert [result[key] for key in ("sentences", "tokens", "oovs", "skipped")] == [2, 13, 1, 0]
    assert result["signature"] == sample_model.signature() and not result["in_training"]
    assert f"{result['perplexity']:.2f}" in command("perplexity", sample_model.path, stdin=TEXT.encode()).out


def test_skips_are_reported(measure, command, sample_model):
    result, err = measure(CASES / "text" / "lines.txt", "--quiet")
    assert (result["sentences"], result["skipped"]) == (5, 2) and "1 empty, 1 too_long" in err
    for flags in ([], ["--method", "given"]):
        assert measure(CASES / "odd" / "unclosed.mrg", *flags)[0]["skipped"] == 1
    ran = command("perplexity", sample_model.path, stdin=b"\n")
    assert ran.status == 1 and "no sentence" in ran.err


def test_single_trees_are_labelled(measure, command, sample_model):
    assert "of trees and words together" in command("perplexity", sample_model.path, CLEAN, "--method", "given").out
    lists = command("parse", sample_model.path, "-k", 3, stdin=TEXT.encode()).out
    assert measure("--method", "given", stdin=lists)[0]["of"] == "sentences"


def test_a_training_file_is_noticed_under_another_name(measure, tmp_path):
    copy = tmp_path / "test.mrg.gz"
    copy.write_bytes(gzip.compress(SAMPLE.read_bytes()))
    result, err = measure(copy, "--method", "given")
    assert result["in_training"] == [str(copy)] and "was trained on" in err


def test_the_standard_error_follows_from_those_of_the_sentences(measure, sample_model):
    result, _ = measure("--method", "sample", "-k", 30)
    errors = [record.standard_error for record in sample_model.score_batch(TEXT.splitlines(), method="sample", k=30)]
    assert result["standard_error"] == pytest.approx(result["perplexity"] * math.log(10) * math.hypot(*errors) / 13)


@pytest.mark.parametrize("is_closed", [False, True])
def test_three_commands_make_a_fair_comparison(measure, command, sample_model, kenlm, tmp_path, is_closed):
    vocab, arpa = tmp_path / "vocab.txt", tmp_path / "model.arpa"
    vocab.write_text(command("info", sample_model.path, "--vocab").out)
    model = treelet_lm.train(SAMPLE, "pcfg", vocab=vocab) if is_closed else sample_model
    tokens = command("tokenize", model.path, SAMPLE).out
    assert command("ngram", "--tokenized", "--vocab", vocab, "-o", arpa, stdin=tokens.encode()).status == 0
    result, err = measure("--kenlm", arpa, model=model)
    peer, own = result["kenlm"], kenlm.Model(str(arpa))
    assert peer["comparable"] and "comparable" not in err and peer["oovs"] == 1
    assert peer["log10_prob"] == pytest.approx(sum(own.score(line[:-1] + " .") for line in TEXT.splitlines()))
    assert (peer["perplexity_spelled"] == pytest.approx(peer["perplexity"])) == is_closed
    [ours], [theirs] = (one.score_batch("A zorp hoots.") for one in (model, KenlmModel(arpa, model)))
    assert theirs.log10_unigram == pytest.approx(ours.log10_unigram)


@pytest.mark.parametrize(
    ("options", "problem"),
    [({}, "never saw <unk>"), ({"lowercase": True}, "Case differs"), ({"vocab": ["The", "owls"]}, "Tokenisation")],
)
def test_an_unfair_comparison_is_named_with_its_remedy(measure, kenlm, tmp_path, options, problem):
    result, err = measure("--kenlm", arpa_of(tmp_path, train_ngram(SAMPLE, 2, **options)))
    assert not result["kenlm"]["comparable"] and problem in err and "ngram --vocab" in err


@pytest.mark.parametrize("is_trained", [False, True])
def test_spelling_lowers_kenlm_s_probability_but_not_its_slor(sample_model, kenlm, tmp_path, is_trained):
    vocab = sample_model.vocabulary.words().tolist() if is_trained else None
    peer = KenlmModel(arpa_of(tmp_path, train_ngram(SAMPLE, 3, vocab=vocab)), sample_model)
    short, long = peer.score_batch(["The zorp hoots.", "The qzxvvkwqp hoots."])
    assert peer.trained_unknown == is_trained
    assert long.log10_prob < short.log10_prob - 5 and long.slor == pytest.approx(short.slor)


def test_kenlm_gives_our_statuses_and_takes_no_word_for_a_marker(sample_model, kenlm, tmp_path):
    peer = KenlmModel(arpa_of(tmp_path, ngram_of(["owls hoot"], 2)), sample_model)
    records = list(peer.score_batch([["<s>", "owls", "</s>"], "", "owls " * 501, ["owls\0", "\ud800"]]))
    assert [record.status for record in records] == ["ok", "empty", "too_long", "ok"]
    assert records[0].oovs == records[3].oovs == 2 and records[0].log10_prob > -99


def test_a_bad_kenlm_file_or_a_missing_extra_is_named(command, sample_model, kenlm, monkeypatch):
    for path in (CLEAN, sample_model.path):
        ran = command("perplexity", sample_model.path, "--kenlm", path)
        assert ran.status == 1 and "ARPA" in ran.err and ran.err.count("\n") <= 2
    monkeypatch.setitem(sys.modules, "kenlm", None)
    assert 'pip install ".[kenlm]"' in command("perplexity", sample_model.path, "--kenlm", CLEAN).err
