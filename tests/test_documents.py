"""Corpora as they are published: a column of JSON lines or Parquet, in shards."""

import datetime
import gzip
import io
import json
import sys
import textwrap
import tracemalloc
from itertools import islice
from pathlib import Path

import pytest
from conftest import SAMPLE

import treelet_lm
from treelet_lm import InputError
from treelet_lm.corpus import records, sources
from treelet_lm.corpus.compression import compressed_for
from treelet_lm.corpus.paragraphs import document_paragraphs
from treelet_lm.corpus.sources import find_sources
from treelet_lm.corpus.text import read_running_text

TEXTS = [
    "Owls of the north\nBarn owls hunt at night. They eat mice.\r\n\r\nMost nest in old barns",
    None,
    "and some in trees",
    " \n",
    "The dog ran after\nthe cat, and it\nhid. We waited.\n\nCafés close.",
]
SENTENCES = [
    "Owls of the north",
    "Barn owls hunt at night.",
    "They eat mice.",
    "Most nest in old barns",
    "and some in trees",
    "The dog ran after the cat, and it hid.",
    "We waited.",
    "Cafés close.",
]
RECORDS = [{"id": 0}, *({"id": at, "text": text, "meta": {"tags": ["a"]}} for at, text in enumerate(TEXTS, 1))]
LINES = [json.dumps(record, ensure_ascii=False).encode() + b"\n" for record in RECORDS]


def parquet_of(columns, **settings):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    parquet.write_table(pyarrow.table(columns), file := io.BytesIO(), **settings)
    return file.getvalue()


FORMS = {
    "a.jsonl": lambda: b"".join(LINES),
    "a.jsonl.zst": lambda: b"".join(compressed_for("a.zst", line) for line in LINES),
    "joined-on-windows": lambda: b"".join(b"\xef\xbb\xbf" + line.replace(b"\n", b"\r\n\r\n") for line in LINES),
    "array.json": lambda: json.dumps(RECORDS, indent=2).encode(),
    "a.parquet": lambda: parquet_of({"id": range(6), "text": [None, *TEXTS]}, row_group_size=2, compression="zstd"),
    "bytes": lambda: parquet_of({"Text": [text and text.encode() for text in TEXTS]}),
    "a.csv": lambda: "".join(f'"{at or "id"}","{text or ""}"\n' for at, text in enumerate(["text", *TEXTS])).encode(),
}


@pytest.fixture
def saved(tmp_path):
    def save(name, content=None):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(FORMS[name]() if content is None else content)
        return path

    return save


@pytest.fixture
def plain(saved):
    return saved("plain.txt", "\n".join(SENTENCES).encode())


def sentences_in(path, column="text", **settings):
    return list(read_running_text(find_sources(path, column=column), **settings))


@pytest.mark.parametrize("block", [7, 1 << 20])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_sentences(saved, monkeypatch, name, block):
    monkeypatch.setattr(sources, "_BLOCK_BYTES", block)
    assert sentences_in(saved(name)) == SENTENCES


@pytest.mark.parametrize("name", ["a.jsonl.zst", "a.parquet"])
@pytest.mark.parametrize("job", ["tokenize", "parse", "perplexity"])
def test_a_command_gives_what_it_gives_for_plain_text(command, sample_model, saved, plain, name, job):
    ran = command(job, sample_model.path, saved(name), "--column", "text")
    assert ran.out == command(job, sample_model.path, plain, "--split", "sentences").out != ""
    assert "3 of its 6 records have no text" in ran.err
    refused = command(job, sample_model.path, saved(name))
    assert refused.status == 1 and "--column" in refused.err


def test_json_may_come_through_a_pipe_and_parquet_may_not(command, sample_model, plain):
    arguments = "tokenize", sample_model.path, "--column", "2"
    assert command(*arguments, stdin=FORMS["a.jsonl.zst"]()).out == command(*arguments[:2], plain).out != ""
    assert "give it as a file" in command(*arguments, stdin=FORMS["a.parquet"]()).err


def test_unsplit_a_record_gives_its_lines_and_an_empty_one_keeps_its_place(sample_model, saved):
    path = saved("a.jsonl", b'{"text": "a b. c\\n\\nd"}\n{"text": NaN}\n{"text": 1984}\n{"text": "e \\ud83d"}')
    [lines] = treelet_lm.tokenize_files(sample_model, path, column="text", tokenized=True)
    assert lines == ["a b. c", "d", "", "1984", "e \ufffd"]


def test_a_model_of_shards_is_that_of_their_text_and_knows_them_in_any_form(sample_model, saved, plain):
    of_text, of_shards = (
        treelet_lm.train([SAMPLE, path], parser=sample_model, column="text") for path in (plain, saved("a.jsonl"))
    )
    assert of_shards.score(SENTENCES[1]) == of_text.score(SENTENCES[1]) != sample_model.score(SENTENCES[1])
    assert treelet_lm.perplexity(of_shards, saved("a.parquet"), column="text")["in_training"]
    assert not treelet_lm.perplexity(of_shards, saved("a.jsonl"), column="id")["in_training"]


def test_a_data_set_s_folder_gives_its_shards_in_order(saved, tmp_path):
    saved("train/00.json.gz", gzip.compress(b"".join(LINES[:3])))
    saved("train/01.jsonl", b"")
    saved("train/02.jsonl", b"".join(LINES[3:]))
    for name in "README.md", "dataset_info.json", "load.py", "train/_SUCCESS":
        saved(name, b'{"text": "No."}')
    assert sentences_in(tmp_path) == SENTENCES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b'{"id": 1, "content": "a"}', "no column named 'text'.*id, content"),
        (lambda: parquet_of({"id": [1], "content": ["a"]}), "no column named 'text'.*id, content"),
        (lambda: b'{"text": "a"}\n{"text": "b\n{"text": "c"}\n', "line 2: this is not valid JSON"),
        (lambda: b'{"text": "a"}\n\n{"text": "b', "line 3: this is not valid JSON"),
        (lambda: b'{"text": "a"}\n{"text": ["b"]}', "line 2: text holds no text"),
        (lambda: b'{"text": "(ROOT (S (NP (NNS Owls))))"}', "holds trees"),
        (lambda: b'{"text": "' + b"a" * 3000, "line 1: the record is longer"),
        (lambda: parquet_of({"text": [b"a", b"\xe9"]}), "row 2: .*--encoding"),
        (lambda: FORMS["a.parquet"]()[:-20], "truncated or damaged"),
    ],
)
def test_bad_records_are_refused(saved, monkeypatch, content, message):
    monkeypatch.setattr(records, "MAX_LINE_BYTES", 2000)
    with pytest.raises(InputError, match=message):
        sentences_in(saved("shard", content()))


def test_a_missing_pyarrow_gives_the_command_to_run(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r'pip install "\.\[parquet\]"'):
        sentences_in(saved("a.parquet", b""))


@pytest.mark.parametrize("name", ["large.jsonl.zst", "large.parquet"])
def test_the_first_sentences_come_without_reading_the_rest(saved, name):
    texts = [f"Owls hunt {number} mice.{' ' * 1000}" for number in range(40_000)]
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()
    path = saved(name, parquet_of({"text": texts}) if "parquet" in name else compressed_for(name, lines))
    tracemalloc.start()
    first = list(islice(read_running_text(find_sources(path, column="text")), 2))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert first == ["Owls hunt 0 mice.", "Owls hunt 1 mice."] and peak < len(lines) / 4


def test_score_and_perplexity_read_a_record_alike(sample_model, saved, plain):
    scored = treelet_lm.score_table(sample_model, saved("a.jsonl"), "text")
    total = sum(json.loads(line)["log10_prob"] or 0 for line in scored.lines())
    assert total == pytest.approx(treelet_lm.perplexity(sample_model, plain)["log10_prob"])


def test_shards_of_json_need_not_have_the_same_keys(sample_model, saved):
    paths = saved("1.jsonl", b'{"text": "Owls hunt.", "a": 1}'), saved("2.jsonl", b'{"b": 2, "text": "We waited."}')
    header, *rows = treelet_lm.score_table(sample_model, paths, "text").lines("csv")
    assert header.startswith("text,a,b,status") and rows[1].startswith("We waited.,,2,ok")


def test_parquet_comes_back_as_parquet_with_its_types(command, sample_model, saved):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    columns = {"id": pyarrow.array([1, 2], "int8"), "day": [datetime.date(2012, 7, 8), None], "text": ["Owls.", None]}
    path = saved("a.parquet", parquet_of(columns))
    treelet_lm.score_table(sample_model, path, "text").write(file := io.BytesIO())
    table = parquet.read_table(file)
    assert table.select(list(columns)) == pyarrow.table(columns)
    assert table["log10_prob"].to_pylist() == [pytest.approx(sample_model.score("Owls.")), None]
    printed = command("score", sample_model.path, path, "--column", "text", "--format", "jsonl").out
    assert printed.startswith('{"id": 1, "day": "2012-07-08", "text": "Owls.", "status": "ok"')


def test_zstd_is_read_as_its_tools_write_it(saved):
    skipped = b"P*M\x18\x04\0\0\0size"  # as pzstd puts before each frame
    long_window = b"(\xb5/\xfd\x00\xa8" + (len(LINES[1]) << 3 | 1).to_bytes(3, "little") + LINES[1]  # 2 GB; a raw block
    assert sentences_in(saved("a.zst", skipped + long_window)) == SENTENCES[:4]


def test_a_wrapped_record_full_of_names_is_known_by_its_width():
    text = "We met Ann, Bea, Cy, Di, Ed, Flo, Gus, Hal, Ida, Jo, Kim, Lou, Max, Ned, Oz, Pam and then went home. " * 3
    assert document_paragraphs(textwrap.fill(text, 36)) == [text.strip()]


def test_the_case_of_web_pages():
    assert len(sentences_in(Path(__file__).parent / "cases/tables/pages.jsonl")) == 4
