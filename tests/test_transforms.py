import importlib
import json
import pickle
import re
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk import Tree

from treelet_lm import transforms
from treelet_lm.corpus.treebank import parse_trees
from treelet_lm.corpus.writing import format_trees
from treelet_lm.errors import InputError
from treelet_lm.labels import category, head_mark, with_head
from treelet_lm.language.language import Language, shipped
from treelet_lm.transforms.head_rules import head_words
from treelet_lm.transforms.pipeline import Pipeline, known_transforms

NINE = (
    "temporal_nouns",
    "heads",
    "flatten_np",
    "numbers",
    "flatten_sbar",
    "flatten_vp",
    "gapped_sentences",
    "annotate_parent",
    "delete_unaries",
)


def english_with(temporal_nouns, closed_class):
    return shipped()._replace(words=shipped().words._replace(temporal_nouns=temporal_nouns, closed_class=closed_class))


def rooted(*texts):
    return parse_trees("\n".join(f"(ROOT {text})" for text in texts), transformed=True)


def run(names, text, language=None):
    (line,) = format_trees(Pipeline(tuple(names), language or shipped()).apply(rooted(text)))
    return line.removeprefix("(ROOT ")[:-1]


def example_in(docstring):
    return re.search(r"Before: (.*)\nAfter:  (.*)", docstring).groups()


@pytest.mark.parametrize("name", sorted({*known_transforms()} - {"dependencies"}))  # which needs a treebank
def test_the_example_in_each_docstring_is_true(name):
    before, after = example_in(importlib.import_module(f"treelet_lm.transforms.{name}").__doc__)
    heads = shipped().heads._replace(counts_as=shipped().heads.counts_as | {"NP.PP": "NP"})
    assert run([name], before, shipped()._replace(heads=heads)) == after != before


def test_the_tenth_transform_in_the_docs_needs_only_its_file(tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text("utf-8")
    source = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    (tmp_path / "flatten_qp.py").write_text(source)
    monkeypatch.setattr(transforms, "__path__", [*transforms.__path__, str(tmp_path)])
    before, after = example_in(source)
    try:
        assert "flatten_qp" in known_transforms()
        assert run(["flatten_qp"], before) == after
    finally:
        sys.modules.pop("treelet_lm.transforms.flatten_qp", None)


@pytest.mark.parametrize(
    ("text", "head"),
    [
        ("(NP (NN barn) (NNS owls) (CD 12))", "owls"),
        ("(NP (NP (NNP Ada) (POS 's)) (JJ last))", "'s"),
        ("(NP (NP (NN tea)) (, ,) (NP (NN cake)))", "tea"),
        ("(NP (JJ last) (NNT week) (RB only))", "week"),
        ("(NP (NNTS days) (JJ long))", "days"),
        ("(NP (DT the) (NML (NN barn) (NN owl)) (JJ proper))", "owl"),
        ("(NP (NNS owls) (, ,) (CC and) (NNS mice))", "owls"),
        ("(NP (CC either) (NNS mice))", "mice"),
        ("(NP (DT all) (DT that) (. .))", "that"),
        ("(VP (AUX is) (VP (VBG going)))", "is"),
        ("(VP (AUXG being) (VP (VBN fed)))", "being"),
        ("(PP (IN out) (IN of) (NP (NN reach)))", "of"),
        ("(S (CC But) (NP (PRP we)) (VP (VBD ran)))", "ran"),
        ("(SBAR (WHNP (WP who)) (S (VP (VBD ran))))", "who"),
        ("(FRAG (NP (NN rain)) (. !))", "rain"),
        ("(PRN (-LRB- -LRB-) (NP (NN rain)) (-RRB- -RRB-))", "rain"),
        ("(PRN (: --) (, ,))", "--"),
        ("(UNHEARD (NN first) (NN second))", "first"),
    ],
)
def test_head_rules(text, head):
    trees = rooted(text)
    assert trees.words.at(trees.word[head_words(trees, shipped().heads)[1]]) == head


@pytest.mark.parametrize(
    ("tag", "word", "mark"),
    [
        ("IN", "OF", "of"),
        ("IN", "betwixt", "IN"),
        ("DT", "owl", "DT"),
        ("NN", "the", "NN"),
        ("VB", "like", "VB"),
        ("NN", "being", "NN"),
        ("VBG", "being", "being"),
        ("AUXG", "being", "being"),
        ("AUX", "Is", "is"),
        ("AUX", "need", "AUX"),
        ("VBZ", "'s", "'s"),
        ("POS", "'s", "'s"),
        ("PRP$", "her", "PRP$"),
        (":", "--", "--"),
        ("HYPH", "-", "-"),
        ("SYM", "+", "+"),
        ("-LRB-", "-LSB-", "-lsb-"),
        ("-LRB-", "owl", "-LRB-"),
        ("``", "``", "``"),
    ],
)
def test_a_head_word_needs_both_a_closed_tag_and_a_place_on_the_list(tag, word, mark):
    tag_label = tag if mark == tag != word else f"{tag}-{mark}"
    assert run(["heads"], f"(X ({tag} {word}))") == f"(X-{mark} ({tag_label} {word}))"
    assert category(tag_label) == tag
    assert head_mark(tag_label, is_tag=True) == head_mark(f"X-{mark}+G^S", is_tag=False) == mark


def test_a_head_goes_before_other_marks_and_replaces_an_earlier_one():
    assert with_head("VP^S", "VB") == with_head("VP-to^S", "VB") == "VP-VB^S"
    assert with_head("S+G", "+") == "S-++G"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(NP (NP (NN a)) (, ,) (NP (NN b)) (NP (NN c)))", "(NP (NP (NN a)) (, ,) (NP (NN b)) (NN c))"),
        ("(NP (NP (NN a)) (, ,) (NP (NN b)) (, ,) (NP (NN c)))", None),
        ("(NP (NP (NN a)) (CONJP (RB not)) (NP (NN b)))", None),
        ("(S (NP (NP (NN a)) (, ,)) (NP (NN b)))", "(S (NP (NN a) (, ,)) (NP (NN b)))"),
        ("(NP (NML (NN a) (NN b)) (NN c))", "(NP (NN a) (NN b) (NN c))"),
    ],
)
def test_apposition_and_coordination(text, expected):
    assert run(["flatten_np"], text) == (expected or text)


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ("YR", "1987 0001"),
        ("NM", "7 12345 1,200 1,23"),
        ("DC", "3.5 .5 1,200.75 3.14"),
        ("MX", "12b 1990s 3/4 9:30 1.2.3 -5 '87 5€"),
        ("AL", "three II . ½"),
    ],
)
def test_number_shapes(shape, words):
    for word in words.split():
        assert run(["numbers"], f"(NP (CD {word}) (NN {word}))") == f"(NP (CD-{shape} {word}) (NN {word}))"


def test_temporal_nouns_are_nouns_in_any_case():
    text = "(X (NNP Monday) (NNPS SUNDAYS) (NN Today) (RB today) (MD may) (NN owl))"
    expected = "(X (NNT Monday) (NNTS SUNDAYS) (NNT Today) (RB today) (MD may) (NN owl))"
    assert run(["temporal_nouns"], text) == expected


# Random trees. Some tags are spelled like phrases and some phrases like tags, as in other tag sets.
LEAVES = "NN/owl NNS/days CD/1987 CC/and ,/, IN/of VBZ/is VB/hunt :/-- NP/Ada S/ess VP/hoot"
leaves = st.sampled_from([Tree(tag, [word]) for tag, word in (leaf.split("/") for leaf in LEAVES.split())])
phrase_labels = st.sampled_from(["NP", "NP", "VP", "VP", "S", "SBAR", "NML", "CONJP", "PP", "CD", "NN"])


def phrases_over(children):
    return st.builds(Tree, phrase_labels, st.lists(children, min_size=1, max_size=5))


forests = st.lists(phrases_over(st.recursive(leaves, phrases_over, max_leaves=12)), min_size=1, max_size=4)
orders = st.lists(st.sampled_from(NINE), unique=True)


def flat(tree):
    return tree.pformat(margin=sys.maxsize)


def is_phrase(tree, *labels):
    return isinstance(tree[0], Tree) and tree.label() in labels


def is_tag(tree, label):
    return isinstance(tree[0], str) and tree.label() == label


def is_coordination(tree):
    return any(is_tag(child, "CC") or is_phrase(child, "CONJP") for child in tree)


def is_removed(name, parent, place):
    """The definitions of docs/model.md, a node at a time."""
    child = parent[place]
    if name == "flatten_sbar":
        return is_phrase(parent, "SBAR") and is_phrase(child, "S")
    if name == "delete_unaries":
        return len(child) == 1 and isinstance(child[0], Tree)
    if name == "flatten_vp":
        vps = [sibling for sibling in parent if is_phrase(sibling, "VP")]
        return is_phrase(parent, "VP") and is_phrase(child, "VP") and len(vps) == 1 and not is_coordination(parent)
    if name == "flatten_np":
        shape = "".join("N" if is_phrase(x, "NP", "NML") else "," if is_tag(x, ",") else "x" for x in parent)
        in_apposition = shape[place:].startswith("N,N") or shape[: place + 1].endswith("N,N")
        nested = is_phrase(parent, "NP", "NML") and shape[place] == "N"
        return nested and not in_apposition and not is_coordination(parent)
    return False


def by_definition(name, tree, parent):
    if isinstance(tree[0], str):
        return tree
    label, children = tree.label(), []
    for place, child in enumerate(tree):
        done = by_definition(name, child, tree)
        children += list(done) if is_removed(name, tree, place) else [done]
    if name == "gapped_sentences" and label in ("S", "SBAR"):
        first = [child.label() for child in tree if is_phrase(child, "NP", "VP")][:1]
        label += "+G" * (first == ["VP"])
    if name == "annotate_parent" and label == "VP":
        label += f"^{parent.label()}"
    return Tree(label, children)


@pytest.mark.parametrize("name", sorted(set(NINE) - {"temporal_nouns", "heads", "numbers"}))
@given(forests)
def test_structural_transforms_agree_with_their_definitions(name, forest):
    done = Pipeline((name,), shipped()).apply(rooted(*map(flat, forest)))
    assert format_trees(done) == [flat(by_definition(name, Tree("ROOT", [tree]), None)) for tree in forest]


@given(forests, orders)
def test_any_order_keeps_the_words_and_treats_each_tree_alone(forest, names):
    trees = rooted(*map(flat, forest))
    untouched = format_trees(trees)
    done = Pipeline(tuple(names), shipped()).apply(trees)
    assert format_trees(trees) == untouched
    assert list(done.sentences()) == [tree.leaves() for tree in forest]
    assert format_trees(done) == [f"(ROOT {run(names, flat(tree))})" for tree in forest]
    assert len(set(done.labels)) == len(done.labels)
    assert {category(label) for label in done.labels} <= {*trees.labels, "NNT", "NNTS"}


@given(forests, st.permutations(["heads", "numbers", "gapped_sentences", "annotate_parent"]))
def test_marks_are_spelled_alike_in_any_order(forest, names):
    assert run(names, flat(forest[0])) == run(sorted(names), flat(forest[0]))


@given(forests)
def test_a_phrase_shares_its_head_with_a_child(forest):
    trees = rooted(*map(flat, forest))
    head = head_words(trees, shipped().heads)
    assert (trees.word[head] >= 0).all()
    headed = {trees.parent[node] for node in range(len(head)) if head[trees.parent[node]] == head[node]}
    assert headed - {-1} == {node for node in range(len(head)) if trees.word[node] < 0}


def test_a_very_wide_tree():
    assert run(NINE, f"(NP {'(NP (NN owl)) ' * 1200})") == f"(NP-NN{' (NN owl)' * 1200})"


def test_a_very_deep_tree():
    chain = "(VP (MD will) " * 997 + "(VP (VB go))" + ")" * 997
    assert run(NINE, chain) == f"(VP-VB^ROOT{' (MD will)' * 997} (VB go))"


def test_a_batch_without_trees():
    assert len(Pipeline(NINE, shipped()).apply(parse_trees(""))) == 0


def test_empty_lists_mark_no_words():
    done = Pipeline(NINE, english_with((), ())).apply(rooted("(PP (IN by) (NN day))"))
    assert format_trees(done) == ["(ROOT (PP-IN (IN by) (NN day)))"]


def test_a_pipeline_survives_json_and_pickle():
    pipeline = Pipeline(NINE, shipped())
    for copy in (
        Pipeline(NINE, Language.from_json(json.loads(json.dumps(shipped().to_json())))),
        pickle.loads(pickle.dumps(pipeline)),
    ):
        assert (copy, copy.digest) == (pipeline, pipeline.digest)


def test_the_digest_depends_on_names_order_and_both_lists():
    lists = english_with(("day",), ("of",))
    pipelines = [Pipeline(names, lists) for names in (NINE, NINE[::-1], NINE[1:])]
    pipelines += [Pipeline(NINE, english_with(("day",), ())), Pipeline(NINE, english_with((), ("of",)))]
    assert len({pipeline.digest for pipeline in pipelines}) == 5


@pytest.mark.parametrize("name", ["flatten", "pipeline", "heads.apply", "", "__init__", "__pycache__"])
def test_an_unknown_name_is_an_error_that_lists_the_known(name):
    with pytest.raises(InputError, match="unknown transform .* annotate_parent, delete_unaries"):
        Pipeline((name,), shipped())
