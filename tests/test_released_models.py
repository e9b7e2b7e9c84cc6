"""What released versions stored opens, and gives the scores that it gave then. See `released/README.md`."""

import json
import lzma
import zlib
from pathlib import Path

import pytest

import treelet_lm
from treelet_lm.language.language import FIRST_ENGLISH, shipped

RELEASED = Path(__file__).parent / "released"
SCORES = {
    f"{file.parent.name}/{name}": expected
    for file in sorted(RELEASED.glob("*/scores.json"))
    for name, expected in json.loads(file.read_text("utf-8")).items()
}
TREES = (RELEASED / "trees.mrg").read_text("utf-8").splitlines()
ROUNDING = 2e-4  # sums of float32 differ a little between processors


def released_bytes(name):
    return lzma.decompress((RELEASED / f"{name}.tlm.xz").read_bytes())


@pytest.fixture
def opened(tmp_path):
    def opened(name):
        if name.endswith("neural"):
            pytest.importorskip("torch")
        (tmp_path / "released.tlm").write_bytes(released_bytes(name))
        return treelet_lm.Model(tmp_path / "released.tlm")

    return opened


@pytest.mark.parametrize("name", SCORES)
def test_trees_keep_their_scores_under_every_mix(opened, name):
    model, expected = opened(name), SCORES[name]
    trees = (RELEASED / name).parent / expected.get("file", "../trees.mrg")
    for mix, scores in expected["trees"].items():
        records = list(treelet_lm.score_files(model, [trees], method="given", mix=mix))
        assert [record.log10_prob for record in records] == pytest.approx(scores, abs=ROUNDING), mix
        assert [record.log10_unigram for record in records] == pytest.approx(expected["log10_unigram"], abs=ROUNDING)
        assert [record.oovs for record in records] == expected["oovs"]


@pytest.mark.parametrize("name", SCORES)
def test_the_stored_parser_still_finds_nearly_all_of_a_sentence_s_probability(opened, name):
    model = opened(name)
    for sentence, score in SCORES[name]["sentences"].items():
        assert score - 0.02 < model.score(sentence, beam=1e-7) < 0.98 * score  # better pruning may find more trees
        if name.startswith("format-1"):  # these were pinned at a beam that leaves next to nothing out
            assert model.score(sentence, beam=1e-9) == pytest.approx(score, abs=0.02)


@pytest.mark.parametrize("name", SCORES)
def test_signatures_and_the_hash_that_heads_parsed_files_are_kept(opened, name):
    model = opened(name)
    assert model.transforms == SCORES[name]["transforms"]
    assert model.signature().startswith(SCORES[name]["signature"])


def attachments(conllu):
    """Each word's number, form, tag, head and relation."""
    rows = (line.split("\t") for line in conllu.splitlines() if line[:1].isdigit())
    return [[row[column] for column in (0, 1, 3, 6, 7)] for row in rows]


@pytest.mark.parametrize("name", [name for name in SCORES if "parse" in SCORES[name]])
def test_text_is_still_cut_and_parsed_into_the_treebank_s_form(opened, name):
    model, expected = opened(name), SCORES[name]
    assert {text: model.tokens(text) for text in expected["tokens"]} == expected["tokens"]
    [(tree, _)] = model.parse(next(iter(expected["tokens"])), format="treebank")
    if isinstance(tree, str):
        assert attachments(tree) == attachments(expected["parse"]) != []
    else:
        assert tree.pformat(margin=1000) == expected["parse"]


def test_a_file_of_transformed_trees_is_still_scored_and_trained_on(opened):
    parsed = RELEASED / "format-2" / "transformed.mrg"
    records = treelet_lm.score_files(opened("format-2/default"), [parsed], method="given")
    assert sum(record.log10_prob for record in records) == pytest.approx(-1577.32, abs=0.01)
    assert treelet_lm.train(parsed).transforms == SCORES["format-2/default"]["transforms"]


@pytest.mark.parametrize("name", ["learned", "dependencies"])
def test_a_language_file_still_means_what_its_model_holds(opened, name):
    folder = RELEASED / "format-2"
    anew = treelet_lm.train(folder / SCORES[f"format-2/{name}"]["file"], language=folder / f"{name}.toml")
    assert anew.transforms == opened(f"format-2/{name}").transforms


def test_format_1_gets_the_english_of_its_release_whatever_has_changed_since(opened):
    language = opened("format-1/default").vocabulary.language.to_json()
    scored_by = {section: language[section] for section in ("heads", "roles")}
    scored_by["shapes"] = [language["words"][name] for name in ("suffixes", "scripts", "ascii_shapes", "lower_case")]
    assert zlib.crc32(json.dumps(scored_by, sort_keys=True).encode()) == 0xFC5FDAA0
    assert "NNT" in shipped().roles.subjects and "NNT" not in language["roles"]["subjects"]
    assert "extends" not in (Path(treelet_lm.__file__).parent / "language" / f"{FIRST_ENGLISH}.toml").read_text("utf-8")
