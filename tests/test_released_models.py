"""Model files of release 0.1.0 open, and give the scores that they gave then. See `released/README.md`."""

import json
import lzma
import zlib
from pathlib import Path

import pytest

from treelet_lm import Model
from treelet_lm.language.language import shipped

RELEASED = Path(__file__).parent / "released"
SCORES = json.loads((RELEASED / "scores.json").read_text("utf-8"))
TREES = (RELEASED / "trees.mrg").read_text("utf-8").splitlines()
ROUNDING = 2e-4  # sums of float32 differ a little between processors


def released_bytes(name):
    return lzma.decompress((RELEASED / f"{name}.tlm.xz").read_bytes())


@pytest.fixture(scope="module", params=SCORES)
def released(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("released") / f"{request.param}.tlm"
    path.write_bytes(released_bytes(request.param))
    return Model(path), SCORES[request.param]


def test_trees_keep_their_scores_under_every_mix(released):
    model, expected = released
    for mix, scores in expected["trees"].items():
        records = list(model.score_batch(TREES, method="given", mix=mix))
        assert [record.log10_prob for record in records] == pytest.approx(scores, abs=ROUNDING), mix
        assert [record.log10_unigram for record in records] == pytest.approx(expected["log10_unigram"], abs=ROUNDING)
        assert [record.oovs for record in records] == expected["oovs"]


def test_the_stored_parser_still_finds_nearly_all_of_a_sentence_s_probability(released):
    model, expected = released
    for sentence, score in expected["sentences"].items():
        assert model.score(sentence, beam=1e-9) == pytest.approx(score, abs=0.02)


def test_signatures_and_the_hash_that_heads_parsed_files_are_kept(released):
    model, expected = released
    assert model.transforms == expected["transforms"]
    assert model.signature().startswith(expected["signature"])


def test_they_get_the_english_of_that_release_whatever_has_changed_since(released):
    language = released[0].vocabulary.language.to_json()
    scored_by = {section: language[section] for section in ("heads", "roles")}
    scored_by["shapes"] = [language["words"][name] for name in ("suffixes", "scripts", "ascii_shapes", "lower_case")]
    assert zlib.crc32(json.dumps(scored_by, sort_keys=True).encode()) == 0xFC5FDAA0
    assert "NNT" in shipped().roles.subjects and "NNT" not in language["roles"]["subjects"]
