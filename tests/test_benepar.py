"""The real benepar code, on a tiny model. Skipped without the benepar extra."""

import logging
import pickle
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import nltk
import numpy as np
import pytest
from benepar_fixture import TREES, tiny_benepar, train_benepar  # noqa: F401
from test_span_chart import all_bracketings

from treelet_lm.errors import InputError
from treelet_lm.parsers.benepar import BeneparParser

pytestmark = pytest.mark.filterwarnings("ignore:.*TreeCRF.*arg_constraints")  # from benepar's own decoder

KNOWN = [nltk.Tree.fromstring(tree).leaves() for tree in TREES]
_RNG = np.random.default_rng(0)
_WORDS = sorted({word for words in KNOWN for word in words} | {"Zürich", "1/2", "n't", "猫"})
SHUFFLED = [_RNG.choice(_WORDS, length).tolist() for length in _RNG.integers(1, 40, 60)]


@pytest.fixture(scope="module")
def parser(tiny_benepar):  # noqa: F811
    return BeneparParser(str(tiny_benepar), None)


@pytest.fixture(scope="module")
def original(parser):
    import benepar

    return benepar.Parser(parser.name)


def inputs(sentences):
    import benepar

    return [benepar.InputSentence(escaped_words=tokens) for tokens in sentences]


def one_line(tree):
    return tree.pformat(margin=sys.maxsize)


def best_trees(parser, sentences):
    return [parses[0][1] if parses else None for parses in parser.parse(sentences, 1)]


def test_the_model_has_learnt_its_trees(parser):
    assert best_trees(parser, KNOWN) == TREES
    assert parser.tokeniser.style == "revised"


def test_the_first_tree_is_benepars_own_and_the_rest_are_distinct_and_sorted(parser, original):
    sentences = KNOWN[:-1] + [tokens for tokens in SHUFFLED if len(tokens) > 2]
    own = original.parse_sents(inputs(sentences))
    for tokens, tree, parses in zip(sentences, own, parser.parse(sentences, 30), strict=True):
        scores, trees = zip(*parses, strict=True)
        assert trees[0] == one_line(tree)
        assert len(set(trees)) == 30
        assert list(scores) == sorted(scores, reverse=True)
        assert all(nltk.Tree.fromstring(other).pos() == tree.pos() for other in trees)
        assert tree.leaves() == tokens


@pytest.mark.parametrize("tokens", [["sleep"], ["the", "owl"], ["she", "slept", "."]])
def test_the_list_equals_brute_force(parser, original, tokens):
    [sentence] = map(original._with_missing_fields_filled, inputs([tokens]))
    [scores] = original._parser.parse([sentence], return_scores=True)
    ranked = sorted(all_bracketings(scores, rooted=True).items(), key=lambda entry: -entry[1])[:500]
    expected, leaves = [], original.parse(sentence).pos()
    for phrases, _ in ranked:
        chart = np.zeros(scores.shape[:2], int)
        for first, last, label in phrases:
            chart[first, last] = label
        expected.append(original._parser.decoder.tree_from_chart(chart, leaves))
    [parses] = parser.parse([tokens], 500)
    assert [tree for _, tree in parses] == [one_line(tree) for tree in expected]
    assert [score for score, _ in parses] == pytest.approx([score for _, score in ranked])


def test_a_sentence_that_benepar_refuses_does_not_fail_its_batch(parser, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
    many_pieces = ["xqzxqzxqz"] * 100
    sentences = [KNOWN[0], [], many_pieces, ["the"] * 600, KNOWN[1]]
    assert best_trees(parser, sentences) == [TREES[0], None, None, None, TREES[1]]
    assert parser.parse([], 5) == []
    assert not caplog.records


@pytest.mark.parametrize("odd", ["\u200b", "\xad", "\x01", "\ufffd", "1\xa02", "</s>", "<pad>", "🦉", "\u0301"])
def test_an_odd_token_stays_a_leaf(parser, odd):
    sentences = [[odd], ["the", odd], [odd, "owl"], ["the", odd, odd]]
    for tokens, tree in zip(sentences, best_trees(parser, sentences), strict=True):
        assert nltk.Tree.fromstring(tree, leaf_pattern="[^ ()]+").leaves() == tokens


def test_a_raw_bracket_cannot_break_a_tree(parser):
    [tree] = best_trees(parser, [["owl(s)", ")"]])
    assert nltk.Tree.fromstring(tree).leaves() == ["owl-LRB-s-RRB-", "-RRB-"]


def test_batch_single_threaded_and_pickled_agree(parser):
    together = parser.parse(SHUFFLED, 1)
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda tokens: parser.parse([tokens], 1)[0], SHUFFLED))
    assert [tree for [(_, tree)] in alone] == [tree for [(_, tree)] in together]
    assert [score for [(score, _)] in alone] == pytest.approx([score for [(score, _)] in together], abs=1e-3)
    assert pickle.loads(pickle.dumps(parser)).parse(SHUFFLED, 1) == together


def test_a_bert_model_saved_under_old_transformers_loads(tmp_path):
    """benepar_en3_wsj is of this kind."""
    pytest.importorskip("benepar")
    import torch
    from transformers import BertConfig

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "the", "owl"]
    (tmp_path / "vocab.txt").write_text("\n".join(pieces))
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    train_benepar(tmp_path, BertConfig(vocab_size=len(pieces), **sizes), steps=1)
    weights = torch.load(tmp_path / "benepar_model.bin")
    weights["pretrained_model.embeddings.position_ids"] = torch.arange(512)[None]
    torch.save(weights, tmp_path / "benepar_model.bin")
    trees = best_trees(BeneparParser(str(tmp_path), None), [["the", "owl"], ["owl," * 300]])
    assert nltk.Tree.fromstring(trees[0]).leaves() == ["the", "owl"]
    assert trees[1] is None


@pytest.mark.parametrize(
    ("tokenisation", "name"), [(None, "benepar_en3"), ("revised", "benepar_en3"), ("classic", "benepar_en3_wsj")]
)
def test_a_published_model_is_found_or_its_download_is_named(parser, tmp_path, monkeypatch, tokenisation, name):
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    with pytest.raises(InputError) as error:
        BeneparParser(None, tokenisation)
    assert str(error.value).endswith(f"""python -c "import benepar; benepar.download('{name}')\"""")
    shutil.copytree(parser.name, tmp_path / "models" / name)
    assert BeneparParser(None, tokenisation).name == name


def test_a_wrong_or_damaged_folder_is_named(parser, tmp_path):
    with pytest.raises(InputError, match="nowhere: no such folder"):
        BeneparParser(str(tmp_path / "nowhere"), None)
    with pytest.raises(InputError, match="not a whole benepar model"):
        BeneparParser(str(tmp_path), None)
    weights = shutil.copytree(parser.name, tmp_path / "cut") / "benepar_model.bin"
    weights.write_bytes(weights.read_bytes()[:1000])
    with pytest.raises(InputError, match="cut: not a whole benepar model"):
        BeneparParser(str(weights.parent), None)


def test_a_missing_extra_gets_the_command_to_run(monkeypatch):
    monkeypatch.setitem(sys.modules, "benepar", None)
    with pytest.raises(InputError, match=r'pip install "\.\[benepar\]"'):
        BeneparParser(None, None)


def test_transformers_5_gets_the_command_to_run(parser, monkeypatch):
    monkeypatch.setattr("transformers.__version__", "5.0.0")
    with pytest.raises(InputError, match=r'transformers 5.0.0.*pip install "\.\[benepar\]"'):
        BeneparParser(parser.name, None)
