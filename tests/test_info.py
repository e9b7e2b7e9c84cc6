import json
from pathlib import Path

from conftest import SAMPLE

import treelet_lm

CLEAN = Path(__file__).parent / "cases" / "same" / "clean.mrg"


def test_info_gives_the_inputs_and_the_fallbacks(command):
    model = treelet_lm.train(CLEAN, "paper")
    described = json.loads(command("info", model.path, "--json").out)
    assert [one["name"] for one in described["training"]["inputs"]] == [str(CLEAN)]
    assert described["training"]["sentences"] == 3
    for chain in described["chains"]:
        assert len(chain["discounts"]) == len(chain["fields"]) + 1
        assert all(chain["discounts"][level] == [0.5, 1, 1.5] for level in chain["fallback_levels"])
    text = command("info", model.path).out
    assert text.count("(fallback)") == sum(len(chain["fallback_levels"]) for chain in described["chains"]) > 0
    assert str(CLEAN) in text


def test_vocab_lists_only_words(command, sample_model):
    words = command("info", sample_model.path, "--vocab").out.splitlines()
    assert "owls" in words and all(word in sample_model for word in words)
    assert len(words) == json.loads(command("info", sample_model.path, "--json").out)["vocabulary"]


def test_tokenize_shows_what_the_model_sees(command, sample_model):
    text = b'"The owls don\'t zorp."\n\nMice (hoot)\n'
    assert command("tokenize", sample_model.path, stdin=text).out == (
        "`` The owls do n't zorp . ''\n\nMice -LRB- hoot -RRB-\n"
    )
    lowered = treelet_lm.train(SAMPLE, "pcfg", lowercase=True)
    assert command("tokenize", lowered.path, "--unknown", "UNK", stdin=b"The Zorp.").out == "the UNK .\n"


def test_the_demo_reports_what_its_model_does(command, tmp_path):
    ran = command("demo", "-o", tmp_path / "demo.tlm")
    model = treelet_lm.Model(tmp_path / "demo.tlm")
    pairs = [line.split("\t") for line in SAMPLE.with_name("pairs.txt").read_text().splitlines()]
    wins = sum(model.score(good) > model.score(bad) for good, bad in pairs)
    assert ran.status == 0 and f"in {wins} of {len(pairs)} pairs" in ran.out and wins > len(pairs) / 2
    assert "flatten_vp" in ran.out and "model-labelled" in ran.out
