import math

import pytest
from toys import toy_model

from treelet_lm.errors import InputError
from treelet_lm.events.config import load_config, preset_names

LEAST = '[words]\ntag = ["P"]\n[children]\nparent = ["P"]\n'
DEPTH_FIRST = 'order = "depth-first"\n'
YIELDS = '[yields]\nall = ["P"]\n'


def loaded(tmp_path, text):
    (tmp_path / "mine.toml").write_text(text)
    return load_config(tmp_path / "mine.toml")


@pytest.mark.parametrize("preset", preset_names())
def test_each_mix_of_a_preset_has_weights_that_sum_to_one(preset):
    mixes = load_config(preset).mixes
    assert "perplexity" in mixes
    assert all(sum(weights.values()) == pytest.approx(1) for mix in mixes.values() for weights in mix.values())


def test_a_file_extends_a_preset_and_may_start_with_a_byte_order_mark(tmp_path):
    config = loaded(tmp_path, '\ufeffextends = "paper"\r\n[words]\r\na = ["P"]\r\nb = ["w-1"]\r\n')
    assert config.transforms == load_config("paper").transforms
    assert config.mixes["perplexity"]["words"] == {"a": 0.5, "b": 0.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DEPTH_FIRST + LEAST.replace('tag = ["P"', 'tag = ["R"'), "R is not yet generated"),
        (DEPTH_FIRST + LEAST.replace('parent = ["P"', 'parent = ["r\'"'), "r' is not yet generated"),
        (DEPTH_FIRST + LEAST + '[gate]\nwords = ["cat(R)"]', "not yet generated"),
        (DEPTH_FIRST + LEAST + YIELDS, "siblings-first"),
        (LEAST + YIELDS.replace('"P"', '"L", "P"'), "starts with P"),
        (LEAST + YIELDS.replace('"P"', '"P", "c-1"'), "c-1"),
        (LEAST.replace('parent = ["P"', 'parent = ["w-1"') + YIELDS, "cannot use w-1"),
        (LEAST.replace('tag = ["P"', 'tag = ["c-1"'), "c-1"),
        (LEAST.replace('"P"', '"w+1"'), "no context field"),
        (LEAST.replace('"P"', '"lower(P)"'), "does not apply"),
        (LEAST + '[gate]\nwords = ["w-1"]', "too many values"),
        (LEAST + "[mix.perplexity]\nwords = { tag = -1 }", "above zero"),
        (LEAST + "[mix.perplexity]\nwords = { tag = nan }", "above zero"),
        (LEAST + "[mix.perplexity]\nwords = { tog = 1 }", "tog"),
        (LEAST + "[fitting]\nhidden = 10", "multiple of 16"),
        (LEAST + "[growth]\nfrom = 9", "needs a heading"),
        (LEAST + '[[growth]]\nfrom = "5M"', "whole number of words"),
        (LEAST + "[[growth]]\nfrom = 9\ntransforms = []", "unknown key, transforms"),
        (LEAST + '[[growth]]\nfrom = 9\nwords = ["P"]', "must be a table"),
        (LEAST + '[[growth]]\nfrom = 9\nwords.more = ["c-1"]', "c-1"),
        (LEAST + "[wrods]", "wrods"),
        ('[words]\ntag = ["P"]', "children"),
        ('words = "P"', "must be a table"),
        ("[words", "not TOML"),
        ('extends = "nothing"', "no such preset"),
    ],
)
def test_a_config_that_would_cheat_or_makes_no_sense_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, text)


@pytest.mark.parametrize("chain", ["", '"P", "P"', '"cat(P)", "mark(P)", "tag(w-1)", "lower(w-1)"'])
def test_empty_repetitive_and_viewed_chains_train_and_score(tmp_path, chain):
    config = loaded(tmp_path, LEAST.replace('"P"', chain))
    model = toy_model(tmp_path, ["(ROOT (NP (NN owl) (NN barn)) (VB slept))"] * 3, config)
    assert -math.inf < model.score("barn zzz owl") < model.score("owl barn slept") < 0


@pytest.mark.parametrize(("words", "chains"), [(5, {"tag": ("P",)}), (6, {"tag": ("P", "w-1"), "last": ("w-1",)})])
def test_a_model_takes_the_steps_of_growth_that_its_corpus_reaches(tmp_path, words, chains):
    steps = 'from = 6\nwords = { tag = ["P", "w-1"], last = ["w-1"] }', 'from = 7\nwords.tag = ["w-2"]'
    config = loaded(tmp_path, "\n[[growth]]\n".join([LEAST, *steps]))
    stored = toy_model(tmp_path, [f"(ROOT (NN owl{n}))" for n in range(words)], config).contents.contexts.config
    assert stored.chains == {"words": chains, "children": {"parent": ("P",)}} and "growth" not in stored.settings


def test_the_default_grows_but_not_over_the_chains_of_a_file_that_extends_it(tmp_path):
    default, mine = load_config("default"), loaded(tmp_path, 'extends = "default"\n[mix]\n' + LEAST)
    assert default.grown(1.4e6).chains == default.chains != default.grown(7e6).chains
    assert mine.grown(1e9).chains == mine.chains
