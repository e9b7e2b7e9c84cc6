from pathlib import Path

import pytest

from treelet_lm.language.language import shipped
from treelet_lm.language.normalise import normalise

CASES = Path(__file__).parent / "cases"
BEFORE, AFTER = CASES / "transforms.in.mrg", CASES / "transforms.out.mrg"
PAPER = ("transform", "--config", "paper")


@pytest.mark.parametrize("jobs", [1, 3])
def test_the_papers_transforms(command, jobs):
    assert command(*PAPER, BEFORE, "--jobs", jobs, "--quiet") == (0, AFTER.read_text(), "")


def test_steps_lead_from_each_tree_to_its_result(command):
    paragraphs = command(*PAPER, BEFORE, "--steps").out.strip().split("\n\n")
    for paragraph, result in zip(paragraphs, AFTER.read_text().splitlines(), strict=True):
        names, trees = zip(*(line.split("\t") for line in paragraph.split("\n")), strict=True)
        assert [name.strip() for name in names[:3]] == ["input", "temporal_nouns", "heads"]
        assert (len(trees), trees[-1]) == (10, result)


@pytest.mark.parametrize("inputs", [[BEFORE], []])
def test_learning_takes_only_the_heads_of_temporal_nps(command, inputs):
    ran = command(*PAPER, *inputs, "--temporal-nouns", "learn", stdin=BEFORE.read_bytes())
    assert ran.out == AFTER.read_text().replace("NNTS", "NNS")  # `months` is only in a PP-TMP


def test_learning_without_function_tags_says_so(command):
    ran = command(*PAPER, "--temporal-nouns", "learn", stdin=b"(S (NP (NN today)) (VP (VBZ ends)))")
    assert (ran.status, ran.out) == (1, "")
    assert "NP-TMP" in ran.err


@pytest.mark.parametrize(
    "saved", [b"today\nmonths\n", b"\xef\xbb\xbfToday \r\n\r\n# spans\r\n\tMONTHS", b"today\rmonths\rtoday"]
)
def test_a_list_of_nouns_as_people_save_it(command, tmp_path, saved):
    (tmp_path / "nouns.txt").write_bytes(saved)
    assert command(*PAPER, BEFORE, "--temporal-nouns", tmp_path / "nouns.txt").out == AFTER.read_text()


def test_listed_nouns_are_spelled_as_leaves_are(command, tmp_path):
    (tmp_path / "nouns.txt").write_text("E\u0301te\u0301\nyear\u2011end\n", "utf-8")
    tree = "(NP (NN ÉTÉ) (NN year-end) (NN today))".encode()
    ran = command(*PAPER, "--temporal-nouns", tmp_path / "nouns.txt", stdin=tree)
    assert ran.out == "(ROOT (NP-NN (NNT ÉTÉ) (NNT year-end) (NN today)))\n"


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (b"today\nlast week\n", "line 2"),
        (b"today,months\n", "one word a line"),
        (b'"today"\n', "one word a line"),
        (b"# none yet\n", "no words"),
        ("today\n".encode("utf-16"), "UTF-8"),
        ("today\n".encode("utf-16-le"), "line 1"),
        (None, "nouns.txt"),
    ],
)
def test_a_bad_list_is_an_error(command, tmp_path, saved, message):
    if saved:
        (tmp_path / "nouns.txt").write_bytes(saved)
    ran = command(*PAPER, BEFORE, "--temporal-nouns", tmp_path / "nouns.txt")
    assert (ran.status, ran.out) == (1, "")
    assert message in ran.err


def test_the_shipped_lists_can_match_normalised_leaves():
    lists = shipped().words
    assert shipped().heads.auxiliaries <= set(lists.closed_class)
    assert all(normalise(word).lower() == word for word in lists.closed_class + lists.temporal_nouns)


def test_a_broken_tree_is_skipped_unless_strict(command):
    ran = command(*PAPER, CASES / "odd" / "unclosed.mrg")
    assert (ran.status, ran.out.count("\n")) == (0, 2)
    assert "line 2" in ran.err
    assert command(*PAPER, CASES / "odd" / "unclosed.mrg", "--strict").status == 1


def test_encoding_and_exclude_reach_the_reader(command):
    clean = command(*PAPER, CASES / "same" / "clean.mrg").out
    latin = CASES / "odd" / "latin1.mrg"
    assert command(*PAPER, latin, BEFORE, "--encoding", "latin-1", "--exclude", "*.in.mrg").out == clean


@pytest.mark.parametrize("header", [b"", b"# treelet-lm transforms=0123456789ab\n"])
def test_trees_are_not_transformed_twice(command, header):
    ran = command(*PAPER, stdin=header + AFTER.read_bytes())
    assert (ran.status, ran.out) == (1, "")
    assert "original trees" in ran.err
