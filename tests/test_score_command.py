import csv
import io
import json
import math
import os
import subprocess
import sys
from pathlib import Path

import pytest
from nltk import Tree

import treelet_lm

CASES = Path(__file__).parent / "cases"
CLEAN = CASES / "same" / "clean.mrg"
COMMAND = [sys.executable, "-m", "treelet_lm"]
COLUMNS = ["line", "status", "words", "oovs", "log10_prob", "log10_unigram", "slor", "sentence", "fluency"]
HYPHENATED = "(S (NP (DT The) (ADJP (RB well) (HYPH -) (VBN known)) (NNS owls)) (VP (VBP hoot)) (. .))\n"
JOINED = "(S (NP (DT The) (JJ well-known) (NNS owls)) (VP (VBP hoot)) (. .))\n"


@pytest.fixture
def score(command, sample_model):
    def run(*arguments, stdin="", model=sample_model):
        ran = command("score", model.path, "--format", "jsonl", *arguments, stdin=stdin.encode())
        assert ran.status == 0, ran.err
        return [json.loads(line) for line in ran.out.splitlines()]

    return run


def test_every_line_gets_one_record(command, sample_model):
    ran = command("score", sample_model.path, CASES / "text" / "lines.txt")
    header, *rows = (line.split("\t") for line in ran.out.splitlines())
    assert header == COLUMNS and {len(row) for row in rows} == {9}
    assert [row[1] for row in rows] == ["ok", "empty", "ok", "too_long", "ok", "ok"]
    assert [row[0] for row in rows] == list("123456") and rows[1][4:7] == ["", "", ""]


def test_twins_score_alike(score):
    records = score(CASES / "text" / "twins.txt")
    assert len(records) == 4 and len({record["log10_prob"] for record in records}) == 1


def test_a_newline_within_a_sentence_stays_in_its_record(score, tmp_path):
    plain, escaped = CASES / "text" / "gigaword.sgml", tmp_path / "escaped.sgml"
    escaped.write_text(plain.read_text().replace("owls hunt", "owls&#10;hunt"))
    assert "&#10;" in escaped.read_text() and score(escaped) == score(plain)


def test_gigaword_gives_its_stories(score):
    records = score(CASES / "text" / "gigaword.sgml")
    assert len(records) == 3 and "Dr." in records[0]["sentence"] and " & " in records[0]["sentence"]


def test_the_command_gives_the_records_of_the_api(score, sample_model):
    lines = ["The owls hoot.", "", "A zorp\u2028hunts."]
    expected = [{name: getattr(record, name) for name in COLUMNS} for record in sample_model.score_batch(lines)]
    assert score("--jobs", 4, stdin="\n".join(lines)) == expected
    assert expected[1]["slor"] is None


def test_lines_are_numbered_across_files(score):
    twins = CASES / "text" / "twins.txt"
    assert [record["line"] for record in score(twins, CLEAN, twins)] == list(range(1, 12))


def test_sampling_reports_its_error(score):
    [record] = score("--method", "sample", "-k", 30, stdin="Zorp qux the blick wug.")
    assert list(record) == [*COLUMNS[:-1], "standard_error", "fluency"] and 0 < record["standard_error"] < 1


def test_tsv_is_safe_in_a_spreadsheet(command, sample_model):
    lines = ['"Never closed', "=1+1", " @SUM(A1)", '"=2"', "a\tb\x0bc\u2028d", "-3 owls", "plain = text"]
    out = command("score", sample_model.path, stdin="\n".join(lines).encode()).out
    cells = [row["sentence"] for row in csv.DictReader(io.StringIO(out), delimiter="\t")]
    assert cells == ['"Never closed', "'=1+1", "'@SUM(A1)", '"=2"', "a b c d", "'-3 owls", "plain = text"]


@pytest.mark.parametrize(
    "flags", [["--beam", "2"], ["-k", "0"], ["--method", "x"], ["--method", "forest", "--parser", "benepar"]]
)
def test_bad_usage_exits_2(command, sample_model, flags):
    status, out, err = command("score", sample_model.path, *flags)
    assert (status, out) == (2, "")
    assert err.startswith("error: ") and err.splitlines()[1:] == ["See `treelet-lm score --help`."]


def test_a_slow_pipe_is_answered_line_by_line_and_a_closed_one_ends_quietly(sample_model):
    sample_model.score("The owls hoot.")  # compiled here, once
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "score", sample_model.path, "--quiet"], **pipes, bufsize=0) as process:
        assert process.stdout.readline().startswith(b"line")
        for line in (b"1", b"2"):
            process.stdin.write(b"The owls hoot.\n")
            assert process.stdout.readline().startswith(line + b"\tok")
        process.stdout.close()
        process.stdin.write(b"The owls hoot.\n")
        assert (process.wait(), process.stderr.read()) == (0, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a full disk")
def test_a_full_disk_is_an_error(sample_model):
    with open("/dev/full", "wb") as full:
        ran = subprocess.run([*COMMAND, "info", sample_model.path], stdout=full, stderr=subprocess.PIPE)
    assert ran.returncode == 1 and ran.stderr.endswith(b"error: standard output: No space left on device\n")


def test_help_imports_neither_numba_nor_nltk():
    ran = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True)
    assert ran.returncode == 0 and "perplexity" in ran.stdout
    assert "typer" in ran.stderr and "numba" not in ran.stderr and " nltk" not in ran.stderr


@pytest.mark.parametrize("name", sorted(path.name for path in (CASES / "same").iterdir()))
def test_every_form_of_a_treebank_gives_the_same_words(score, name):
    assert score(CASES / "same" / name) == score(CLEAN)


@pytest.mark.parametrize("name", ["banner.mrg", "comments.mrg", "rootless-tight.mrg", "windows.mrg"])
def test_every_form_of_a_treebank_gives_the_same_trees(score, name):
    assert score(CASES / "same" / name, "--method", "given") == score(CLEAN, "--method", "given")


def test_a_failure_or_a_broken_tree_keeps_its_record(score, command, sample_model):
    clean = [record["log10_prob"] for record in score(CLEAN, "--method", "given")]
    records = score(CASES / "same" / "berkeley-failure.mrg", "--method", "given")
    assert sorted(record["status"] for record in records) == ["no_parse", "ok", "ok", "ok"]
    assert [record["log10_prob"] for record in records if record["words"]] == clean
    unclosed = CASES / "odd" / "unclosed.mrg"
    assert [record["status"] for record in score(unclosed, "--method", "given")] == ["ok", "no_parse", "ok"]
    ran = command("score", sample_model.path, unclosed, "--method", "given", "--strict")
    assert ran.status == 1 and "line 2" in ran.err
    assert [record["line"] for record in score("--method", "given", stdin="(())\n(())\n")] == [1, 2]


def test_a_list_sums_each_distinct_transformed_tree_once(score, sample_model):
    flat = "( (S (NP (NNS Owls)) (VP (VBP hunt) (NP (NNS mice)))))"
    same_once_transformed = flat.replace("(NP (NNS Owls))", "(NP (NP (NNS Owls)))")
    other = "( (S (NP (NNS Owls) (NN hunt)) (VP (VBZ mice))))"
    expected = math.log10(sum(10 ** sample_model.score_tree(tree) for tree in (flat, other)))
    berkeley = "".join(f"-{rank}.5\t{tree}\n" for rank, tree in enumerate([flat, same_once_transformed, other]))
    records = score("--method", "given", stdin=f"{berkeley}\n(())\n\n{berkeley}\n")
    assert [record["status"] for record in records] == ["ok", "no_parse", "ok"]
    assert records[0]["log10_prob"] == records[2]["log10_prob"] == pytest.approx(expected)


def test_charniak_lists_score_at_least_their_first_trees(score):
    lists, firsts = (score(path, "--method", "given") for path in (CASES / "same" / "charniak.nbest", CLEAN))
    assert [record["sentence"] for record in lists] == [record["sentence"] for record in firsts]
    assert all(a["log10_prob"] >= b["log10_prob"] - 1e-5 for a, b in zip(lists, firsts, strict=True))


def test_trees_of_the_other_tokenisation_are_converted(score):
    for flags in (["--method", "given"], ["--input-format", "trees"]):
        assert score(*flags, stdin=HYPHENATED) == score(*flags, stdin=JOINED)
        assert score(*flags, "--tokenized", stdin=HYPHENATED)[0]["words"] == 7
    revised = treelet_lm.train([Tree.fromstring(HYPHENATED)] * 2, "pcfg")
    assert score("--input-format", "trees", stdin=JOINED, model=revised)[0]["oovs"] == 0


def test_1200_nouns_are_scored_as_given(score, trained):
    for preset in ("default", "paper"):
        [record] = score("--method", "given", stdin=f"(ROOT (NP{' (NN owl)' * 1200}))", model=trained(preset))
        assert record["words"] == 1200 and math.isfinite(record["log10_prob"])


def test_odd_leaves_keep_their_words(score):
    for flags in ([], ["--method", "given"]):
        assert [record["words"] for record in score(CASES / "odd" / "leaves.mrg", *flags)] == [2] * 4


def test_the_wrong_kind_of_input_is_named(command, sample_model):
    def error(*flags, stdin):
        ran = command("score", sample_model.path, *flags, stdin=stdin)
        assert ran.status == 1
        return ran.err

    assert "text" in error("--method", "given", stdin=b"The owls hoot.\n")
    assert "--input-format trees" in error(stdin=CLEAN.read_bytes())
    assert "--input-format trees" in error(stdin=b"# treelet-lm transforms=abc\n(ROOT (NN owl))\n")
    assert "other transforms" in error("--method", "given", stdin=b"# treelet-lm transforms=abc\n(ROOT (NN owl))\n")
    assert "--encoding" in error(stdin=b"caf\xe9\n")


def test_a_column_of_a_table_is_scored_and_the_table_comes_back(score, command, sample_model, tmp_path):
    table = CASES / "text" / "table.tsv"
    with table.open(encoding="utf-8", newline="") as file:
        given = list(csv.DictReader(file, delimiter="\t"))
    rows = score(table, "--column", "sentence")
    assert len(rows) == 4 and [{name: row[name] for name in given[0]} for row in rows] == given
    records = sample_model.score_batch(row["sentence"] for row in given)
    assert [(row["status"], row["fluency"]) for row in rows] == [(one.status, one.fluency) for one in records]
    with (saved := tmp_path / "saved.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([given[0], *(row.values() for row in given)])
    assert score(table, saved, "--column", list(given[0]).index("sentence") + 1) == rows * 2
    header = command("score", sample_model.path, table, "--column", "sentence").out.splitlines()[0]
    assert header.split("\t") == [*given[0], *COLUMNS[1:7], "fluency"]
    (other := tmp_path / "other.tsv").write_text("sentence\tjudge\nOwls hoot.\tA\n")
    assert "other columns" in command("score", sample_model.path, table, other, "--column", "sentence").err
