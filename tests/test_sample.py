import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

from treelet_lm.corpus.treebank import parse_trees
from treelet_lm.language.language import shipped
from treelet_lm.transforms.word_lists import with_temporal_nouns

SAMPLE = files("treelet_lm.sample")
PENN_LABELS = """
    ROOT S SBAR SBARQ SINV SQ ADJP ADVP CONJP FRAG INTJ NP PP PRN PRT QP UCP VP WHADJP WHADVP WHNP WHPP
    CC CD DT EX IN JJ JJR JJS MD NN NNS NNP NNPS PDT POS PRP PRP$ RB RBR RP TO UH VB VBD VBG VBN VBP VBZ
    WDT WP WP$ WRB $ . , : `` '' -LRB- -RRB-
"""


@pytest.fixture(scope="module")
def trees():
    return parse_trees((SAMPLE / "treebank.mrg").read_text("utf-8"))


def test_the_script_reproduces_the_treebank(tmp_path):
    script = Path(__file__).parents[1] / "scripts" / "make_sample.py"
    subprocess.run([sys.executable, script, tmp_path / "made.mrg"], check=True)
    assert (tmp_path / "made.mrg").read_bytes() == (SAMPLE / "treebank.mrg").read_bytes()


def test_each_line_after_the_notice_is_a_distinct_sentence(trees):
    notice, *lines = (SAMPLE / "treebank.mrg").read_text("utf-8").splitlines()
    assert notice.startswith("# Model-labelled and mostly built from templates")
    assert len({" ".join(words).lower() for words in trees.sentences()}) == len(lines) == 3000


def test_labels_are_the_penn_treebanks(trees):
    assert {trees.labels[label] for label in set(trees.label.tolist())} <= set(PENN_LABELS.split())


def test_temporal_nouns_can_be_learned_from_it(trees):
    learned = with_temporal_nouns(shipped(), "learn", lambda: iter([trees])).words.temporal_nouns
    assert {"yesterday", "week", "monday"} <= set(learned)
    assert "owl" not in learned


def test_the_pairs_are_new_sentences_of_known_words(trees):
    sentences = [[word.lower() for word in words] for words in trees.sentences()]
    known = {word for words in sentences for word in words}
    pairs = [line.split("\t") for line in (SAMPLE / "pairs.txt").read_text("utf-8").splitlines()]
    assert len(pairs) == 8
    for good, bad in pairs:
        assert good != bad
        for sentence in (good, bad):
            words = sentence.lower().replace(".", " .").split()
            assert set(words) <= known
            assert words not in sentences
