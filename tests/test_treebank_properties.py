"""Generated treebanks, against a recursive model of cleaning; and damaged ones, which must not crash."""

import contextlib
import random

import pytest
from nltk import Tree

from treelet_lm.corpus.chunk_trees import parse_chunk
from treelet_lm.corpus.chunks import Chunk, Passage, read_chunks
from treelet_lm.corpus.sources import find_sources
from treelet_lm.corpus.treebank import parse_trees
from treelet_lm.corpus.writing import format_trees, to_nltk
from treelet_lm.errors import InputError
from treelet_lm.trees import PHRASE

PHRASES = {"S": "S", "NP-SBJ-1": "NP", "NP=2": "NP", "ADVP|PRT": "ADVP", "PP-LOC-CLR-TPC": "PP"}
TAGS = ["NN", "PRP$", "-LRB-", "#", "-NONE-"]
WORDS = ["owl", "seventy", "seventy1", "seventy2", "é", "\\", "#", "-1.5", "a\u2009b", "ROOT", "*x*"]


def random_tree(rng, depth=0):
    if depth and rng.random() < depth / 4:
        return Tree(rng.choice(TAGS), [rng.choice(WORDS)])
    return Tree(rng.choice(list(PHRASES)), [random_tree(rng, depth + 1) for _ in range(rng.randint(1, 3))])


def cleaned(tree):
    if isinstance(tree[0], str):
        return [] if tree.label() == "-NONE-" else [tree]
    children = [kept for child in tree for kept in cleaned(child)]
    return [Tree(PHRASES[tree.label()], children)] if children else []


def written(rng, trees):
    """The trees in one of the layouts that tools use."""
    root, margin = rng.choice([None, "", "TOP", "S1"]), rng.choice([30, 10_000])
    texts = [(tree if root is None else Tree(root, [tree])).pformat(margin) for tree in trees]
    if margin > 30 and rng.random() < 0.3:
        texts = [text.replace(") (", ")(") for text in texts]
    text = rng.choice(["\n", "\n\n", " ", "\n# a note (or two)\n"] if margin > 30 else ["\n", "\n\n"]).join(texts)
    return text.replace("\n", rng.choice(["\n", "\r\n"]))


def read(path, chunk_bytes):
    parts = [parse_chunk(chunk, kbest=True) for chunk in read_chunks(find_sources(path), chunk_bytes)]
    return (
        [tree for part in parts for tree in to_nltk(part.trees)],
        [line for part in parts for line in part.trees.line.tolist()],
        [rank for part in parts for rank in part.trees.rank.tolist()],
        [skip for part in parts for skip in part.skipped],
    )


@pytest.mark.parametrize("seed", range(40))
def test_any_layout_and_chunk_size_gives_the_same_trees(tmp_path, seed):
    rng, path = random.Random(seed), tmp_path / "trees.mrg"
    trees = [random_tree(rng) for _ in range(30)]
    path.write_bytes(written(rng, trees).encode())
    whole = read(path, 1 << 20)
    assert whole[0] == [Tree("ROOT", cleaned(tree)) for tree in trees if cleaned(tree)]
    assert len(whole[0]) + len(whole[3]) == len(trees)
    assert read(path, rng.randint(1, 1000)) == whole


@pytest.mark.parametrize("seed", range(20))
def test_no_chunk_size_splits_a_kbest_list(tmp_path, seed):
    rng, text, ranks = random.Random(seed), "", []
    header, before = rng.choice([("", ""), ("", "-4.5\t"), ("{}\tid\n", "-4.5\n")])
    for sentence in range(20):
        count = rng.randint(1, 9)
        ranks += range(count)
        trees = [f"{before}( (X{rank} (NN w{sentence % 7 // 2})) )\n" for rank in range(count)]
        text += header.format(count) + "".join(trees) + "\n"
    (tmp_path / "lists").write_text(text)
    assert read(tmp_path / "lists", rng.randint(1, 400))[2] == ranks


@pytest.mark.parametrize("seed", range(40))
def test_a_lost_or_added_bracket_costs_only_its_tree(seed):
    rng = random.Random(seed)
    trees = [Tree("ROOT", [tree]) for _ in range(12) for tree in cleaned(random_tree(rng))]
    margin, bad = rng.choice([30, 10_000]), rng.randrange(len(trees))
    texts = [tree.pformat(margin) for tree in trees]
    at = rng.choice([at for at, mark in enumerate(texts[bad]) if mark == ")"])
    texts[bad] = texts[bad][:at] + rng.choice(["", "))"]) + texts[bad][at + 1 :]
    parsed = parse_chunk(Chunk.of([Passage("\n".join(texts).encode(), "trees", 1)]))
    assert to_nltk(parsed.trees) == trees[:bad] + trees[bad + 1 :]
    assert len(parsed.skipped) == 1


PIECES = ["(", ")", " ", "\n", "\n\n", "\t", "(ROOT ", "( (", "(S ", "(NN a)", "(-NONE- *)", "(())", "#", "0\tid", "-1"]
PIECES += ["a", "é", "\0", "\ufeff", "\r", "<parse>", "</parse>", '<sentence id="1">', "&#10;", "&", '(`` ")']


def damaged(rng):
    if rng.random() < 0.5:
        return "".join(rng.choices(PIECES, [rng.random() ** 3 for _ in PIECES], k=rng.randint(0, 80)))
    text = written(rng, [random_tree(rng) for _ in range(4)])
    for _ in range(rng.randint(1, 6)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(["", *PIECES]) + text[at + rng.choice([0, 1, 9]) :]
    return text


@pytest.mark.parametrize("seed", range(10))
def test_damaged_input_gives_sound_trees_or_a_message(tmp_path, seed):
    rng, path = random.Random(seed), tmp_path / "damaged"
    for _ in range(60):
        chunks = [Chunk.of([Passage(damaged(rng).encode(), "text", 1) for _ in range(2)])]
        path.write_bytes((rng.choice(["{}", "<root>{}</root>"]).format(damaged(rng))).encode())
        with contextlib.suppress(InputError):
            chunks += read_chunks(find_sources(path), rng.randint(1, 300))
        for chunk in chunks:
            parsed = parse_chunk(chunk, kbest=rng.random() < 0.5)
            trees, lines = parsed.trees, format_trees(parsed.trees)
            assert (trees.end[trees.roots[:-1]] == trees.roots[1:]).all()
            assert all((end == node + 1) == (trees.word[node] != PHRASE) for node, end in enumerate(trees.end))
            assert all(line.startswith("(ROOT (") for line in lines)
            assert not trees.rank[:1].any() and all(before <= len(trees) for before, _ in parsed.lost)
            assert format_trees(parse_trees("\n".join(lines))) == lines
