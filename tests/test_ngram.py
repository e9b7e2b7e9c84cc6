import gzip
import math
import os
import shutil
import subprocess
from collections import Counter

import pytest
from conftest import SAMPLE
from hypothesis import given
from hypothesis import strategies as st

from treelet_lm.corpus.text import read_sentences
from treelet_lm.training.arpa import write_arpa
from treelet_lm.training.ngram import ngram_of, train_ngram

corpora = st.lists(st.lists(st.sampled_from("abcd"), min_size=1, max_size=6), min_size=1, max_size=30)


def read_arpa(text):
    """(log10 probability, log10 back-off) by n-gram."""
    rows = [line.split("\t") for line in text.splitlines() if "\t" in line]
    grams = {tuple(row[1].split(" ")): (float(row[0]), float((row + [0])[2])) for row in rows}
    sizes = Counter(map(len, grams))
    assert len(grams) == len(rows) and all(f"ngram {n}={size}\n" in text for n, size in sizes.items())
    return grams


def backed_off(grams, gram):
    return grams[gram][0] if gram in grams else grams.get(gram[:-1], (0, 0))[1] + backed_off(grams, gram[1:])


@given(corpora, corpora, st.integers(1, 5))
def test_the_file_holds_the_model_and_sums_to_one(tmp_path_factory, training, test, order):
    model, path = ngram_of(training, order), tmp_path_factory.getbasetemp() / "property.arpa"
    write_arpa(model, path, jobs=1)
    grams = read_arpa(path.read_text())
    outcomes = [gram[0] for gram in grams if len(gram) == 1 and gram != ("<s>",)]
    for tokens in [training[0], *test[:3]]:
        words = ["<s>", *(token if token in outcomes else "<unk>" for token in tokens), "</s>"]
        histories = [tuple(words[max(0, at - order + 1) : at]) for at in range(1, len(words))]
        logs = [backed_off(grams, (*history, word)) for history, word in zip(histories, words[1:], strict=True)]
        assert sum(logs) == pytest.approx(model.score(tokens), abs=1e-4)
        for history in histories:
            assert sum(10 ** backed_off(grams, (*history, word)) for word in outcomes) == pytest.approx(1, abs=1e-4)


def test_a_bigram_by_hand():
    # With the fallback discounts: a, b and </s> follow 1, 2 and 1 distinct words, which frees 2 of 4 for the
    # uniform distribution over those and <unk>. So p(b) = (2 - 1) / 4 + 1/8, and p(</s>) = 0.5 / 4 + 1/8.
    start_b = (1 - 0.5) / 2 + 1 / 2 * 3 / 8
    b_end = (2 - 1) / 2 + 1 / 2 * 2 / 8
    assert ngram_of(["a b", "b"], 2).score(["b"]) == pytest.approx(math.log10(start_b * b_end))


def test_very_little_text_gets_the_discounts_that_lmplz_prints():
    # No word follows four others, so D3 is 3. D2 is 0.5 only if the last word, c, is tallied by its plain count.
    assert ngram_of(["a b c c b c"], 2).table.discounts.tolist() == [[0.5, 0.5, 3], [0.5, 1, 1.5]]


@pytest.mark.skipif(not (shutil.which("lmplz") or os.getenv("REQUIRE_LMPLZ")), reason="needs lmplz on the PATH")
def test_every_number_is_that_of_lmplz(tmp_path):
    text = "".join(" ".join(tokens) + "\n" for tokens in read_sentences(SAMPLE))
    lmplz = ["lmplz", "-o", "4", "-S", "50M", "--discount_fallback"]
    theirs = read_arpa(subprocess.run(lmplz, input=text, capture_output=True, text=True, check=True).stdout)
    write_arpa(train_ngram(SAMPLE, 4), tmp_path / "ours.arpa")
    ours = read_arpa((tmp_path / "ours.arpa").read_text())
    assert ours.keys() == theirs.keys()
    assert (
        max(abs(a - b) for gram in ours.keys() - {("<s>",)} for a, b in zip(ours[gram], theirs[gram], strict=True))
        < 1e-4
    )


def test_a_very_frequent_ngram_is_listed_once(tmp_path):
    words = [f"w{number}" for number in range(4100)]  # four words of 13 bits leave 12 for a count
    write_arpa(ngram_of([words, ["w1"] * 5000], 4), tmp_path / "model.arpa")
    assert ("w1",) * 4 in read_arpa((tmp_path / "model.arpa").read_text())


def test_a_vocabulary_trains_unk_and_keeps_unseen_words(command, tmp_path):
    (tmp_path / "vocab").write_text("<s>\n</s>\n<unk>\nOwls\nhoot\nunseen\n")
    flags = ["-o", tmp_path / "m.arpa.gz", "--order", 2, "--vocab", tmp_path / "vocab", "--lowercase"]
    assert command("ngram", *flags, stdin=b"Owls hoot\n\n<s> cats hoot <unk> </s>\n").status == 0
    grams = read_arpa(gzip.decompress((tmp_path / "m.arpa.gz").read_bytes()).decode())
    assert {" ".join(gram) for gram in grams} == {
        *("<s>", "</s>", "<unk>", "owls", "hoot", "unseen"),
        *("<s> owls", "owls hoot", "hoot </s>", "<s> <unk>", "<unk> hoot", "hoot <unk>", "<unk> </s>"),
    }


def test_bad_input_leaves_the_output_alone(command, tmp_path):
    (tmp_path / "m.arpa").write_text("old")
    assert "no words" in command("ngram", "-o", tmp_path / "m.arpa", stdin=b"\n\n").err
    assert command("ngram", tmp_path / "m.arpa", "-o", tmp_path / "m.arpa").status == 2
    assert (tmp_path / "m.arpa").read_text() == "old"
