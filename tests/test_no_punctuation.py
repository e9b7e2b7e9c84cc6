"""Models that ignore punctuation."""

import pytest

import treelet_lm

TREES = [
    "(S (`` ``) (NP (NP (NNS Owls) (POS ')) (NNS chicks)) (VP (VBP hunt) (PRN (: --) (, ,))) (. .) ('' ''))",
    "(S (NP (CD 5) (NN %)) (VP (VBP hide) (-LRB- -LRB-) (`` `) (NP (NNS mice)) ('' ') (-RRB- -RRB-)) (. !))",
    "(FRAG (. ...))",
]


@pytest.fixture(scope="module")
def spoken():
    return treelet_lm.train(TREES, no_punctuation=True, lowercase=True, min_count=1, jobs=1)


def test_it_knows_only_what_is_spoken(spoken):
    assert set(spoken.vocabulary.words().tolist()) == {"owls", "'", "chicks", "hunt", "5", "%", "hide", "mice"}
    assert spoken.contents.training["sentences"] == 2


def test_text_scores_alike_with_and_without_punctuation(spoken):
    assert spoken.tokeniser.tokens("“Owls’ chicks (5%) hunt — ‘mice’!”") == [
        "Owls",
        "'",
        "chicks",
        "5",
        "%",
        "hunt",
        "mice",
    ]
    plain = spoken.score("owls hunt mice")
    assert plain == spoken.score("Owls, hunt... mice?") == spoken.score(["Owls", "hunt", ";", "mice", "."])
    rows = spoken.surprisal('"Owls," -- hunt.')
    assert [(row.token, row.surprisal > 0) for row in rows][:3] == [('"Owls,"', True), ("--", False), ("hunt.", True)]


def test_given_trees_lose_their_punctuation_too(spoken):
    records = list(
        spoken.score_batch(
            [TREES[2], TREES[0], "(S (NP (NP (NNS owls) (POS ')) (NNS chicks)) (VP (VBP hunt)))"], method="given"
        )
    )
    assert [record.status for record in records] == ["empty", "ok", "ok"]
    assert records[1].log10_prob == records[2].log10_prob


def test_punctuation_alone_is_refused():
    with pytest.raises(treelet_lm.InputError, match="nothing but punctuation"):
        treelet_lm.train(TREES[2:], no_punctuation=True, jobs=1)
