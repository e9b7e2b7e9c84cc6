import gzip
import runpy
from pathlib import Path

import pytest
from conftest import SAMPLE

from treelet_lm import InputError
from treelet_lm.corpus.treebank import parse_trees

SCRIPTS, CASES = Path(__file__).parents[1] / "scripts", Path(__file__).parent / "cases"


def script(name):
    return runpy.run_path(str(SCRIPTS / name))


@pytest.fixture
def treebank(tmp_path):
    for section in (0, 1, 2, 21, 22, 23):
        path = tmp_path / f"treebank/parsed/mrg/wsj/{section:02}/wsj_{section:02}01.mrg"
        path.parent.mkdir(parents=True)
        path.write_text(f"( (S (NP-SBJ (NN section{section})) (VP (VBZ ends)) (. .)) )\n")
    return tmp_path / "treebank"


def test_annotated_gigaword_trains_with_the_training_sections_only(tmp_path, treebank):
    folder = tmp_path / "gigaword" / "data" / "xml"
    folder.mkdir(parents=True)
    (folder / "index.html").write_text("<html>")
    for name in ("afp_eng_199405.xml.gz", "nyt_eng_199407.xml.gz"):
        (folder / name).write_bytes(gzip.compress((CASES / "same/annotated-gigaword.xml").read_bytes()))
    train = script("gigaword.py")["train_gigaword"]
    model = train(tmp_path / "gigaword", treebank, tmp_path / "model.tlm", "paper", None, min_count=1)
    words = model.vocabulary.words().tolist()
    assert {word for word in words if word.startswith("section")} == {"section2", "section21"} and "&" in words
    assert (model.contents.training["sentences"], model.contents.training["repeats"]) == (5, 3)


def test_plain_gigaword_is_parsed_by_a_model_of_the_treebank(tmp_path, treebank):
    (tmp_path / "afp_eng_199405.gz").write_bytes(gzip.compress((CASES / "text/gigaword.sgml").read_bytes()))
    train = script("gigaword.py")["train_gigaword"]
    model = train(tmp_path, treebank, tmp_path / "model.tlm", "default", None)
    assert [one["trees"] for one in model.contents.training["inputs"]] == [1, 1, 3]
    with pytest.raises(InputError, match="give --treebank or --parser"):
        train(tmp_path, None, tmp_path / "model.tlm", "default", None)


def test_synthetic_trees_keep_bringing_new_words():
    synthesise = script("synthesise.py")
    seed = synthesise["read_seed"]([SAMPLE])
    small, large = (b"".join(synthesise["synthesised"](seed, words)) for words in (40_000, 160_000))
    assert large.startswith(small)
    trees = [parse_trees(text.decode()) for text in (small, large)]
    assert len(trees[1].leaves()[0]) == pytest.approx(160_000, abs=200)
    assert trees[1].words.size > 1.3 * trees[0].words.size
