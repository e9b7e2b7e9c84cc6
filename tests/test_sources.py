import bz2
import gzip
import io
import logging
import lzma
import sys
import textwrap
import zipfile

import pytest

from treelet_lm.corpus import sources
from treelet_lm.corpus.compression import zstd
from treelet_lm.corpus.sources import Source, find_sources, is_treebank, read_lines
from treelet_lm.errors import InputError

COMPRESSORS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".zst": zstd.compress}
TEXT = "".join(f"café number {number * 7919}\n" for number in range(500)).encode()


def checksum_of(source):
    list(source.blocks())
    return source.checksum


def source_of(folder, content, name="input.txt", encoding="utf-8"):
    (folder / name).write_bytes(content)
    return find_sources(folder / name, encoding=encoding)[0]


@pytest.fixture(params=[3, 1 << 20], ids=["tiny blocks", "large blocks"])
def any_blocks(request, monkeypatch):
    monkeypatch.setattr(sources, "_BLOCK_BYTES", request.param)


@pytest.mark.parametrize(
    "content, lines",
    [
        (b"", []),
        (b"\n", [""]),
        (b"a\n\nb", ["a", "", "b"]),
        (b"a\rb\r\rc\r", ["a", "b", "", "c"]),
        (b"\xef\xbb\xbfa\r\nb\r\n", ["a", "b"]),
        ("a\u2028b\x0c\x85c\rd\né\n".encode(), ["a\u2028b\x0c\x85c\rd", "é"]),
    ],
)
def test_lines_end_only_at_newlines(tmp_path, any_blocks, content, lines):
    assert list(read_lines(source_of(tmp_path, content))) == lines


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compression_changes_neither_content_nor_checksum(tmp_path, monkeypatch, suffix):
    packed = COMPRESSORS[suffix](TEXT[:100]) + COMPRESSORS[suffix](TEXT[100:])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(packed))))
    plain = checksum_of(source_of(tmp_path, TEXT))
    for source in source_of(tmp_path, packed, f"input{suffix}"), *find_sources(None):
        assert source.checksum is None
        assert b"".join(source.blocks()) == TEXT
        assert source.checksum == plain
    assert checksum_of(source_of(tmp_path, TEXT.replace(b"7919", b"7991"))) != plain


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize("kept", [0, 1, 12, 400, -1])
def test_a_truncated_archive_is_an_error(tmp_path, suffix, kept):
    source = source_of(tmp_path, COMPRESSORS[suffix](TEXT)[:kept], f"input{suffix}")
    with pytest.raises(InputError, match=f"input{suffix}: the file is truncated"):
        list(read_lines(source))


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le"])
def test_other_encodings_need_the_flag(tmp_path, encoding):
    content = "owls hoot\nin a\ncafé\n".encode(encoding)
    with pytest.raises(InputError, match=f"line {3 if encoding == 'latin-1' else 1}: .*--encoding"):
        list(read_lines(source_of(tmp_path, content.replace(b"\xe9\0", b"e\0"))))
    assert list(read_lines(source_of(tmp_path, content, encoding=encoding))) == ["owls hoot", "in a", "café"]


def test_undecodable_bytes_name_their_line(tmp_path, any_blocks):
    for ending in b"\xff\n", b"\xc3":
        with pytest.raises(InputError, match="line 501: "):
            list(read_lines(source_of(tmp_path, TEXT + ending)))


def test_an_endless_line_is_refused(tmp_path):
    source = source_of(tmp_path, b"one\n" + b"x" * (sources.MAX_LINE_BYTES + 1) + b"\n")
    with pytest.raises(InputError, match="line 2: the line is longer than 16 MB"):
        list(read_lines(source))


@pytest.fixture
def folder(tmp_path):
    names = "b/2.mrg b/10.mrg a/23/x.mrg a/123/x.mrg README a/LICENSE.txt .git/config b/._2.mrg readmes.txt"
    for name in names.split():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    return tmp_path


def test_a_folder_is_read_in_order_without_its_notes(folder, caplog):
    caplog.set_level(logging.INFO, "treelet_lm")
    names = [source.path.relative_to(folder).as_posix() for source in find_sources(folder)]
    assert names == ["a/123/x.mrg", "a/23/x.mrg", "b/10.mrg", "b/2.mrg", "readmes.txt"]
    assert "README" in caplog.text and "and 1 more" in caplog.text


@pytest.mark.parametrize(
    "pattern, left", [("23", 4), ("a/23/", 4), ("*/2[2-4]/*", 4), ("*.mrg", 1), ("./b", 3), ("{}/a", 3), ("3", 5)]
)
def test_exclude_matches_files_and_folders(folder, caplog, pattern, left):
    assert len(find_sources([folder], [pattern.format(folder)])) == left
    assert ("matches no file" in caplog.text) == (left == 5)


def test_mistakes_in_naming_inputs(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        find_sources(tmp_path / "missing")
    with pytest.raises(InputError, match="holds no files"):
        find_sources(tmp_path)
    with pytest.raises(InputError, match="no such encoding"):
        find_sources("-", encoding="utf-9")
    with pytest.raises(InputError, match="unpack this archive"):
        list(read_lines(source_of(tmp_path, b"PK\x03\x04 and so on")))
    with pytest.raises(InputError, match="leaves no file"):
        find_sources(tmp_path, ["*"])


def test_treebanks_are_known_by_extension_or_flag():
    assert is_treebank(Source("WSJ_0001.MRG.gz")) and is_treebank(Source("-"), "trees")
    assert not is_treebank(Source("news.txt.gz")) and not is_treebank(Source("a.mrg"), "text")


@pytest.fixture
def nltk_data(tmp_path, monkeypatch):
    import nltk.corpus
    from nltk.corpus.util import LazyCorpusLoader

    reader = nltk.corpus.reader.BracketParseCorpusReader
    loader = LazyCorpusLoader("treebank/combined", reader, r"wsj_.*\.mrg", encoding="ascii")
    monkeypatch.setattr(sys.modules["nltk.corpus"], "treebank", loader)
    monkeypatch.setattr(nltk.corpus, "treebank", loader)
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    (tmp_path / "corpora").mkdir()
    return tmp_path / "corpora"


@pytest.mark.parametrize("zipped", [False, True])
def test_an_nltk_corpus_is_read_zipped_or_not(nltk_data, zipped):
    with zipfile.ZipFile(nltk_data / "treebank.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("treebank/combined/wsj_0001.mrg", "( (NP (NN owl)) )\n")
        archive.writestr("treebank/raw/wsj_0001", "owl\n")
        if not zipped:
            archive.extractall(nltk_data)
    [source] = find_sources("nltk:treebank")
    assert source.name == "nltk:treebank/wsj_0001.mrg" and (source.path is None) == zipped
    assert list(read_lines(source)) == ["( (NP (NN owl)) )"]


def test_a_tagged_nltk_corpus_gives_its_words(nltk_data, monkeypatch):
    import nltk.corpus

    (nltk_data / "brown").mkdir()
    (nltk_data / "brown" / "ca01").write_text("\tThe/at owls/nns hoot/vb ./.\n\n\tGo/vb !/.\n")
    loader = nltk.corpus.LazyCorpusLoader("brown", nltk.corpus.reader.TaggedCorpusReader, "ca01")
    for module in nltk.corpus, sys.modules["nltk.corpus"]:
        monkeypatch.setattr(module, "brown", loader)
    assert list(read_lines(*find_sources("nltk:brown"))) == ["The owls hoot .", "Go !"]


def test_a_corpus_that_nltk_refuses_is_not_called_missing(nltk_data, monkeypatch):
    def refuse(*_):
        raise LookupError("nltk.download('treebank')\n  Refused, writable by others:\n    chmod go-w\n  Searched in:")

    monkeypatch.setattr("nltk.data.find", refuse)
    with pytest.raises(InputError, match="(?s)permissions.*chmod go-w$"):
        find_sources("nltk:treebank")


def test_a_thing_is_said_once_of_many_files(command, sample_model, tmp_path):
    for name in "abc":
        (tmp_path / name).write_text(textwrap.fill("The owls in the old barn hunt mice in the fields. " * 12) + "\n")
    assert command("tokenize", sample_model.path, tmp_path).err.count("wrapped") == 1


def test_the_stub_of_a_licensed_corpus_says_what_it_is(nltk_data):
    (nltk_data / "ptb").mkdir()
    (nltk_data / "ptb" / "allcats.txt").write_text("WSJ/00/WSJ_0001.MRG news\n")
    with pytest.raises(InputError, match="only a stub.*ptb.*nltk:treebank"):
        find_sources("nltk:ptb")


def test_a_missing_nltk_corpus_gives_the_command(nltk_data):
    with pytest.raises(InputError, match="-m nltk.downloader treebank$"):
        find_sources("nltk:treebank")
    with pytest.raises(InputError, match="no such corpus"):
        find_sources("nltk:treebenk")
