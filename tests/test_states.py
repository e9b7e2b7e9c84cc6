"""The calls of kenlm.Model, and interpolation with a KenLM model."""

import copy
import json
import math
import pickle

import pytest
from conftest import SAMPLE

import treelet_lm
from treelet_lm import KenlmModel, State, train_ngram, write_arpa

TOKENS = ["The", "zorp", "hunts", "mice", "."]
TEXT = " ".join(TOKENS)


@pytest.fixture(scope="module")
def arpa(tmp_path_factory):
    """It knows a word that the sample model lacks, and lacks most of those that it knows."""
    pytest.importorskip("kenlm")
    text = tmp_path_factory.mktemp("ngram") / "text.txt"
    text.write_text("The zorp hunts owls .\nThe owls hoot .\nA zorp sleeps .\n")
    write_arpa(train_ngram(text, 3), text.with_suffix(".arpa"))
    return text.with_suffix(".arpa")


def read(model, tokens, **settings):
    """As code written for KenLM does it, with two states that take turns."""
    before, after, logs = State(), State(), []
    model.BeginSentenceWrite(before, **settings)
    for token in tokens:
        logs.append(model.BaseScore(before, token, after))
        before, after = after, before
    return logs, before


def test_every_call_gives_the_same_probabilities(sample_model):
    logs, _ = read(sample_model, [*TOKENS, "</s>"])
    scores = list(sample_model.full_scores(TEXT))
    assert [log for log, _, _ in scores] == pytest.approx(logs)
    assert [score[1:] for score in scores] == [(place, place == 2) for place in range(1, 7)]
    assert sum(logs) == pytest.approx(sample_model.score(TEXT, method="incremental"))
    assert sum(logs) == pytest.approx(sample_model.score(f"{TEXT} </s>", eos=False))
    assert sum(logs) == pytest.approx(sample_model.score(TEXT), abs=0.5)
    for end in range(len(TOKENS) + 1):
        assert sample_model.score(" ".join(TOKENS[:end]), True, False) == pytest.approx(sum(logs[:end]))
    assert len(list(sample_model.full_scores(""))) == 1


def test_a_second_sentence_starts_after_the_end(sample_model):
    line, tokens = (
        'Owls hoot. She said "yes."',
        ["Owls", "hoot", ".", "</s>", "She", "said", '"', "yes", ".", '"', "</s>"],
    )
    scores, total = list(sample_model.full_scores(line)), sample_model.score(line, method="incremental")
    assert len(scores) == len(sample_model.tokens(line)) + 1
    assert sum(score.log_prob for score in scores) == pytest.approx(total) == sum(read(sample_model, tokens)[0])


def test_an_abbreviation_at_the_end_of_a_prefix_is_a_word(sample_model):
    assert sample_model.score("They left the U.S.", eos=False) == sample_model.score(
        ["They", "left", "the", "U.S."], eos=False
    )
    for title in ("Mr.", "Gov."):  # whether the model knows it or not
        assert sample_model.predict(f"They met {title}", 3) == sample_model.predict(["They", "met", title], 3)
    assert sample_model.predict("The owls hoot.", 1)[0][0] == "</s>"


def test_states_branch_and_compare_by_their_tokens(sample_model):
    _, state = read(sample_model, ["The"])
    kept, owls, cats = copy.deepcopy(state), State(), State()
    logs = [sample_model.BaseScore(state, "owls", owls), sample_model.BaseScore(state, "cats", cats)]
    assert state == kept and len({state, kept, owls, cats, read(sample_model, ["The", "owls"])[1]}) == 3
    assert sorted([owls, cats]) == [cats, owls]
    assert sample_model.advance([state, kept], ["owls", "cats"]) == list(zip(logs, [owls, cats], strict=True))
    assert sample_model.BaseScore(state, "owls", state) == logs[0] and state == owls != kept


def test_what_has_no_answer_is_refused(sample_model, trained):
    for call in (sample_model.score, sample_model.full_scores):
        with pytest.raises(ValueError, match="no middle"):
            call(TEXT, bos=False)
    with pytest.raises(ValueError, match="no middle"):
        sample_model.NullContextWrite(State())
    for state in (State(), read(treelet_lm.Model(sample_model.path), [])[1], None):
        with pytest.raises(ValueError, match="BeginSentenceWrite"):
            sample_model.BaseScore(state, "owls", State())
    with pytest.raises(ValueError, match="blank"):
        read(sample_model, [" "])
    with pytest.raises(ValueError, match="500"):
        sample_model.score("owls " * 501, eos=False)
    with pytest.raises(ValueError, match="incremental"):
        sample_model.score(TEXT, eos=False, method="kbest")
    with pytest.raises(ValueError, match="word by word"):
        trained("paper").BeginSentenceWrite(State())


@pytest.mark.parametrize("weight", [None, 0.5])
def test_predict_gives_the_likeliest_of_all_words(sample_model, request, weight):
    settings = {"kenlm": request.getfixturevalue("arpa"), "interpolate": weight} if weight else {}
    words, (_, state) = (
        ["</s>", *sample_model.vocabulary.words().tolist()],
        read(sample_model, ["The", "owls"], **settings),
    )
    logs = {word: log for word, (log, _) in zip(words, sample_model.advance([state] * len(words), words), strict=True)}
    assert 0.5 < sum(10**log for log in logs.values()) <= 1
    predicted = sample_model.predict("The owls", n=5, **settings)
    assert [word for word, _ in predicted] == sorted(logs, key=logs.get, reverse=True)[:5]
    assert [log for _, log in predicted] == pytest.approx([logs[word] for word, _ in predicted])


def test_interpolation_mixes_each_words_probabilities(sample_model, arpa, command):
    apart = sample_model.surprisal(TEXT, kenlm=arpa)
    mixed = sample_model.surprisal(TEXT, kenlm=arpa, interpolate=0.25)
    expected = [0.75 * 2**-row.surprisal + 0.25 * 2**-row.kenlm_surprisal for row in apart]
    assert [-row.surprisal for row in mixed] == pytest.approx(list(map(math.log2, expected)))
    assert all(row.syntactic >= 0 and row.lexical >= -1e-12 for row in mixed)
    logs, _ = read(sample_model, [*TOKENS, "</s>"], kenlm=arpa, interpolate=0.25)
    assert logs == pytest.approx(list(map(math.log10, expected)), abs=1e-5)
    flags = ["--kenlm", arpa, "--interpolate", 0.25]
    record = json.loads(command("score", sample_model.path, *flags, "--format", "jsonl", stdin=TEXT.encode()).out)
    result = json.loads(command("perplexity", sample_model.path, *flags, "--json", stdin=TEXT.encode()).out)
    assert (
        record["log10_prob"] == result["log10_prob"] == pytest.approx(sum(logs))
        and "interpolate:0.25" in result["signature"]
    )
    pickled = pickle.dumps(treelet_lm.Model(sample_model.path, kenlm=arpa, interpolate=0.25))
    assert pickle.loads(pickled).score(TEXT) == record["log10_prob"]
    assert pickle.loads(pickled).score(TEXT, method="forest") == sample_model.score(TEXT)


def test_the_weights_0_and_1_give_each_model_alone(sample_model, arpa):
    ours, theirs = (sample_model.score(TEXT, kenlm=arpa, interpolate=weight) for weight in (0, 1))
    assert ours == pytest.approx(sample_model.score(TEXT, method="incremental"))
    assert theirs == pytest.approx(KenlmModel(arpa, sample_model).score(TEXT))


def test_kenlms_part_sums_to_one_over_a_closed_vocabulary(sample_model, tmp_path):
    """KenLM knows half of the words. The others share its <unk>, so no probability is counted twice."""
    pytest.importorskip("kenlm")
    words = sample_model.vocabulary.words().tolist()[:40]
    (tmp_path / "vocab.txt").write_text("\n".join(words))
    model = treelet_lm.train(SAMPLE, vocab=tmp_path / "vocab.txt")
    write_arpa(train_ngram(SAMPLE, 2, vocab=words[::2]), tmp_path / "model.arpa")
    _, state = read(model, ["The"], kenlm=tmp_path / "model.arpa", interpolate=1)
    outcomes = [*words, "<unk>", "</s>"]
    assert sum(10**log for log, _ in model.advance([state] * len(outcomes), outcomes)) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    "flags",
    [
        ["--kenlm", "x"],
        ["--interpolate", 0.5],
        ["--kenlm", "x", "--interpolate", 2],
        ["--kenlm", "x", "--interpolate", 0.5, "--method", "forest"],
    ],
)
def test_interpolation_needs_a_model_a_weight_and_words(command, sample_model, flags):
    ran = command("score", sample_model.path, *flags)
    assert ran.status == 2 and "--interpolate" in ran.err


def test_a_model_without_punctuation_passes_over_it():
    trees = [line for line in SAMPLE.read_text("utf-8").splitlines() if line.startswith("(")][:200]
    model = treelet_lm.train(trees, no_punctuation=True, lowercase=True)
    logs, state = read(model, ["Owls", ",", "cats", "--", "hunt", ".", "</s>"])
    assert logs[1::2] == [0, 0, 0] and state == read(model, ["owls", "cats", "hunt", "</s>"])[1]
    rows = model.surprisal("Owls, cats -- hunt.")
    assert [row.surprisal * -math.log10(2) for row in rows] == pytest.approx([logs[at] for at in (0, 2, 3, 4, 6)])
