import csv
import io
import json
import math
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import treelet_lm
from treelet_lm.language.tokeniser import Tokeniser
from treelet_lm.lines.typed_words import SUPPLIED, origins

PREFIXES = Path(__file__).parent / "cases" / "words" / "prefixes.txt"
COLUMNS = ["sentence_id", "token_id", "token", "surprisal", "syntactic", "lexical", "oov"]
BITS = -math.log2(10)  # in a log10 probability


@pytest.fixture
def surprisal(command, sample_model):
    def run(*arguments, stdin=""):
        ran = command("surprisal", sample_model.path, "--format", "jsonl", *arguments, stdin=stdin.encode())
        assert ran.status == 0, ran.err
        return [json.loads(line) for line in ran.out.splitlines()]

    return run


def bits(rows):
    return [row.surprisal for row in rows]


def test_the_rows_of_a_line_sum_to_its_score(command, sample_model):
    table = csv.DictReader(io.StringIO(command("surprisal", sample_model.path, PREFIXES).out), delimiter="\t")
    rows, lines = list(table), PREFIXES.read_text("utf-8").splitlines()
    assert table.fieldnames == COLUMNS
    by_line = {number: [row for row in rows if row["sentence_id"] == str(number)] for number in range(1, 6)}
    assert not by_line[4] and len(by_line[5]) == 11
    assert len({tuple(row["surprisal"] for row in by_line[number][:5]) for number in (1, 2, 3)}) == 1
    scored = command("score", sample_model.path, PREFIXES, "--method", "incremental", "--format", "jsonl").out
    for line, record in zip(lines, map(json.loads, scored.splitlines()), strict=True):
        if own := by_line[record["line"]]:
            assert [(row["token_id"], row["token"]) for row in own] == [
                (str(place), word) for place, word in enumerate([*line.split(), "</s>"], 1)
            ]
            assert sum(float(row["surprisal"]) for row in own) == pytest.approx(BITS * record["log10_prob"], abs=1e-4)


@pytest.mark.parametrize("unit", ["word", "token"])
def test_command_batch_and_single_calls_agree(surprisal, sample_model, unit):
    lines = PREFIXES.read_text("utf-8").splitlines() * 8
    rows = [row for line in sample_model.surprisal_batch(lines, unit=unit, jobs=1) for row in line]
    printed = surprisal("--unit", unit, "--jobs", 4, stdin="\n".join(lines))
    assert printed == [dict(zip(COLUMNS, row, strict=False)) for row in rows]
    assert bits(sample_model.surprisal(lines[4], unit=unit)) == bits(row for row in rows if row.sentence_id == 5)
    assert all(row.surprisal == row.syntactic + row.lexical and min(row[3:6]) >= 0 for row in rows)


def test_a_word_sums_its_tokens(sample_model):
    line = 'Zorp can\'t pay "$5."'
    words, tokens = (sample_model.surprisal(line, unit=unit) for unit in ("word", "token"))
    assert [row.token for row in tokens] == [*sample_model.tokens(line), "</s>"]
    assert [line[row.start : row.end] for row in words] == [*line.split(), ""]
    for word in words:
        own = [token for token in tokens if token.start == word.start]
        assert word.surprisal == pytest.approx(sum(bits(own))) and word.oov == any(token.oov for token in own)
    [record] = sample_model.score_batch(line)
    assert words[0].oov and sum(row.unigram for row in words) == pytest.approx(BITS * record.log10_unigram)


@pytest.mark.parametrize(
    "line",
    [
        "The owls hunt mice. We waited in the barn.",
        "They left the U.S. Then the owls hunted.",
        "They left the U.S. and the owls hunted.",
        '"Well," she said, "we can\'t pay $5." Then she left.',
        "The owls (and the cats) hunt... but why? Nobody knows!",
    ],
)
def test_a_word_does_not_depend_on_later_words(sample_model, line):
    words = line.split()
    *prefixes, whole = sample_model.surprisal_batch(" ".join(words[:end]) for end in range(1, len(words) + 1))
    for rows in prefixes:
        assert bits(rows[:-1]) == pytest.approx(bits(whole[: len(rows) - 1]), abs=1e-9)


def test_an_end_and_a_supplied_stop_are_paid_by_the_next_word(sample_model):
    first, second = (sample_model.surprisal(line, unit="token") for line in ("They left the U.S.", "Then owls hooted."))
    assert [row.token for row in first[-3:]] == ["U.S.", ".", "</s>"]
    both = sample_model.surprisal("They left the U.S. Then owls hooted.")
    assert both[4].surprisal == pytest.approx(sum(bits([*first[-2:], second[0]])))
    assert sample_model.surprisal("They left the U.S.")[-1].surprisal == pytest.approx(sum(bits(first[-2:])))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("“Café,” he said — (twice)….", [0, 0, 0, 0, 1, 2, 3, 4, 4, 4, 4, 4]),
        ("<s> s said &quot; isn &apos;t &amp; </s>", [1, 2, 3, 4, 5, 6]),
        ("a well @-@ known plan . . . ends", [0, 3, 4, 7, 8]),
        ('the U.S." It', [0, 1, SUPPLIED, 1, 2]),
        ("We left.Then ﬁled\u00a0it \u200b now", [0, 1, 1, 1, 2, 3, 5]),
    ],
)
def test_tokens_are_traced_to_their_typed_words(sample_model, line, expected):
    assert origins(line.split(), sample_model.tokens(line)) == expected


@given(
    st.lists(st.text(st.sampled_from("aAsé1İ.,'\"()-–—…&;@$/\\\u200b"), min_size=1, max_size=5), max_size=8),
    st.booleans(),
)
def test_each_word_keeps_its_letters(marks, tokenized):
    words = [f"x{text}x" for text in marks]
    tokens = Tokeniser().tokens(" ".join(words), tokenized)
    found = origins(words, tokens)
    for at, word in enumerate(words):
        own = "".join(token for token, origin in zip(tokens, found, strict=True) if origin == at)
        assert own.count("x") == word.count("x")


def test_a_sentence_that_is_too_long_keeps_its_rows(command, sample_model):
    line = f"The owls hoot. Owls{' owls' * 500}. The cats hunt."
    ran = command("surprisal", sample_model.path, "--quiet", stdin=f"\n{line}\n{'owls ' * 501}".encode())
    rows = [row.split("\t") for row in ran.out.splitlines()[1:]]
    assert [bool(row[3]) for row in rows] == [True] * 3 + [False] * 501 + [True] * 4 + [False] * 502
    assert ran.status == 0 and "Text 2 " in ran.err and "Text 3 " in ran.err
    assert [float(row[3]) for row in rows[504:508]] == pytest.approx(
        bits(sample_model.surprisal("The cats hunt.")), abs=1e-6
    )


@pytest.mark.parametrize("delimiter", ["\t", ",", ";"])
def test_a_table_comes_back_row_for_row(surprisal, sample_model, tmp_path, delimiter):
    cells = [("a", "The"), ("b", '"Yes,'), ("a", "owls"), ("a", ""), ("b", 'zorp."'), ("a", "hunt mice."), ("a", "Go.")]
    with (path := tmp_path / "times.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("item", "word", "rt"), *((*row, 300) for row in cells)])
    rows = surprisal(path, "--column", "word", "--group", "item")
    assert [(row["item"], row["word"]) for row in rows] == cells and list(rows[0]) == [
        "item",
        "word",
        "rt",
        *COLUMNS[3:],
    ]
    a, b = (bits(sample_model.surprisal(text)) for text in ("The owls hunt mice. Go.", '"Yes, zorp."'))
    assert [row["surprisal"] for row in rows] == [a[0], b[0], a[1], None, b[1], a[2] + a[3], a[4]]
    whole = sample_model.surprisal(" ".join(word for _, word in cells))
    assert surprisal(path, "--column", 2)[-1]["surprisal"] == whole[-2].surprisal


def test_a_piece_of_a_token_has_no_value(sample_model, caplog):
    pieces, whole = (sample_model.surprisal(line) for line in ("a well @-@ known owl", "a well-known owl"))
    assert bits(pieces) == [whole[0].surprisal, None, None, *bits(whole[1:])] and not caplog.text
    assert "well @-@ known" in treelet_lm.surprisal_page(sample_model, [pieces])
    assert "well @-@ known" in str(sample_model.explain("a well @-@ known owl"))


def model_of(*sentences, spaced):
    def conllu(words):
        return "".join(
            f"{at}\t{word}\t_\tX\t_\t_\t{at - 1}\tdep\t_\t{'_' if spaced else 'SpaceAfter=No'}\n"
            for at, word in enumerate(words, 1)
        )

    return "\n".join(map(conllu, sentences * 20))


def test_a_syllable_that_the_next_one_joins_has_no_value(tmp_path):
    (path := tmp_path / "vi.conllu").write_text(
        model_of(["Tôi", "thấy", "con mèo"], ["Học sinh", "thấy", "con"], spaced=True), "utf-8"
    )
    model = treelet_lm.train(path)
    tokens = bits(model.surprisal("Tôi thấy con mèo", unit="token"))
    assert bits(model.surprisal("Tôi thấy con mèo")) == [*tokens[:2], None, *tokens[2:]]
    (path := tmp_path / "words.tsv").write_text("word\nTôi\nthấy\ncon\nmèo\n", "utf-8")
    assert [row[0] for row in treelet_lm.surprisal_table(model, path, "word").added] == [*tokens[:2], None, tokens[2]]


def test_a_script_without_spaces_has_a_row_for_each_token(tmp_path):
    words = ["猫头鹰", "在", "夜里", "吃", "老鼠", "。"]
    (path := tmp_path / "zh.conllu").write_text(model_of(words, words[-2:], spaced=False), "utf-8")
    model, line = treelet_lm.train(path), "".join(words)
    rows = model.surprisal(line)
    assert [row.token for row in rows[:-1]] == [line[row.start : row.end] for row in rows[:-1]] == words
    assert bits(rows) == bits(model.surprisal(line, unit="token"))
    (path := tmp_path / "items.tsv").write_text(f"text\n{line}\n{line}\n", "utf-8")
    with pytest.raises(treelet_lm.InputError, match="--sentences"):
        treelet_lm.surprisal_table(model, path, "text")


@pytest.mark.parametrize("flags", [["--group", "item"], ["--column", "1", "--unit", "token"], ["--interpolate", "0.5"]])
def test_flags_that_do_not_go_together_are_refused(command, sample_model, flags):
    ran = command("surprisal", sample_model.path, *flags)
    assert (ran.status, ran.out) == (2, "")


def test_a_model_that_is_not_depth_first_says_so(command, trained):
    for name, *flags in (["surprisal"], ["score", "--method", "incremental"]):
        ran = command(name, trained("paper").path, *flags, stdin=b"The owls hoot.\n")
        assert (ran.status, ran.out) == (1, "") and "word by word" in ran.err


def test_a_line_from_a_pipe_is_answered_at_once(sample_model):
    sample_model.surprisal("Owls")  # compiled here, once
    arguments = [sys.executable, "-m", "treelet_lm", "surprisal", sample_model.path]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        assert process.stdout.readline().startswith(b"sentence_id")
        for line in (b"1", b"2"):
            process.stdin.write(b"Owls\n")
            assert process.stdout.readline().startswith(line + b"\t1\tOwls\t")
            assert process.stdout.readline().startswith(line + b"\t2\t</s>\t")
        process.stdin.close()
