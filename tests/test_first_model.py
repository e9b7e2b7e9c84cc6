"""`train` on trees and text, with no parser."""

from pathlib import Path

import pytest
from conftest import SAMPLE

import treelet_lm
from treelet_lm.training import parsing_text, stages
from treelet_lm.training.inputs import find_inputs

CASES = Path(__file__).parent / "cases"
TEXT = "Wombats dig at night. The wombats waited.\n"


@pytest.fixture
def trees(tmp_path):
    (path := tmp_path / "trees.txt").write_text("".join(SAMPLE.read_text("utf-8").splitlines(keepends=True)[:200]))
    return path


@pytest.fixture
def text(tmp_path):
    (path := tmp_path / "text.txt").write_text(TEXT)
    return path


@pytest.mark.parametrize(("config", "parser"), [("default", "default"), ("accurate", "default"), ("pcfg", "pcfg")])
def test_one_command_gives_the_model_that_two_do(trees, text, config, parser):
    trees = trees.rename(trees.with_suffix(".mrg"))
    one = treelet_lm.train([text, trees], config)
    two = treelet_lm.train([text, trees], config, parser=treelet_lm.train(trees, parser))
    assert Path(one.path).read_bytes() == Path(two.path).read_bytes()


@pytest.mark.parametrize("piped", ["trees", "text"])
def test_either_may_come_through_a_pipe_and_little_text_is_reported(command, tmp_path, trees, text, piped):
    named, content = (text, trees.read_bytes()) if piped == "trees" else (trees, text.read_bytes())
    ran = command("train", named, "-", "-o", tmp_path / "model.tlm", "--lowercase", stdin=content)
    assert "wombats" in treelet_lm.Model(tmp_path / "model.tlm")
    assert ran.err.count("a useful model needs about 1,000,000 words") == 1


def test_dependency_trees_parse_text_too(text):
    model = treelet_lm.train([CASES / "languages/small.conllu", text], min_count=1)
    assert "wombats" in model and model.vocabulary.language.dependencies


def test_the_content_tells_trees_from_text(tmp_path, trees):
    (prose := tmp_path / "prose").write_text("LONDON (AP Photo)\n" + TEXT * 5)
    (records := tmp_path / "a.jsonl").write_text('{"text": "Owls hunt."}')
    (conllu := tmp_path / "conllu.txt").write_bytes((CASES / "languages/small.conllu").read_bytes())
    texts = [prose, records, CASES / "text/gigaword.sgml", CASES / "languages/unparsed.conllu"]
    given = find_inputs([trees, *texts, conllu], (), "utf-8", column="text")
    assert [source.path for source in given.texts] == texts and len(given.treebanks) == 2


def test_text_alone_is_refused(command, tmp_path, text):
    (records := tmp_path / "a.jsonl").write_text('{"text": "Owls hunt."}')
    for arguments in [text], [records, "--column", "text"]:
        ran = command("train", *arguments, "-o", tmp_path / "model.tlm")
        assert ran.status == 1 and "a treebank beside it" in ran.err and "--parser" in ran.err


def test_text_among_the_development_trees_is_refused(trees, text):
    with pytest.raises(treelet_lm.InputError, match="plain text"):
        treelet_lm.train(SAMPLE, dev=[trees, text])


def test_an_interrupted_job_parses_nothing_twice(tmp_path, monkeypatch, trees, text):
    def interrupt(*_):
        raise KeyboardInterrupt

    output, expected = tmp_path / "model.tlm", treelet_lm.train([trees, text])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(stages, "read_pieces", interrupt)  # the parses, that is
        treelet_lm.train([trees, text], output=output)
    monkeypatch.setattr(parsing_text, "parsed_items", None)
    treelet_lm.train([trees, text], output=output)
    assert output.read_bytes() == Path(expected.path).read_bytes() and not list(tmp_path.glob(".*"))
