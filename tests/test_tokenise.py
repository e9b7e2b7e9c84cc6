from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treelet_lm.events.vocabulary import Vocabulary
from treelet_lm.language.normalise import normalise
from treelet_lm.language.plain import split_tokens
from treelet_lm.language.sentences import split_sentences
from treelet_lm.language.tokeniser import Tokeniser
from treelet_lm.support.strings import Strings

TEXT = Path(__file__).parent / "cases" / "text"
AWKWARD = [*"ab1e\u0301.,-'\"`\\/*()[]&;$‘’“”…–—\u00a0\u2028\u00ad ", "lrb-", "-RRB-", "n't", "&apos;", "U.S."]
awkward_text = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=12).map("".join)


def tokenise(line, style):
    return Tokeniser(style).tokens(line)


@pytest.mark.parametrize(
    ("token", "penn"),
    [
        ("cafe\u0301", "café"),
        ("“", "``"),
        ("”", "''"),
        ('"', "''"),
        ("‘", "`"),
        ("Hawai‘i", "Hawai'i"),
        ("n’t", "n't"),
        ("[", "-LSB-"),
        ("owl(s)", "owl-LRB-s-RRB-"),
        ("-rcb-", "-RCB-"),
        ("—", "--"),
        ("–", "--"),
        ("---", "--"),
        ("1990–95", "1990-95"),
        ("…", "..."),
        ("1\\/2", "1/2"),
        ("\\*\\*", "**"),
        ("\\", "\\"),
        ("2\u00a0km", "2\u00a0km"),
    ],
)
def test_a_token_has_one_spelling(token, penn):
    assert normalise(token) == penn
    assert normalise(f"a\n{token}\nb\n") == f"a\n{penn}\nb\n"


@settings(max_examples=300)
@given(st.lists(awkward_text, min_size=1, max_size=4))
def test_normalising_is_per_token_idempotent_and_loses_none(tokens):
    normal = normalise("\n".join(tokens))
    assert normal.split("\n") == [normalise(token) for token in tokens]
    assert all(normal.split("\n"))
    assert normalise(normal) == normal


@pytest.mark.parametrize("style", ["classic", "revised"])
def test_twins_give_the_same_tokens(style):
    lines = (TEXT / "twins.txt").read_text(encoding="utf-8").splitlines()
    assert [tokenise(line, style) for line in lines] == [lines[2].split()] * 4


@pytest.mark.parametrize(
    ("typed", "tokens"),
    [
        ("", ""),
        ("I can't, won't and cannot.", "I ca n't , wo n't and can not ."),
        ("I can &apos;t , won 't and shan ’ t .", "I ca n't , wo n't and sha n't ."),
        ("She shouldn't've.", "She should n't 've ."),
        ("Dr. J. Barr's owls' nest", "Dr. J. Barr 's owls ' nest"),
        ("O'Neil met Acme Corp.'s boss.", "O'Neil met Acme Corp. 's boss ."),
        ("O &apos;Neil said &apos; go home &apos; .", "O'Neil said ` go home ' ."),
        ("the owls &apos; and bats &apos; nests", "the owls ' and bats ' nests"),
        ("He said, \"'Go' is a verb.\"", "He said , `` ` Go ' is a verb . ''"),
        ('Go home," he said.', "Go home , '' he said ."),
        ('Go home . "', "Go home . ''"),
        ('"...and so on"', "`` ... and so on ''"),
        ("rock 'n' roll in the '80s", "rock 'n' roll in the '80s"),
        ("It costs $1,200.50, or 5% (US$3).", "It costs $ 1,200.50 , or 5 % -LRB- US$ 3 -RRB- ."),
        ("We left at 10:30 p.m.", "We left at 10:30 p.m. ."),
        ("The U.S. Army, e.g., left.", "The U.S. Army , e.g. , left ."),
        ("No. 5 said no. We left.", "No. 5 said no . We left ."),
        ("it rained. mr. barr left. why?", "it rained . mr. barr left . why ?"),
        ("Wait—no--yes… or . . . not", "Wait -- no -- yes ... or ... not"),
        ("AT&T's well-known U.S.-led and/or 1/2", "AT&T 's well-known U.S.-led and/or 1/2"),
        ("a well @-@ known &#91; x &#124; y &#93; &amp; z", "a well-known -LSB- x | y -RSB- & z"),
        ("See https://example.org/a?b=1, or me@example.org.", "See https://example.org/a?b=1 , or me@example.org ."),
        ("file(s) <unk> <b>", "file -LRB- s -RRB- <unk> < b >"),
        ("\ufeffcafe\u0301\tsoft\u00adly\r", "café softly"),
        ("Port\u00a0Ellen,\u00a0then\u2003now&nbsp;too \u00a0", "Port Ellen , then now too"),
        ("\x1b[1;32mGo\x1b[0m.", "Go ."),
        ("R&D; caf&eacute; &#x27;90s&hellip;", "R&D ; café '90s ..."),
        (
            "We left.Then Dr.Barr ran node.js on Example.Com",
            "We left . Then Dr. Barr ran node.js on Example.Com",
        ),
        ("I came home. it was 5 km. away", "I came home . it was 5 km. away"),
        ("उल्लू शिकार", "उल्लू शिकार"),
    ],
)
def test_classic_tokens_which_then_stay_as_they_are(typed, tokens):
    assert " ".join(tokenise(typed, "classic")) == tokens
    assert " ".join(tokenise(tokens, "classic")) == tokens


@pytest.mark.parametrize("style", ["classic", "revised"])
def test_text_from_the_web_and_from_other_models_gives_the_tokens_of_its_clean_twin(style):
    tokeniser = Tokeniser(style)
    for group in (TEXT / "more-twins.txt").read_text(encoding="utf-8").split("\n\n"):
        clean, *twins = ([*map(tokeniser.tokens, tokeniser.sentences(line))] for line in group.strip().split("\n"))
        assert twins == [clean] * len(twins)


@pytest.mark.parametrize("tokenized", [False, True])
def test_a_no_break_space_parts_words_unless_they_are_known_as_one(tokenized):
    known = Strings.of(["Port\u00a0Ellen"])
    tokeniser = Tokeniser(vocabulary=Vocabulary.learn(known, np.array([2]), 1, 1, known, lowercase=False))
    line = "to\u00a0Port\u202fEllen\u00a0, not Port Ellen or Port\u00a0Ann"
    assert "|".join(tokeniser.tokens(line, tokenized)) == "to|Port\u00a0Ellen|,|not|Port|Ellen|or|Port|Ann"
    assert tokeniser.tokens("(Port\u00a0Ellen's)") == ["-LRB-", "Port\u00a0Ellen", "'s", "-RRB-"]


def test_tokenised_text_is_respelled_and_not_cut():
    tokens = Tokeniser().tokens('<s> " 1\\/2 ( cannot, ) " </s>', tokenized=True)
    assert tokens == ["``", "1/2", "-LRB-", "cannot,", "-RRB-", "''"]


def test_the_revised_style_splits_compounds_but_not_affixes_or_numbers():
    typed = "A well-known e-mail co-founder's 1990–95 and/or 1/2 555-0199 one-in-a-row."
    tokens = "A well - known e-mail co-founder 's 1990 -- 95 and / or 1/2 555-0199 one - in - a - row ."
    assert tokenise(typed, "revised") == tokenise(tokens, "revised") == tokens.split()


def test_only_ascii_white_space_splits_tokens():
    assert split_tokens(" a\u00a0b\tc\u2009d\x1ce\x85f  g\r") == ["a\u00a0b", "c\u2009d\x1ce\x85f", "g"]


@settings(max_examples=500)
@given(awkward_text, st.sampled_from(["classic", "revised"]))
def test_any_line_gives_normal_tokens_and_keeps_its_digits(line, style):
    tokens = tokenise(line, style)
    assert split_tokens(" ".join(tokens)) == tokens == [normalise(token) for token in tokens]
    assert "".join(tokens).count("1") == line.count("1")


@pytest.mark.parametrize(
    "unit",
    ["a", "a.", "a-", ". ", "'", '" ', "(", "\\", "a's", "A? ", "http://", "1", " ", "a\u00a0", "&amp;", "ab.Cd ", "-"],
)
def test_long_odd_lines_lose_nothing(unit):
    line = f"Go. {unit * 20_000}, end"
    assert tokenise(line, "revised")[-1] == "end"
    assert "".join(split_sentences(line)).replace(" ", "") == line.replace(" ", "")


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Barr met J. A. Lamb at 5 p.m. on Jan. 3.|They left!|Why?|20 owls know.",
        "She moved to the U.S.|The U.S. Army came.",
        'He said, "Go home."|"Why?" Ann asked.|"Why?" she said.',
        "It rained.[3]|We left (see Fig. 2. It helps) early.|(Nobody knew.)|Yahoo! Mail broke.",
        "1. Wait... Ann is here.",
        "He said , `` Go . ''|`` No . ''|Mr. Barr left the U.S. .|Ann stayed .",
        'He said , " Go . "|Ann left .|" Stay . "',
        "Acme Co . -LRB- Japan -RRB- rose .",
        "We left.|it rained, etc. and so on.|why?|nobody knows :)|Ann does!|so ask her.",
        "He said &ldquo;go.&rdquo;|We left.\u200b|Ann&nbsp;stayed.",
        "<s> We left </s>|<s> it rained . </s>",
        "Mail Ann <ann@example.org>|See https://example.org/a|Then go.|=====|Best regards,|Ann",
        "We saw Panic! at the Disco at 3 km. from home.",
        "it rained.|mr. barr left.|we stayed .|why ?",
    ],
)
def test_paragraphs_split_into_sentences(marked):
    assert split_sentences(marked.replace("|", " ")) == marked.split("|")


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*AWKWARD, ". ", "The ", "? "]), max_size=20).map("".join))
def test_splitting_keeps_every_character_but_spaces(paragraph):
    sentences = split_sentences(paragraph)
    assert all(sentences)
    assert "".join("".join(sentences).split()) == "".join(paragraph.split())
