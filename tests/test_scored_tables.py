"""Users' tables, through `score` and `surprisal`."""

import csv
import io
import json
from pathlib import Path

import pytest

from treelet_lm import InputError, score_table, surprisal_table

TABLES = Path(__file__).parent / "cases" / "tables"
STORY = "The owls in the old barn hunt mice in the fields tonight."


@pytest.fixture
def bits(sample_model):
    return lambda *texts: [row.surprisal for text in texts for row in sample_model.surprisal(text)[:-1]]


@pytest.fixture
def added(sample_model, tmp_path):
    """The surprisals of a table of words: one of the cases, or these rows."""

    def run(table, **flags):
        path = TABLES / table if isinstance(table, str) else tmp_path / "words.tsv"
        if not isinstance(table, str):
            path.write_text("".join("\t".join(map(str, row)) + "\n" for row in table))
        return [row[0] for row in surprisal_table(sample_model, path, "word", **flags).added]

    return run


def test_every_group_counts(command, sample_model, bits):
    flags = "--column", "word", "--group", "item", "--group", "cond", "--format", "jsonl"
    rows = command("surprisal", sample_model.path, TABLES / "two-factors.tsv", *flags).out.splitlines()
    texts = "The owls hunt mice", "The owls hunts mice", "The dog eats meat", "The dog eat meat"
    assert [json.loads(row)["surprisal"] for row in rows] == bits(*texts)


@pytest.mark.parametrize("table", ["two-factors.tsv", "merged-cells.csv"])
def test_several_items_are_not_read_as_one_text(added, table):
    with pytest.raises(InputError, match="2 values of item.*--group item"):
        added(table)


@pytest.mark.parametrize(("given", "missing"), [("item", "cond"), ("cond", "item")])
def test_a_forgotten_group_is_named(added, given, missing):
    with pytest.raises(InputError, match=f"--group {missing}"):
        added("two-factors.tsv", group=given)


def test_an_order_shows_that_a_group_is_one_text(added, bits):
    rows = [(1, at // 2, at, word) for at, word in enumerate(["Owls", "hunt.", "Mice", "run."])]
    assert added([("story", "item", "n", "word"), *rows], group="story", order="n") == bits("Owls hunt. Mice run.")


def test_a_table_of_items_needs_sentences_and_gives_a_row_for_each_word(command, sample_model):
    path = TABLES / "sentences.csv"
    status, _, err = command("surprisal", sample_model.path, path, "--column", "sentence")
    assert status == 1 and "--group" in err and "--sentences sentence" in err
    header, *rows = csv.reader(io.StringIO(command("surprisal", sample_model.path, path, "--sentences", 3).out))
    assert header[:6] == ["item", "condition", "sentence_id", "token_id", "token", "surprisal"] and len(rows) == 21
    assert rows[12][:5] == ["1", "mismatch", "2", "6", "is"]
    expected = [f"{row.surprisal:.6f}" for row in sample_model.surprisal("The keys to the barn are")]
    assert [row[5] for row in rows[:7]] == [row[5] for row in rows[14:]] == expected


def test_a_row_for_each_reader_names_the_column_to_group_by(added, bits):
    blocks = [(reader, word) for reader in "ab" for word in STORY.split()]
    for table in "per-reader.tsv", [("reader", "word"), *blocks], [("reader", "word"), *blocks[:-2]]:
        with pytest.raises(InputError, match="each word stands several times.*--group reader"):
            added(table)
    with pytest.raises(InputError, match="each word stands several times"):
        added([("word",), *zip(["The", "The", "owls", "owls"])])
    assert added("per-reader.tsv", group=["item", "reader"])[::3] == bits("The owls hunt mice.")


@pytest.mark.parametrize("name", ["position", "Wortnummer"])
def test_words_out_of_order_need_order_and_come_back_as_they_stood(added, bits, name):
    rows = sorted(enumerate(STORY.split(), 1), key=str)
    with pytest.raises(InputError, match=f"line 6: {name} does not rise.*--order {name}"):
        added([(name, "word"), *rows])
    with pytest.raises(InputError, match="does not rise"):
        added([(name, "word"), *((float(place), word) for place, word in rows), ("total", "")])
    with pytest.raises(InputError, match="does not rise"):
        added([(name, "word"), *rows[1:]])
    assert added([(name, "word"), *rows], order=name) == [bits(STORY)[place - 1] for place, _ in rows]


def test_positions_may_start_again_with_a_sentence_but_must_tell_rows_apart_to_order_them(added, bits):
    table = [("position", "word"), (1, "Owls"), (2, "hunt."), (1, "Mice"), (2, "run.")]
    assert added(table) == bits("Owls hunt. Mice run.")
    with pytest.raises(InputError, match="has the same position"):
        added(table, order="position")
    with pytest.raises(InputError, match="word is not a number"):
        added(table, order="word")


@pytest.mark.parametrize("stop", [".", "।", "؟", ":"])
def test_positions_may_start_again_after_any_stop_and_after_a_heading(added, bits, stop):
    sentences = ["Chapter One", f"Owls hunt{stop}", f"Mice run{stop}"]
    rows = [row for sentence in sentences for row in enumerate(sentence.split(), 1)]
    assert added([("word_id", "word"), *rows]) == bits(" ".join(sentences))


def test_merged_cells_are_filled_down_and_other_blanks_refused(added, bits):
    assert added("merged-cells.csv", group="item") == bits("The owls hunt.", "The dog barks.")
    with pytest.raises(InputError, match="line 4: item is blank"):
        added([("item", "word"), (1, "Owls"), (1, "hunt."), ("", "Mice")], group="item")


@pytest.mark.parametrize(("form", "separator"), [(None, ","), ("tsv", "\t")])
def test_the_output_has_no_formula_and_reads_back_to_the_same_scores(sample_model, tmp_path, form, separator):
    text = "".join(score_table(sample_model, TABLES / "formulas.csv", "sentence").lines(form))
    rows = list(csv.reader(io.StringIO(text), delimiter=separator))
    assert [row[2] for row in rows] == ["cond", "'+gap", "'-gap", "'@x", "007"] and rows[3][1] == "'=SUM(A1)"
    (path := tmp_path / "scored").write_text(text)
    again = score_table(sample_model, path, "sentence").lines("csv")
    assert [row[10:] for row in csv.reader(again)][1:] == [row[3:] for row in rows[1:]]


@pytest.mark.parametrize("text", [b'["Owls hunt.", "Mice run."]', b'[\n  "Owls hunt.",\n  "Mice run."\n]'])
def test_a_json_list_is_not_scored_as_prose(command, sample_model, text):
    status, _, err = command("score", sample_model.path, stdin=text)
    assert status == 1 and "looks like JSON" in err


def test_json_lines_need_a_column_and_keep_their_keys(command, sample_model):
    path = TABLES / "pages.jsonl"
    status, _, err = command("score", sample_model.path, path)
    assert status == 1 and "--column" in err
    records = list(map(json.loads, command("score", sample_model.path, path, "--column", "text").out.splitlines()))
    for own, record in zip(map(json.loads, path.read_text().splitlines()), records, strict=True):
        assert list(record.items())[: len(own)] == list(own.items())
    assert [record["status"] for record in records] == ["ok", "ok", "empty", "empty"]
