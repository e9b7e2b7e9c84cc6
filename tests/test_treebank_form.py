"""`parse --format treebank`: the treebank's own labels and brackets, or CoNLL-U, over the words as typed."""

import lzma
import random
from pathlib import Path

import pytest
from conftest import SAMPLE
from nltk import Tree

import treelet_lm
from treelet_lm.corpus.treebank import parse_trees
from treelet_lm.corpus.writing import format_trees, to_nltk
from treelet_lm.language.tokeniser import Tokeniser
from treelet_lm.lines.typed_words import typed_forms
from treelet_lm.restoring.examples import PART, Examples, examples_of
from treelet_lm.restoring.restorer import Restorer
from treelet_lm.restoring.sibling_runs import brackets_at, runs_in
from treelet_lm.training import examples

LINES = [line for line in SAMPLE.read_text().splitlines() if line.startswith("(")]
TREEBANK = ("--format", "treebank")


def phrases_of(tree):
    return {node.label() for node in tree.subtrees() if isinstance(node[0], Tree)}


def test_each_phrase_has_the_place_of_its_words():
    original = parse_trees("(ROOT (S (NP (PRP We)) (VP (MD will) (VP (VB try) (S (VP (TO to) (VB go)))))))")
    flat = parse_trees("(ROOT (PRP We) (X (MD will) (VB try) (Y (Z (TO to) (VB go)))))")
    places = runs_in(flat)
    found = dict(zip(zip(*places, strict=True), brackets_at(places, flat, original), strict=True))
    # The nodes are ROOT We X will try Y Z to go.
    assert {run: labels for run, labels in found.items() if labels} == {
        (1, 2): "S", (1, 1): "NP", (2, 2): "VP", (4, 5): "VP", (5, 5): "S", (6, 6): "VP",
    }  # fmt: skip
    assert len(found) == 8 + 3


def test_trees_that_were_no_examples_come_back_as_they_were(sample_model):
    pipeline, unseen = sample_model.contents.pipeline, parse_trees("\n".join(LINES[:300]))
    stored = examples_of([parse_trees("\n".join(LINES[300:]))], pipeline, "ROOT").stored()
    restored = Restorer(Examples.loaded(*stored)).trees(pipeline.apply(unseen))
    assert sum(map(str.__eq__, format_trees(restored), format_trees(unseen))) > 280


def test_a_kind_of_phrase_that_no_example_had_keeps_its_bare_category(sample_model):
    restorer = Restorer(Examples.loaded(*sample_model.contents.parts[PART]))
    restored = restorer.trees(parse_trees("(ROOT (ZP-ZZ^S (ZZ-a a) (ZZ b)))", transformed=True))
    assert format_trees(restored) == ["(ROOT (ZP (ZZ a) (ZZ b)))"]


@pytest.mark.parametrize("preset", ["default", "paper", "pcfg"])
def test_the_command_writes_the_treebanks_trees(command, trained, preset):
    gold = "\n".join(LINES[:40])
    ran = command("parse", trained(preset).path, *TREEBANK, "--input-format", "trees", stdin=gold.encode())
    ours, theirs = list(map(Tree.fromstring, ran.out.splitlines())), to_nltk(parse_trees(gold))
    assert [tree.leaves() for tree in ours] == [tree.leaves() for tree in theirs]
    assert set.union(*(phrases_of(tree[0]) for tree in ours)) <= set.union(
        *map(phrases_of, to_nltk(parse_trees("\n".join(LINES))))
    )
    assert sum(one[0] == other[0] for one, other in zip(ours, theirs, strict=True)) >= (15 if preset == "pcfg" else 25)


@pytest.mark.parametrize(
    ("line", "forms"),
    [
        ("“I can’t,” she said.", "“ I ca n’t , ” she said ."),
        ('He said "no" (twice)...', 'He said " no " ( twice ) ...'),
        ("Owls &amp; cats live in the U.S.", "Owls &amp; cats live in the U.S."),
        ("<s> Wait.... no </s>", "Wait .... no"),
        ("a so\u00adft cafe\u0301 -LRB- x", "a so\u00adft cafe\u0301 -LRB- x"),
        ("", ""),
    ],
)
def test_each_token_is_given_as_it_was_typed(line, forms):
    typed = typed_forms(line, Tokeniser().tokens(line), tokenized=False)
    assert [word.form for word in typed if word.form] == forms.split()
    spelled = "".join(word.form + " " * word.is_spaced for word in typed if word.form)
    assert spelled.strip() == line.removeprefix("<s> ").removesuffix(" </s>")


def test_a_model_without_punctuation_writes_none(tmp_path):
    model = treelet_lm.train(LINES[:200], "treelet-trans", no_punctuation=True, output=tmp_path / "model.tlm")
    [(tree, _)] = model.parse("“Owls can’t , (say) Dr., hunt!”", format="treebank", split="lines")
    assert tree.leaves() == ["Owls", "ca", "n’t", "say", "Dr.", "hunt"]


def test_nltk_reads_every_tree_and_finds_what_was_typed(command, sample_model):
    rng, marks = random.Random(0), [*"()\"'\\.,“”’…-&#\u00a0\u200b", "owl", "U.S.", "n't", " ", " ", " . . . ", "&lt;"]
    lines = ["owls " + "".join(rng.choices(marks, k=6)) for _ in range(40)]
    ran = command("parse", sample_model.path, *TREEBANK, "--split", "lines", stdin="\n".join(lines).encode())
    leaves = ["".join(Tree.fromstring(tree).leaves()) for tree in ran.out.splitlines()]
    plain = [text.replace("-LRB-", "(").replace("-RRB-", ")").replace("_", "") for text in leaves]
    assert plain == ["".join(line.split()) for line in lines]


def test_the_words_of_a_treebank_keep_their_spelling(command, sample_model, tmp_path):
    (tmp_path / "gold.mrg").write_text('( (S (`` ") (NP-SBJ (CD 1\\/2)) (VP (VBZ sleeps) (NP (-NONE- *)))))\n')
    ran = command("parse", sample_model.path, tmp_path / "gold.mrg", *TREEBANK)
    assert Tree.fromstring(ran.out).leaves() == ['"', "1\\/2", "sleeps"]


@pytest.mark.parametrize("root", ["TOP", "", None])
def test_the_root_is_named_as_in_the_treebank(command, tmp_path, root):
    tree = "(S (NP (NNS Owls)) (VP (VBP hunt)))"
    tree = tree if root is None else f"({root} {tree})"
    (tmp_path / "trees.mrg").write_text(f"{tree}\n" * 5)
    model = treelet_lm.train(tmp_path / "trees.mrg", language="english", output=tmp_path / "model.tlm")
    assert command("parse", model.path, *TREEBANK, stdin=b"Owls hunt").out == f"{tree}\n"


def test_a_list_holds_each_tree_once_and_python_agrees_with_the_command(command, sample_model):
    parses = sample_model.parse("The owls hunt mice.", 200, format="treebank")
    listed = command("parse", sample_model.path, *TREEBANK, "-k", 200, stdin=b"The owls hunt mice.").out
    assert listed == "".join(f"{log:.4f}\t{tree.pformat(margin=9999)}\n" for tree, log in parses) + "\n"
    assert 10 < len({str(tree) for tree, _ in parses}) == len(parses) < 200
    assert sample_model.score_tree(parses[0][0]) == pytest.approx(parses[0][1])
    [(both, _)] = sample_model.parse("The owls hunt. “They sleep.”", format="treebank")
    assert [tree.leaves() for tree in both] == [["The", "owls", "hunt", "."], ["“", "They", "sleep", ".", "”"]]


def test_the_examples_are_few_and_hold_no_rare_word(tmp_path, monkeypatch):
    monkeypatch.setattr(examples, "EXAMPLE_WORDS", 3000)
    model = treelet_lm.train(SAMPLE, "treelet-trans", output=tmp_path / "model.tlm")
    settings, arrays = model.contents.parts[PART]
    assert 2000 < len(arrays["leaves"]) < 4000
    assert min(model.vocabulary.frequencies(settings["words"][2:])) >= 20


def test_a_model_of_parsed_text_takes_its_parsers_examples(command, sample_model, tmp_path):
    (tmp_path / "text.txt").write_text("The owls hunt mice.\n" * 5)
    model = treelet_lm.train(tmp_path / "text.txt", parser=sample_model.path, output=tmp_path / "model.tlm")
    ours, theirs = (one.parse("The owls hunt mice.", format="treebank")[0][0] for one in (model, sample_model))
    assert ours == theirs

    command("parse", sample_model.path, tmp_path / "text.txt", "-o", tmp_path / "parsed.mrg")
    model = treelet_lm.train(tmp_path / "parsed.mrg", output=tmp_path / "other.tlm")
    with pytest.raises(treelet_lm.InputError, match="only on transformed trees"):
        model.parse("The owls hunt mice.", format="treebank")


def test_a_model_of_format_1_says_what_it_lacks(command, tmp_path):
    packed = Path(__file__).parent / "released" / "format-1" / "default.tlm.xz"
    (tmp_path / "old.tlm").write_bytes(lzma.decompress(packed.read_bytes()))
    ran = command("parse", tmp_path / "old.tlm", *TREEBANK, stdin=b"Owls hunt.")
    assert ran.status and not ran.out and "format 1" in ran.err and "train it again" in ran.err


def conllu(words):
    """From (form, tag, head, relation)."""
    rows = (
        f"{at}\t{form}\t_\t{tag}\t_\t_\t{head}\t{name}\t_\t_\n" for at, (form, tag, head, name) in enumerate(words, 1)
    )
    return "".join(rows) + "\n"


def clause(subject, verb, thing, place):
    words = [
        (subject, "NOUN", 2, "nsubj"),
        (verb, "VERB", 0, "root"),
        ("the", "DET", 4, "det"),
        (thing, "NOUN", 2, "obj"),
    ]
    words += [("in", "ADP", 6, "case"), (place, "NOUN", 2, "obl:place")] if place else []
    return conllu([*words, (".", "PUNCT", 2, "punct")])


@pytest.fixture(scope="module")
def dependency_model(tmp_path_factory):
    folder, rng, nouns = tmp_path_factory.mktemp("arcs"), random.Random(0), ["owls", "mice", "cats", "barns"]
    clauses = (clause(*map(rng.choice, (nouns, ["see", "hunt"], nouns, [*nouns, "", ""]))) for _ in range(200))
    (folder / "trees.conllu").write_text("".join(clauses))
    return treelet_lm.train(folder / "trees.conllu", output=folder / "model.tlm")


def test_a_model_of_dependency_trees_writes_conllu(command, dependency_model, tmp_path):
    gold = clause("cats", "see", "owls", "barns")
    (tmp_path / "gold.conllu").write_text(gold)
    ran = command("parse", dependency_model.path, tmp_path / "gold.conllu", *TREEBANK)
    assert ran.out == f"# sent_id = 1\n# text = cats see the owls in barns .\n{gold}"
    [(typed, _)] = dependency_model.parse("cats see the owls in barns.", format="treebank")
    assert typed == ran.out.replace(" .", ".").replace("place\t_\t_", "place\t_\tSpaceAfter=No")


def test_any_text_gets_one_root_and_no_cycle(command, dependency_model):
    rng = random.Random(0)
    lines = [rng.choices(["owls", "see", "the", "in", ".", "zz", '"', "("], k=size) for size in [1, 2, 3, 9, 14, 501]]
    text = "\n\n".join(map(" ".join, lines)).encode()
    ran = command("parse", dependency_model.path, *TREEBANK, "--tokenized", stdin=text)
    assert "1 of 11 sentences have no parse" in ran.err
    for words, sentence in zip(lines, ran.out.strip().split("\n\n"), strict=True):
        rows = [row.split("\t") for row in sentence.split("\n") if not row.startswith("#")]
        assert [row[1] for row in rows] == words
        assert [row[7] for row in rows if row[6] == "0" or row[7] == "root"] == ["root"]
    assert len(parse_trees(ran.out)) == len(lines)  # which refuses a cycle
