import gzip
import logging
import textwrap
from pathlib import Path

import pytest

from treelet_lm.corpus.sources import find_sources
from treelet_lm.corpus.text import read_running_text, read_sentences
from treelet_lm.errors import InputError

CASES = Path(__file__).parent / "cases"
GIGAWORD = (CASES / "text" / "gigaword.sgml").read_text()
STORY = ["Dr. Barr of Barr & Sons sold 12 lamps.", "The owls hunt mice.", "We waited."]
PARAGRAPHS = [
    ["Owls return"],
    [
        "Dr. Barr counted the well-known owls of Port Ellen on a cold and windy night in March.",
        "He found twelve.",
        '"They hunt mice near the old harbour," he told the people who had come along with him.',
    ],
    ["Nobody in the town had expected so many of them to come back after the long winter.", "We waited."],
]
SENTENCES = [sentence for paragraph in PARAGRAPHS for sentence in paragraph]


@pytest.fixture
def running(tmp_path):
    def read(text, **options):
        (tmp_path / "text.txt").write_bytes(text.encode())
        return list(read_running_text(find_sources(tmp_path / "text.txt"), **options))

    return read


def test_lines_to_score_are_kept_one_for_one():
    lines = list(read_sentences(CASES / "text" / "lines.txt"))
    del lines[3]  # the long one
    assert lines == ["The owls hunt mice.", "", "(Wires) - Go. Stay.", "file(s) vanish :)", "zzqx\tvvkw"]


@pytest.mark.parametrize("lines", [[], ["", " "], ["", "", "(A) (B) owls"], ["((so))"], ["(AP) Owls (US)"]])
def test_blank_and_bracketed_first_lines_are_text(tmp_path, lines):
    (tmp_path / "a.txt").write_text("".join(f"{line}\n" for line in lines))
    assert list(read_sentences(tmp_path / "a.txt")) == [line.strip() for line in lines]


@pytest.mark.parametrize("name", ["clean.mrg", "penn.mrg", "rootless-tight.mrg"])
def test_a_treebank_gives_its_words_and_is_never_taken_for_text(tmp_path, name):
    words = list(read_sentences(CASES / "same" / name))
    assert len(words) == 3
    assert list(read_running_text(find_sources(CASES / "same" / name))) == [" ".join(row) for row in words]
    renamed = tmp_path / "trees.txt"
    renamed.write_bytes((CASES / "same" / name).read_bytes())
    with pytest.raises(InputError, match="--input-format trees"):
        list(read_sentences(renamed))
    assert list(read_sentences(renamed, input_format="trees")) == words
    assert list(read_sentences(renamed, input_format="text")) == renamed.read_text().splitlines()


@pytest.mark.parametrize("between", ["\n", "\n\n", "\r\n \r\n"])
def test_a_paragraph_or_a_sentence_a_line(running, between):
    assert running(between.join(map(" ".join, PARAGRAPHS))) == SENTENCES
    assert running(between.join(map("\n".join, PARAGRAPHS))) == SENTENCES


@pytest.mark.parametrize("width", [28, 50, 72, 80])
@pytest.mark.parametrize("copies", [1, 300])
def test_hard_wrapped_paragraphs(running, width, copies):
    wrapped = "".join(textwrap.fill(" ".join(paragraph), width) + "\n\n" for paragraph in PARAGRAPHS)
    assert running(wrapped * copies) == SENTENCES * copies


def test_one_overlong_line_does_not_hide_the_wrapping(running):
    long_word = "harbour-" * 5 + "wall"
    wrapped = "\n\n".join(textwrap.fill(" ".join(paragraph), 60) for paragraph in PARAGRAPHS)
    assert running(wrapped.replace("harbour", long_word)) == [s.replace("harbour", long_word) for s in SENTENCES]


def test_unpunctuated_lines_are_not_joined(running):
    lines = ["the owls hunt mice in the night", "the cats hunt mice in the barn", "we waited for them to come"]
    assert running("\n".join(lines)) == lines


def test_tokenized_lines_are_never_split(running):
    assert running("Go . Stay .\n\nWe\nwaited .\n", tokenized=True) == ["Go . Stay .", "We", "waited ."]


def test_gigaword_gives_the_sentences_of_its_stories(tmp_path, caplog):
    path = tmp_path / "demo_eng_200001.gz"
    path.write_bytes(gzip.compress(GIGAWORD.encode()))
    with caplog.at_level(logging.INFO, "treelet_lm"):
        assert list(read_running_text(find_sources(path))) == STORY
    assert "left out 1 " in caplog.text
    assert list(read_sentences(path)) == STORY


@pytest.mark.parametrize(
    ("old", "new"), [("&amp;", "&AMP;"), ("\n", " \r\n"), ("<P>\n", ""), ('"', "'"), ("<DOC ", "\n<DOC ")]
)
def test_gigaword_as_it_varies(running, old, new):
    assert running(GIGAWORD.replace(old, new)) == STORY


def test_truncated_gigaword_is_an_error(running):
    with pytest.raises(InputError, match="line 1: this <DOC> never ends"):
        running(GIGAWORD[:200] + "\n" + GIGAWORD)
    with pytest.raises(InputError, match="line 18: this <DOC> never ends"):
        running(GIGAWORD[:-20])


def test_gigaword_has_dashes_and_no_editors_marks(running, caplog):
    wire = (CASES / "text" / "wire.sgml").read_text()
    story = ["The owls -- all twelve of them -- came back.", "We waited in the park."]
    with caplog.at_level(logging.INFO, "treelet_lm"):
        assert running(wire) == story
    assert "left out 1 editors' marks" in caplog.text
    assert running(wire.replace("back.", "back. (BEGIN OPTIONAL TRIM)")) == story
    assert running(wire.replace("park", "park (NEW YORK)"))[1] == "We waited in the park (NEW YORK)."


@pytest.mark.parametrize("delimiter", ["\t", ",", ";", ", "])
@pytest.mark.parametrize("above", ["", "\n", "Ratings of June\n\n"])
def test_a_table_is_not_taken_for_text(tmp_path, delimiter, above):
    table = above + (CASES / "text" / "table.tsv").read_text("utf-8").replace("\t", delimiter)
    (tmp_path / "a.txt").write_text(table, "utf-8")
    with pytest.raises(InputError, match=r"a table.*\(id, +sentence, +rating\).*--column"):
        list(read_sentences(tmp_path / "a.txt"))
    assert list(read_sentences(tmp_path / "a.txt", input_format="text")) == table.splitlines()


@pytest.mark.parametrize(
    "text", ["Well, yes\nOh, no\nAh, well", "1,200 owls came.\n2,300 left.", "\tWe left.\n\tIt rained.", "a , b\nc , d"]
)
def test_prose_is_not_taken_for_a_table(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    assert list(read_sentences(tmp_path / "a.txt")) == text.split("\n")


def test_conllu_is_not_taken_for_text(tmp_path):
    (tmp_path / "a.txt").write_text("# text = Go\n1\tGo\tgo\tVERB\t_\t_\t0\troot\t_\t_\n\n")
    with pytest.raises(InputError, match="CoNLL-U"):
        list(read_sentences(tmp_path / "a.txt"))
