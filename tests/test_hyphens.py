import random

import pytest

from treelet_lm.corpus.treebank import parse_trees
from treelet_lm.corpus.writing import format_trees
from treelet_lm.language.hyphens import to_classic, tokenisation_of

CONVERSIONS = [
    ("(NP (DT a) (ADJP (RB well) (HYPH -) (VBN known)) (NN owl))", "(NP (DT a) (JJ well-known) (NN owl))"),
    ("(VP (VBZ is) (ADJP (RB well) (HYPH -) (VBN known)))", "(VP (VBZ is) (ADJP (JJ well-known)))"),
    ("(NP (DT a) (NN T) (HYPH -) (NN shirt))", "(NP (DT a) (NN T-shirt))"),
    (
        "(NP (NML (NN face) (HYPH -) (PP (IN to) (HYPH -) (NP (NN face)))) (NNS talks))",
        "(NP (JJ face-to-face) (NNS talks))",
    ),
    ("(NP (NML (NNP Port) (NNP Ellen)) (HYPH -) (NNP Oban))", "(NP (NNP Port) (NNP Ellen-Oban))"),
    ("(NP (NP (CD 1990)) (PP (SYM –) (NP (CD 95))))", "(NP (NP (CD 1990-95)))"),
    ("(NP (NN owl) (SYM /) (NN bat))", "(NP (NN owl/bat))"),
    ("(NP (CD two) (HYPH -) (CC or) (CD ten) (HYPH -) (NN day))", "(NP (CD two-) (CC or) (NN ten-day))"),
    ("(NP (HYPH -) (, ,) (NN x) (SYM -) (NN y))", "(NP (: -) (, ,) (NN x) (SYM -) (NN y))"),
]


def trees_of(*phrases):
    return parse_trees("\n".join(f"(ROOT {phrase})" for phrase in phrases))


def test_revised_trees_become_classic():
    revised, classic = zip(*CONVERSIONS, strict=True)
    assert format_trees(to_classic(trees_of(*revised))) == format_trees(trees_of(*classic))
    assert format_trees(to_classic(trees_of(*classic))) == format_trees(trees_of(*classic))


@pytest.mark.parametrize("seed", range(10))
def test_any_trees_keep_their_letters_and_convert_alone_as_in_a_batch(seed):
    rng = random.Random(seed)

    def phrase(depth):
        if depth == 0 or rng.random() < 0.4:
            return rng.choice(["(HYPH -)", "(HYPH -)", "(NN a)", "(CD 1)", "(SYM /)", "(CC or)", "(, ,)"])
        children = " ".join(phrase(depth - 1) for _ in range(rng.randint(1, 4)))
        return f"({rng.choice(['NP', 'NML', 'ADJP'])} {children})"

    phrases = [f"{phrase(3)} {phrase(1)}" for _ in range(30)]
    before = trees_of(*phrases)
    after = to_classic(before)
    assert list(map("".join, after.sentences())) == list(map("".join, before.sentences()))
    lines = format_trees(after)
    assert lines == [format_trees(to_classic(trees_of(one)))[0] for one in phrases]
    assert format_trees(parse_trees("\n".join(lines))) == lines
    assert "HYPH" not in "".join(lines)


@pytest.mark.parametrize(
    ("phrase", "style"),
    [
        ("(NP (RB well) (HYPH -) (VBN known) (NN e-mail))", "revised"),
        ("(NP (JJ well-known) (NN owl))", "classic"),
        ("(NP (NN e-mail) (: --) (-LRB- -LRB-))", None),
    ],
)
def test_the_style_is_told_from_hyphens(phrase, style):
    assert tokenisation_of(trees_of(phrase)) == style


def test_the_tag_of_a_straight_quote_tells_whether_it_opens():
    trees = trees_of("""(NP (`` ") (`` ') (NNS owls) (POS ') ('' ') ('' ") (`` “))""")
    assert list(trees.sentences()) == [["``", "`", "owls", "'", "'", "''", "``"]]
    assert len(set(trees.words.tolist())) == trees.words.size
