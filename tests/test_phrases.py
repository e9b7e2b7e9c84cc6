import math
import random
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from treelet_lm import PhraseTable, apply_phrases, learn_phrases
from treelet_lm.corpus import sources

CASES = Path(__file__).parent / "cases"
FILLER = "".join(f"w{number} v{number}\n" for number in range(20))


def direct_scores(lines, scorer, threshold, min_count):
    words = Counter(word for line in lines for word in line)
    total = words.total()
    scores = {}
    for (left, right), count in Counter(pair for line in lines for pair in pairwise(line)).items():
        chance = words[left] * words[right]
        if scorer == "npmi":
            score = math.log(total * count / chance) / math.log(total / count)
        else:
            score = (count - min_count) / chance * total
        if count >= min_count and score > threshold:
            scores[left, right] = (count, score)
    return scores


def direct_join(line, scores, strongest_first):
    gaps = [gap for gap, pair in enumerate(pairwise(line)) if pair in scores]
    if strongest_first:
        gaps.sort(key=lambda gap: -scores[line[gap], line[gap + 1]])
    taken = set()
    for gap in gaps:
        if not taken & {gap - 1, gap + 1}:
            taken.add(gap)
    return "".join(word + ("_" if gap in taken else " ") for gap, word in enumerate(line)).split()


@pytest.mark.parametrize("seed", range(24))
def test_scores_and_text_equal_a_direct_calculation(seed, tmp_path, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(sources, "_BLOCK_BYTES", rng.choice([3, 20, 4096]))  # lines span blocks
    scorer, threshold = rng.choice([("npmi", -0.3137), ("npmi", 0.0713), ("word2vec", 0.3137)])
    min_count, strongest_first = rng.randint(1, 3), seed % 2 == 1
    lines = [rng.choices(["a", "b", "c", "a_b", "ü", "猫"], k=rng.choice([0, 1, 5, 30])) for _ in range(15)]
    path = tmp_path / "text.txt"
    path.write_bytes(
        "".join(rng.choice([" ", " \t"]).join(line) + rng.choice(["\n", " \r\n"]) for line in lines).encode()
    )

    table, text = learn_phrases(
        path, passes=3, threshold=threshold, min_count=min_count, scorer=scorer, strongest_first=strongest_first
    )
    for number in (1, 2, 3):
        found = {(phrase.left, phrase.right): phrase for phrase in table if phrase.in_pass == number}
        expected = direct_scores(lines, scorer, threshold, min_count)
        assert found.keys() == expected.keys()
        for pair, phrase in found.items():
            assert (phrase.occurrences, phrase.score) == pytest.approx(expected[pair])
        scores = {pair: phrase.score for pair, phrase in found.items()}
        lines = [direct_join(line, scores, strongest_first) for line in lines]
    output = b"".join(text)
    assert [line.split() for line in output.decode().splitlines()] == lines

    table.save(tmp_path / "phrases.tsv")
    loaded = PhraseTable.load(tmp_path / "phrases.tsv")
    assert list(loaded) == list(table)
    assert b"".join(apply_phrases(loaded, path, strongest_first=strongest_first)) == output


def test_a_word_with_an_underscore_is_not_the_pair():
    table, _ = learn_phrases(CASES / "text" / "phrases.txt", passes=1, threshold=-1)
    assert [(p.left, p.right, p.occurrences, p.score) for p in table] == [
        ("hot_tea", "please", 3, 1.0),
        ("hot", "tea", 2, 1.0),
        ("tea", "now", 2, 1.0),
    ]


@pytest.mark.parametrize(
    ("lines", "joined"),
    [
        (
            "東京 都 に 住む\n東京 都 は 広い\n京都\u3000駅 へ 行く\n",
            "東京_都 に 住む\n東京_都 は 広い\n京都\u3000駅 へ 行く\n",
        ),
        (
            "Grüß Gott , Jörg\nsie sagt Grüß Gott\n5\u00a0€ bitte\n",
            "Grüß_Gott , Jörg\nsie sagt Grüß_Gott\n5\u00a0€ bitte\n",
        ),
        ("a b c d e\na b c d f\n", "a_b_c_d e\na_b_c_d f\n"),
        ("  new \t york\tx  y \n\nnew york\r\nnew\nyork", "  new_york\tx  y \n\nnew_york\nnew\nyork\n"),
    ],
)
def test_standard_input_is_joined_and_otherwise_kept(command, lines, joined):
    ran = command("phrases", stdin=(FILLER + lines).encode())
    assert (ran.status, ran.out) == (0, FILLER + joined)


def test_strongest_first_frees_the_stronger_pair(command):
    text = (FILLER + "the new york\nthe new york\nnew york\nthe end\n").encode()
    assert command("phrases", "--passes", 1, stdin=text).out.count("the_new york") == 2
    assert command("phrases", "--passes", 1, "--strongest-first", stdin=text).out.count("the new_york") == 2


def test_saved_words_are_no_formulas_and_apply_to_new_text(command, tmp_path):
    saved = tmp_path / "phrases.tsv"
    command("phrases", "--save", saved, stdin=(FILLER + "=1+1 '-x\n\" 's\n" * 2).encode())
    assert saved.read_text() == "pass\tleft\tright\tcount\tscore\n1\t'=1+1\t''-x\t2\t1.0\n1\t\"\"\"\"\t's\t2\t1.0\n"
    assert command("phrases", "--apply", saved, stdin=b"so =1+1 '-x \" 's\n").out == "so =1+1_'-x \"_'s\n"


def test_files_do_not_run_into_each_other(command, tmp_path):
    for name in "abc":
        (tmp_path / name).write_text("owl")
    ran = command("phrases", tmp_path)
    assert ran.out == "owl\n" * 3
    assert "No phrase was found" in ran.err


def test_a_treebank_gives_its_words(command):
    ran = command("phrases", CASES / "same" / "clean.mrg")
    assert len(ran.out.splitlines()) == 3
    assert "(" not in ran.out


def test_empty_input_gives_empty_output(command):
    assert command("phrases")[:2] == (0, "")


@pytest.mark.parametrize("row", ["1\ta\tb\t2", "1\ta\tb\t2\tnan", "1\ta b\tc\t2\t1", "x\ta\tb\t2\t1", "1\t\tb\t2\t1"])
def test_a_broken_table_is_refused_by_line(command, tmp_path, row):
    table = tmp_path / "phrases.tsv"
    table.write_text(f"pass\tleft\tright\tcount\tscore\n\n{row}\n")
    ran = command("phrases", "--apply", table, stdin=b"a b\n")
    assert (ran.status, ran.out) == (1, "")
    assert "phrases.tsv, line 3" in ran.err


def test_mistaken_flags_are_refused(command, tmp_path):
    text = tmp_path / "text.txt"
    text.write_text("a b\n")
    assert "--scorer word2vec" in command("phrases", text, "--threshold", 100).err
    assert command("phrases", text, "--apply", text, "--passes", 2).status == 2
    assert command("phrases", text, "--save", text).status == 2
    assert text.read_text() == "a b\n"
