import nltk
import pytest

from treelet_lm.errors import InputError
from treelet_lm.induction.grammar import parse_grammar, read_grammar

JOHNSON = "S --> NP VP\nNP --> owls\nNP --> the café\nVP --> hoot\nVP --> see NP\n"
NLTK = "S -> NP VP\nNP -> 'owls' | 'the' 'café'\nVP -> 'hoot' | 'see' NP\n"


def shape(grammar):
    return grammar.start, [(rule.parent, rule.children) for rule in grammar.rules]


@pytest.mark.parametrize(
    "text",
    [
        NLTK,
        "\ufeff" + JOHNSON.replace("\n", "\r\n").strip(),
        "# rules\n\n#S --> VP\n# S --> NP\n" + JOHNSON.replace(" ", " \t"),
        JOHNSON.replace("é", "e\u0301"),
        JOHNSON.replace("S -->", "2 1e-5 S -->").replace("NP -->", ".5\tNP -->"),
        JOHNSON + "VP --> hoot\n",
        NLTK.replace(" -> ", "->").replace(" | ", "|").replace("'", '"'),
        NLTK.replace("->", "→").replace("\n", "  # it's a rule | or two\n"),
        NLTK.replace("|", "\\\n   |"),
        NLTK.replace("'the' 'café'", "'the café'"),
        NLTK.replace(" |", " [1e-05] |"),
        str(nltk.CFG.fromstring(NLTK)),
    ],
)
def test_each_way_of_writing_a_grammar_gives_the_same_rules(tmp_path, text):
    (tmp_path / "rules").write_bytes(text.encode())
    assert shape(read_grammar(tmp_path / "rules")) == shape(parse_grammar(JOHNSON))


def test_johnsons_numbers_are_weight_then_alpha_and_any_symbol_may_be_a_parent():
    grammar = parse_grammar("3 0.5 1 --> # 2\n4 2 --> 1 ->\n# --> £")
    assert [(rule.weight, rule.alpha, rule.parent) for rule in grammar.rules] == [
        (3, 0.5, "1"),
        (4, None, "2"),
        (None, None, "#"),
    ]
    assert [child.is_word for rule in grammar.rules for child in rule.children] == [0, 0, 0, 1, 1]
    assert list(grammar.lines()) == ["3.0 0.5\t1 --> # 2", "4.0\t2 --> 1 ->", "1\t# --> £"]


def test_nltks_form_is_read_and_written_as_nltk_reads_it():
    text = """% start S
    N -> 'N' [0.99999] | "'s" '|' '#' '-->' [0.00001]
    S -> N VP/NP [1.0]
    VP/NP -> '"' N [1.0]"""
    theirs, ours = nltk.PCFG.fromstring(text), parse_grammar(text)
    assert ours.start == str(theirs.start())
    assert [(rule.parent, list(rule.children), rule.weight) for rule in ours.rules] == [
        (str(rule.lhs()), [(str(child), isinstance(child, str)) for child in rule.rhs()], rule.prob())
        for rule in theirs.productions()
    ]
    written = nltk.PCFG.fromstring("\n".join(ours.lines()))
    assert (written.start(), written.productions()) == (theirs.start(), theirs.productions())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing\n", "no rules"),
        ("the owl hoots", "line 1: this is not a rule"),
        ("S --> a\nS -> 'b'", "line 2: expected"),
        ("S -> 'a'\nS --> b", "line 2: this is not a rule"),
        ("S --> a\nS -->", "line 2: S rewrites to nothing"),
        ("S -> 'a' |", "line 1: S rewrites to nothing"),
        ("S -> 'a", "line 1: a stray '"),
        ("S -> A  A -> 'a'", "line 1: a stray ->"),
        ("S --> A A --> a", "line 1: there are two arrows"),
        ("0,5 S --> a", "line 1: '0,5' stands where a weight belongs"),
        ("A B --> a", "line 1: 'A' stands where a weight belongs"),
        ("-1 S --> a", "line 1: '-1' stands"),
        ("S -> 'a' [nan]", "line 1: 'nan' stands"),
        ("S --> a\nS\xa0--> b", "line 2: .* a no-break space"),
        ("1 0 S --> a", "line 1: alpha is 0"),
        ("1 S --> a\n2 S --> a", "line 2: this repeats a rule of line 1"),
        ("%start T\nS -> 'a'", "%start must name"),
        ("S --> a\nS --> S", "line 2: the unary cycle S --> S"),
        ("S --> A\nA --> B\nB --> C\nC --> A\nC --> c", "line 2: the unary cycle A --> B --> C --> A"),
    ],
)
def test_a_bad_grammar_is_named(text, message):
    with pytest.raises(InputError, match=message):
        parse_grammar(text).nonterminals()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S -> 'a' | owls", "line 1: owls has no rules"),
        ("S --> a\xa0S", "is read as one word, since a no-break space"),
        ("S --> a | b", "line 1: | is read as a word"),
        ("S --> a # the only rule", "line 1: # is read as a word"),
        ("S --> a\nS --> a", "line 2: a repeated rule counts once"),
    ],
)
def test_a_likely_slip_is_reported(caplog, text, message):
    parse_grammar(text)
    assert message in caplog.text


def test_the_penn_tag_for_pounds_is_no_slip(caplog):
    assert len(parse_grammar("NP --> DT # CD\nNP --> # CD").rules[0].children) == 3
    assert not caplog.records
