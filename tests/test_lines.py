"""A line of several sentences is scored as its sentences, alike in every command and call."""

import json
import math
import pickle
import textwrap
from pathlib import Path

import pytest
from conftest import SAMPLE

from treelet_lm import InputError, Model, train
from treelet_lm.evaluation.kenlm_model import KenlmModel
from treelet_lm.training.arpa import write_arpa
from treelet_lm.training.ngram import train_ngram

PARAGRAPH = Path(__file__).parent / "cases" / "text" / "paragraph.txt"
BOTH, FIRST, SECOND = PARAGRAPH.read_text("utf-8").splitlines()
PROSE = "The owls hunt mice in the old barn at night. A farmer saw the cat and chased it into the field. " * 4


@pytest.fixture
def run(command, sample_model):
    def ran(name, *arguments, stdin=""):
        result = command(name, sample_model.path, *arguments, stdin=stdin.encode())
        assert result.status == 0, result.err
        return result

    return ran


def assert_sums_its_sentences(both, first, second):
    assert (both.sentences, first.sentences, both.sentence) == (2, 1, BOTH)
    for name in ("words", "oovs", "log10_prob", "log10_unigram"):
        assert getattr(both, name) == pytest.approx(getattr(first, name) + getattr(second, name))
    assert both.slor == pytest.approx((both.log10_prob - both.log10_unigram) / (both.words + 2))


@pytest.mark.parametrize("settings", [{}, {"k": 5}, {"method": "sample", "k": 20}, {"parser": "own", "k": 3}])
def test_a_line_sums_its_sentences(sample_model, settings):
    settings = settings | ({"parser": sample_model.path} if "parser" in settings else {})
    both, first, second = sample_model.score_batch([BOTH, FIRST, SECOND], **settings)
    assert_sums_its_sentences(both, first, second)
    if first.standard_error is not None:
        assert both.standard_error == pytest.approx(math.hypot(first.standard_error, second.standard_error))


def test_kenlm_splits_alike(sample_model, tmp_path):
    pytest.importorskip("kenlm")
    write_arpa(train_ngram(SAMPLE, 2), tmp_path / "model.arpa")
    peer = KenlmModel(tmp_path / "model.arpa", sample_model)
    assert_sums_its_sentences(*peer.score_batch([BOTH, FIRST, SECOND]))
    assert next(peer.score_batch(BOTH, split="lines")).sentences == 1
    assert peer.fluency(FIRST) > peer.fluency("owls " * 12)


def test_lines_tokens_and_tokenized_text_are_one_sentence(sample_model):
    tokens = sample_model.tokens(BOTH)
    assert sample_model.sentences(BOTH) == [sample_model.tokens(FIRST), sample_model.tokens(SECOND)]
    whole = sample_model.score(BOTH, split="lines")
    assert whole == sample_model.score(tokens) == sample_model.score(" ".join(tokens), tokenized=True)
    assert whole < sample_model.score(BOTH) == sample_model.score(" ".join(tokens), tokenized=True, split="sentences")
    assert sample_model.signature(split="lines") != sample_model.signature()


def test_the_limit_is_for_a_sentence(sample_model):
    many, long = sample_model.score_batch(["The owls hoot. " * 130, f"The owls hoot. Owls{' owls' * 500}."])
    assert (many.status, many.words, long.status, long.words) == ("ok", 520, "too_long", 506)
    assert many.log10_prob == pytest.approx(130 * sample_model.score("The owls hoot."))


def test_the_commands_agree(run, sample_model):
    records = [json.loads(line) for line in run("score", PARAGRAPH, "--format", "jsonl").out.splitlines()]
    result = json.loads(run("perplexity", PARAGRAPH, "--json").out)
    assert len(records) == 3 and result["log10_prob"] == sum(record["log10_prob"] for record in records)
    assert result["perplexity"] == sample_model.perplexity([BOTH, FIRST, SECOND])
    assert records[0]["fluency"] == sample_model.fluency(BOTH)
    tokens = run("tokenize", PARAGRAPH).out
    assert len(tokens.splitlines()) == result["sentences"] == 4 and len(tokens.split()) + 4 == result["tokens"]
    assert len(run("tokenize", PARAGRAPH, "--split", "lines").out.splitlines()) == 3
    assert json.loads(run("perplexity", PARAGRAPH, "--json", "--split", "lines").out)["sentences"] == 3


def test_wrapped_text_is_joined_or_reported(run):
    wrapped = textwrap.fill(PROSE, 70)
    assert run("tokenize", stdin=wrapped).out == run("tokenize", stdin=PROSE).out
    assert run("perplexity", stdin=wrapped).out == run("perplexity", stdin=PROSE).out
    scored = run("score", stdin=wrapped)
    assert "seems wrapped" in scored.err and len(scored.out.splitlines()) == 1 + len(wrapped.splitlines())
    assert not run("score", "--split", "lines", stdin=wrapped).err and not run("score", stdin=PROSE).err
    assert len(run("tokenize", "--split", "lines", stdin=wrapped).out.splitlines()) == len(wrapped.splitlines())


def test_parses_of_a_line_choose_a_tree_for_each_sentence(sample_model):
    firsts, seconds = (sample_model.parse(sentence, k=6) for sentence in (FIRST, SECOND))
    best = sorted((one + other for _, one in firsts for _, other in seconds), reverse=True)[:6]
    parses = sample_model.parse(BOTH, k=6)
    assert [score for _, score in parses] == pytest.approx(best)
    tree, score = parses[0]
    assert list(tree) == [firsts[0][0], seconds[0][0]] and sample_model.score_tree(tree) == pytest.approx(
        score, abs=1e-4
    )


def test_a_line_is_explained_as_its_sentences(sample_model):
    explanation = sample_model.explain(BOTH)
    parts = [sample_model.explain(sentence).analyses[0].tree_log10_prob for sentence in (FIRST, SECOND)]
    assert explanation.analyses[0].tree_log10_prob == pytest.approx(sum(parts))
    assert "waited" in repr(explanation) and "waited" in explanation.html()


def test_given_trees_have_the_fluency_of_their_words(sample_model):
    text = "The owls chased the qzxvk and the owls and the owls."
    [(tree, _)] = sample_model.parse(text)
    [given], [parsed] = sample_model.score_batch([tree], method="given"), sample_model.score_batch(text)
    assert given.fluency - given.slor == pytest.approx(parsed.fluency - parsed.slor) and parsed.fluency < parsed.slor


@pytest.mark.parametrize("call", ["score", "slor", "fluency", "parse", "explain"])
@pytest.mark.parametrize(
    "sentences",
    [[FIRST, SECOND], [FIRST], ("owls hoot", "mice hide"), ["Yes.", "No!"], ["Yes", "No", FIRST], [["Owls", "hoot"]]],
)
def test_a_list_of_sentences_is_not_taken_for_tokens(sample_model, call, sentences):
    with pytest.raises(InputError, match="score_batch"):
        getattr(sample_model, call)(sentences)


@pytest.mark.parametrize("tokens", [["New York", "is", "big", "."], ["U.S."], ["Mr.", "Smith", "left."], iter(["Go"])])
def test_odd_tokens_are_not_taken_for_sentences(sample_model, tokens):
    assert math.isfinite(sample_model.score(tokens))


@pytest.mark.parametrize("jobs", [1, 4])
@pytest.mark.parametrize(("encoding", "bad"), [("utf-8", b"caf\xe9\n"), ("utf-16", b"\x00\xd8A\x00")])
def test_a_line_that_does_not_decode_keeps_the_records_before_it(command, sample_model, jobs, encoding, bad):
    stdin = ("The owls hoot.\n" * 40).encode(encoding) + bad
    ran = command("score", sample_model.path, "--jobs", jobs, "--encoding", encoding, stdin=stdin)
    assert ran.status == 1 and "line 41" in ran.err and ran.out.count("\tok\t") == 40


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_failing_source_keeps_the_records_before_it(sample_model, jobs):
    def lines():
        yield from ["The owls hoot."] * 40
        raise OSError("the disk is gone")

    records = []
    with pytest.raises(OSError, match="disk"):
        records.extend(sample_model.score_batch(lines(), jobs=jobs))
    assert len(records) == 40


def test_a_pickle_notices_another_model_in_its_place(sample_model, trained, tmp_path):
    sample_model.save(path := tmp_path / "model.tlm")
    pickled = pickle.dumps(Model(path))
    assert not pickle.loads(pickled).has_own_mix
    trained("pcfg").save(path)
    with pytest.raises(InputError, match="no longer the model"):
        pickle.loads(pickled)


def test_parse_takes_a_beam(run, sample_model):
    def scores(*flags):
        lines = run("parse", "-k", 1, *flags, stdin=SECOND).out.splitlines()
        return [float(line.split("\t")[0]) for line in lines[1:] if line]

    for beam in (0.9, 1e-7):
        assert scores("--beam", beam) == pytest.approx([sample_model.parse(SECOND, beam=beam)[0][1]], abs=1e-4)
    assert scores("--beam", 0.9) <= scores() <= scores("--beam", 1e-7)


@pytest.mark.parametrize(("tag", "opening"), [("``", "`"), ("''", "'")])
def test_a_single_quote_opens_as_in_the_models_treebank(tag, opening):
    model = train([f"(S ({tag} {opening}) (NP (NNS Owls)) (VP (VBP hoot)) ('' '))"] * 2, "pcfg", language="english")
    assert model.tokens("'Owls hoot'") == model.tokens("‘Owls hoot’") == [opening, "Owls", "hoot", "'"]
