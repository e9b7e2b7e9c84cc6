"""Treebanks in which no word stands once: those whose rare words were replaced, and those that are given twice."""

import itertools

import pytest

import treelet_lm

RARE = ["".join(letters) for letters in itertools.product("bdgkmst", "aiou", "lnrz", "ae")]


def conllu(path, nouns, copies=1):
    """Every sentence has a frequent noun and one of these."""
    rows = [
        f"1\t{['la', 'une'][at % 2]}\t_\tDET\t_\tNumber=Sing\t2\tdet\t_\t_\n"
        f"2\t{noun}\t_\tNOUN\t_\tNumber=Sing\t3\tnsubj\t_\t_\n"
        f"3\tvoit{at % 5}\t_\tVERB\t_\tNumber=Sing\t0\troot\t_\t_\n"
        f"4\tvent{at % 23}\t_\tNOUN\t_\tNumber=Plur\t3\tobj\t_\t_\n\n"
        for at, noun in enumerate(nouns)
    ]
    path.write_text("".join(rows) * copies, "utf-8")
    return path


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return conllu(tmp_path_factory.mktemp("prepared") / "whole.conllu", RARE)


@pytest.mark.parametrize("placeholder", ["<unk>", "UNK", "UNK-LC", "[UNK]", "_unk_", "UNKNOWN", "_RARE_"])
def test_rare_words_that_were_replaced_count_as_rare(whole, tmp_path, placeholder):
    replaced = treelet_lm.train(conllu(tmp_path / "a.conllu", [placeholder] * len(RARE)))
    closed = treelet_lm.train(whole, vocab=treelet_lm.train(whole, "pcfg").vocabulary.words().tolist())
    assert replaced.vocabulary.language.dependencies == closed.vocabulary.language.dependencies
    score = replaced.score(["la", placeholder, "voit1", "vent2"])
    assert score == pytest.approx(closed.score("la hibou voit1 vent2", tokenized=True), rel=0.01)
    if placeholder == "<unk>":
        assert replaced.score(["la", "hibou", "voit1", "vent2"]) == score


def test_a_treebank_that_is_given_twice_counts_once(whole, tmp_path):
    once, twice = treelet_lm.train(whole), treelet_lm.train(conllu(tmp_path / "a.conllu", RARE, copies=2))
    assert twice.vocabulary.language == once.vocabulary.language
    assert twice.score("la hibou voit1 vent2") == once.score("la hibou voit1 vent2")


def test_a_frequent_sentence_stays_frequent_in_a_treebank_that_is_given_twice(tmp_path):
    nouns = [*RARE, *(noun + "s" for noun in RARE), *["hibou"] * 920]
    once, twice = (treelet_lm.train(conllu(tmp_path / f"{n}.conllu", nouns, copies=n), "pcfg") for n in (1, 2))
    assert twice.contents.training["sentences"] == once.contents.training["sentences"] == len(nouns)


def test_a_part_that_is_given_twice_counts_twice(whole, tmp_path):
    model = treelet_lm.train([whole, conllu(tmp_path / "a.conllu", RARE[:50])], "pcfg")
    assert model.contents.training["sentences"] == len(RARE) + 50
