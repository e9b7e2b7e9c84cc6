"""A mark or a letter that has several spellings becomes the one that the treebank uses."""

import logging
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import treelet_lm
from treelet_lm.corpus.treebank import read_trees
from treelet_lm.language.quotes import QUOTES
from treelet_lm.language.tokeniser import Tokeniser
from treelet_lm.lines.typed_words import typed_forms

CASES = Path(__file__).parent / "cases" / "typography"


def trained_on(folder, *marked, config="pcfg"):
    """Each sentence has `^` between tokens that no space parts."""
    rows = []
    for text in marked * 3:
        glue = ["SpaceAfter=No" if sign == "^" else "_" for sign in text + " " if sign in "^ "]
        for at, (word, misc) in enumerate(zip(text.replace("^", " ").split(), glue, strict=True)):
            tag = "NOUN" if any(map(str.isalnum, word)) else "PUNCT"
            rows.append(f"{at + 1}\t{word}\t_\t{tag}\t_\t_\t{min(at, 1)}\t{'dep' if at else 'root'}\t_\t{misc}")
        rows.append("")
    (folder / "a.conllu").write_text("\n".join(rows) + "\n", "utf-8")
    return treelet_lm.train(folder / "a.conllu", config)


@pytest.mark.parametrize(
    ("name", "twins"), [("de", [0, 0, 0]), ("he", [0, 0, 2, 2]), ("grc", [0, 0, 0]), ("hi", [0, 0])]
)
def test_twins_are_cut_alike_and_into_known_words(name, twins):
    model = treelet_lm.train(CASES / f"{name}.conllu", "pcfg")
    lines = [model.sentences(line) for line in (CASES / f"{name}.txt").read_text("utf-8").splitlines()]
    assert lines[: len(twins)] == [lines[twin] for twin in twins]
    assert all(token in model for line in lines for tokens in line for token in tokens)
    assert len(lines[-1]) == (2 if name in ("grc", "hi") else 1)


SPELLINGS = [
    ["Er ruft „^Hallo^“ laut^.", 'Er ruft "^Hallo^" laut^.', "Er ruft »^Hallo^« laut^.", "Er ruft ”^Hallo^” laut^."],
    ["Il dit « oui » ici^.", 'Il dit "^oui^" ici^.', "Il dit “^oui^” ici^."],
    ["Er ruft ‚^Hallo^‘ laut^.", "Er ruft '^Hallo^' laut^.", "Er ruft ‘^Hallo^’ laut^."],
    ["یک کتاب ۱۲^، علی^؟", "يك كتاب ١٢^, علي^?", "یک کتاب 12^, علی^?"],
    ["ד\"ר צ'יפס בית^-^ספר^.", "ד״ר צ׳יפס בית^־^ספר^."],
    ["Ştiu şi ţara^.", "Știu și țara^."],
    ["ἡ δ̓ γλαῦξ^.", "ἡ δ’ γλαῦξ^.", "ἡ δ᾽ γλαῦξ^.", "ἡ δ΄ γλαῦξ^."],
    ["उल्लू सोता है^।", "उल्लू सोता है^|"],
    ["猫^は^、^鳥^を^見る^。", "猫^は^，^鳥^を^見る^．", "猫^は^､^鳥^を^見る^｡"],
    ["Բուն քնած է^։", "Բուն քնած է^:"],
    [
        "小^猫^又^在^说^“^好^”^，^鸟^（^飞^）^吗^？",
        "小^猫^又^在^说^「^好^」^，^鸟^（^飞^）^吗^？",
        '小^猫^又^在^说^"^好^"^,^鸟^(^飞^)^吗^?',
    ],
]


@pytest.mark.parametrize(("own", "spellings"), [(own, spellings) for spellings in SPELLINGS for own in spellings])
def test_any_spelling_gives_the_treebank_s_own(tmp_path, own, spellings):
    model = trained_on(tmp_path, own)
    tokens, *_ = next(read_trees(tmp_path / "a.conllu")).sentences()
    for marked in spellings:
        text = marked.replace("^", "")
        assert model.sentences(text) == [tokens]
        assert model.tokens(marked.replace("^", " "), tokenized=True) == tokens or "'^Hallo" in marked
        assert model.tokens(tokens) == tokens
        assert [typed.form for typed in typed_forms(text, tokens, False)] == marked.replace("^", " ").split()


@pytest.mark.parametrize("own", ['צה"ל', "צה״ל"])
def test_any_double_quote_within_a_word_is_the_treebank_s(tmp_path, own):
    model = trained_on(tmp_path, f"{own} בא^.")
    for typed in "צה”ל", "צה“ל", "צה''ל", "צה׳׳ל":
        assert model.tokens(f"{typed} בא.") == model.tokens(f"{own} בא.")
        assert f"1\t{typed}\t" in model.parse(f"{typed} בא.", format="treebank")[0][0]


def test_a_sign_that_only_looks_like_a_stop_ends_a_sentence(tmp_path):
    assert trained_on(tmp_path, "সে যাবে^।").sentences("সে যাবে৷ সে যাবে৷") == [["সে", "যাবে", "।"]] * 2


def test_a_treebank_keeps_two_spellings_that_each_have_their_place(tmp_path):
    model = trained_on(tmp_path, "猫^吃^1,000^，^鸟^吃^3.5^。", "على علي")
    assert model.sentences("猫吃1,000,鸟吃3.5。") == [["猫", "吃", "1,000", "，", "鸟", "吃", "3.5", "。"]]
    assert model.sentences("猫吃。鸟吃。") == model.sentences("猫吃.鸟吃.")
    assert model.tokens("على علي") == ["على", "علي"]


def test_an_unknown_word_is_respelled_too_and_keeps_its_row(tmp_path):
    model = trained_on(tmp_path, "یک کتاب^.", config="default")
    assert model.tokens("يك كيف.") == ["یک", "کیف", "."]
    assert [(row.token, row.surprisal > 0) for row in model.surprisal("يك كيف ي")[:3]] == [
        ("يك", True),
        ("كيف", True),
        ("ي", True),
    ]


def test_a_single_quote_that_the_model_lacks_is_respelled_in_tokens_as_in_raw_text():
    model = treelet_lm.train(["(S (NP (PRP I)) (VP (VBP say) ('' ') (UH no) ('' ')))"] * 2, "pcfg")
    assert model.tokens("I say ‘ no ’", tokenized=True) == model.tokens("I say ‘no’") == ["I", "say", "'", "no", "'"]


@pytest.mark.parametrize(
    ("typed", "tokens"),
    [
        ("« a “ b ” c » d", "`` a `` b '' c '' d"),
        ("» a « und „ b “", "`` a '' und `` b ''"),
        ("over , ” he said", "over , '' he said"),
        ("It ends . “ Go", "It ends . `` Go"),
        ('He said:"Go," and ("no").', "He said : `` Go , '' and -LRB- `` no '' -RRB- ."),
    ],
)
def test_quotes_pair_up(typed, tokens):
    assert Tokeniser().tokens(typed) == tokens.split()


@given(st.lists(st.sampled_from([*sorted(QUOTES), "a", "B", ",", "."]), min_size=1, max_size=8))
def test_no_token_s_spelling_depends_on_a_later_one(tokens):
    assert Tokeniser().respelled(tokens)[:-1] == Tokeniser().respelled(tokens[:-1])


@pytest.mark.parametrize("line", ['It is over , " he said .', 'It is over . "', "He said „ no “ and » yes « ."])
def test_all_calls_read_a_quote_alike(sample_model, line):
    state, total = treelet_lm.State(), 0
    sample_model.BeginSentenceWrite(state)
    for token in [*line.split(), "</s>"]:
        total += sample_model.BaseScore(state, token, state)
    assert total == pytest.approx(sample_model.score(line, tokenized=True, method="incremental"))


def test_a_few_latin_names_bring_no_warning_about_case(tmp_path, caplog):
    model = trained_on(tmp_path, " ".join(f"उल्ल{chr(0x905 + at)}" for at in range(52)))
    with caplog.at_level(logging.WARNING, "treelet_lm"):
        list(model.score_batch(["उल्लू सोता है और चूहा भागता है BBC"] * 3))
    assert not caplog.text
