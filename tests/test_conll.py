"""Reading CoNLL-U and CoNLL-X."""

import random
from pathlib import Path

import pytest

from treelet_lm.corpus.chunk_trees import parse_chunk
from treelet_lm.corpus.chunks import CONLL, Chunk, Passage, read_chunks
from treelet_lm.corpus.dependencies import are_dependencies, glued
from treelet_lm.corpus.sources import find_sources
from treelet_lm.corpus.text import read_sentences
from treelet_lm.corpus.treebank import parse_trees, read_trees
from treelet_lm.corpus.writing import format_trees, to_nltk
from treelet_lm.errors import InputError

CASES = Path(__file__).parent / "cases"
SMALL = (CASES / "languages" / "small.conllu").read_text(encoding="utf-8")
USUAL_COLUMNS = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"


def conll(*rows):
    """From `ID FORM HEAD` and perhaps `MISC`."""
    fields = ([*row.split(), "_"] for row in rows)
    return "".join(f"{id}\t{form}\t_\tX\t_\t_\t{head}\tdep\t_\t{misc}\n" for id, form, head, misc, *_ in fields) + "\n"


def parsed(text):
    return parse_chunk(Chunk.of([Passage(text.encode(), "text", 1, CONLL)]))


def lines_of(path):
    return [line for trees in read_trees(path) for line in format_trees(trees)]


def test_each_token_heads_a_phrase_that_its_relation_names():
    [trees] = read_trees(CASES / "odd" / "conllu.mrg")
    assert format_trees(trees) == ["(ROOT (root (nsubj (NOUN^XPOS=NNS Owls)) (VERB^XPOS=VBP hunt)))"]
    assert are_dependencies(trees) and not are_dependencies(parse_trees("(NP^S (NN^a owl))"))


def test_multiword_tokens_empty_nodes_and_spaces_in_words():
    trees = parse_trees(SMALL)
    assert list(trees.sentences()) == [
        ["L'", "oiseau", "parle", "du", "vent", "."],
        ["Il", "en", "voit", "10\u00a0000", "."],
        ["Anne", "chante", "-LRB-", "bien", "-RRB-", ",", "Paul", "aussi", "."],
    ]
    assert "(obl:arg (case (ADP_DET^Number=Sing du)) (NOUN^" in format_trees(trees)[0]
    assert trees.line.tolist() == [4, 15, 23]


def test_the_text_line_says_what_space_after_does():
    expected = [0, 4, 9, 13, 14, 15, 18]
    assert glued(parse_trees(SMALL)).nonzero()[0].tolist() == expected
    assert glued(parse_trees(SMALL.replace("SpaceAfter=No", "_"))).nonzero()[0].tolist() == expected
    assert glued(parse_trees(SMALL.replace("# text", "# gloss"))).nonzero()[0].tolist() == expected


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.rstrip(),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("\n\n", "\n\n\n\ufeff"),
        lambda text: text.replace("\n", "\t\t\n"),
        lambda text: text.replace("10 000", "10\u00a0000").replace("\t", "    "),
    ],
    ids=["windows", "mac", "no-last-line", "no-blank-lines", "joined", "spreadsheet", "spaces"],
)
def test_as_editors_save_it(tmp_path, saved, caplog):
    (tmp_path / "any.name").write_bytes(saved(SMALL).encode())
    assert lines_of(tmp_path / "any.name") == format_trees(parse_trees(SMALL)) and not caplog.text


def test_conll_x_has_fine_tags_bare_features_and_several_roots():
    text = "1\tUil\t_\tN\tN-sg\tev|neut\t0\tROOT\n2\t(\t_\t_\t$(\t_\t0\tP-1\t_\t_\n"
    assert format_trees(parse_trees(text)) == ["(ROOT (root (N^XPOS=N_sg|ev|neut Uil)) (p_1 ($_^ -LRB-)))"]


def test_only_the_whole_attribute_says_that_no_space_follows():
    assert not glued(parse_trees((CASES / "conll" / "correct-space.conllu").read_text())).any()
    assert glued(parse_trees(conll("1 a 0 Gloss=a|SpaceAfter=No", "2 b 1"))).tolist() == [True, False]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("chunk_bytes", [1, 9999])
@pytest.mark.parametrize(
    "columns",
    [
        "ID LEMMA FORM UPOS XPOS FEATS HEAD DEPREL DEPS MISC",
        "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC PARSEME:MWE",
        "FORM MISC ID FEATS UPOS XPOS DEPREL HEAD",
    ],
)
def test_named_columns_are_followed(tmp_path, columns, chunk_bytes, newline):
    lines = [f"\ufeff# global.columns = {columns}"]
    for line in SMALL.splitlines():
        named = dict(zip(USUAL_COLUMNS.split(), line.split("\t"), strict=False))
        lines.append("\t".join(named.get(name, "*") for name in columns.split()) if "MISC" in named else line)
    (tmp_path / "a").write_bytes(newline.join(lines).encode())
    chunks = read_chunks(find_sources(tmp_path / "a"), chunk_bytes)
    trees = [parse_chunk(chunk, strict=True).trees for chunk in chunks]
    assert [line for some in trees for line in format_trees(some)] == format_trees(parse_trees(SMALL))
    assert [line for some in trees for line in some.line] == [5, 16, 24]


@pytest.mark.parametrize("name", ["a.conllup", "a.cupt"])
def test_named_columns_may_lack_numbers_and_heads_and_are_never_prose(tmp_path, name):
    (tmp_path / name).write_text("# global.columns = FORM UPOS\n# a note\nOwl\tNOUN\n#1\tNUM\n\nGo\tVERB\n")
    assert list(read_sentences(tmp_path / name)) == [["Owl", "#1"], ["Go"]]
    with pytest.raises(InputError, match="looks like CoNLL-U"):
        list(read_sentences((tmp_path / name).rename(tmp_path / "a.txt")))


def test_a_treebank_without_its_words_is_refused_and_one_such_sentence_is_skipped():
    with pytest.raises(InputError, match="line 2: the forms .* are missing"):
        lines_of(CASES / "conll" / "no-words.conllu")
    chunk = parsed(conll("1 _ 0", "2 _ 1") + conll("1 _ 0", "2 a 1"))
    assert chunk.trees.texts().tolist() == ["_ a"] and "missing" in chunk.skipped[0].cause


@pytest.mark.parametrize("space", [" ", "  ", "\u00a0", "\u3000"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_word_that_is_only_a_space_is_dropped(space, newline):
    rows = "1 ~ 2", "2 a 0 SpaceAfter=No", "3 ~ 2", "4-5 bc _", "4 b 3", "5 c 4", "5.1 e _", "6 d 5", "7 ~ 6"
    text = (conll(*rows) + conll("1 x 0")).replace("~", space).replace("\n", newline)
    clean = conll("1 a 0", "2-3 bc _", "2 b 1", "3 c 2", "4 d 3") + conll("1 x 0")
    assert format_trees(parse_trees(text)) == format_trees(parse_trees(clean))


def test_straight_quotes_open_and_close():
    spaced = conll("1 a 0", '2 " 1', "3 b 1", '4 " 1')
    closing = conll("1 a 0 SpaceAfter=No", '2 " 1', '3 " 1 SpaceAfter=No', "4 b 1")
    assert parse_trees(spaced + closing).texts().tolist() == ["a `` b ''", "a '' `` b"]


@pytest.mark.parametrize(
    "broken, cause",
    [
        (conll("1 a 2", "2 b 1"), "cycle"),
        (conll("1 a 1"), "cycle"),
        (conll("1 a 3", "2 b 0"), "not a word of its sentence"),
        (conll("1 a -1"), "not a word of its sentence"),
        (conll("1 a _", "2 b 0"), "no heads"),
        (conll("2 a 0"), "numbered"),
        (conll("1 a 0", "1 b 0"), "numbered"),
        (conll("1 a 0", "3 b 1"), "numbered"),
        (conll("1-3 ab _", "1 a 0", "2 b 1"), "numbered"),
        (conll("1-2 ab _", "1 a 0", "2-3 bc _", "2 b 1", "3 c 1"), "numbered"),
        (conll("1 a 0", "1-2 ab _", "2 b 1"), "numbered"),
        (conll("0.1 a _"), "numbered"),
        (conll("1 a 0").replace("\ta\t", "\t\t"), "lacks its word"),
        (conll("1 a 0").replace("dep", "dep\t_"), "columns"),
        ("1\ta\n\n", "columns"),
        (conll(*(f"{n + 1} a {n}" for n in range(1001))), "levels deep"),
        (conll(*(f"{n + 1} a 0" for n in range(5001))), "more than 10,000 nodes"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_sentence_costs_no_other(broken, cause):
    chunk = parsed(conll("1 x 0") + broken + conll("1 y 0"))
    assert chunk.trees.texts().tolist() == ["x", "y"]
    [skip] = chunk.skipped
    assert skip.line == 3 and cause in skip.cause


def test_a_cycle_is_named_by_its_line(caplog):
    assert len(lines_of(CASES / "languages" / "cycle.conllu")) == 2
    assert "cycle.conllu, line 8: the sentence's heads form a cycle" in caplog.text


def test_words_without_heads_are_text_but_no_trees():
    assert list(read_sentences(CASES / "languages" / "unparsed.conllu")) == [["Anne", "chante"]]
    with pytest.raises(InputError, match="(?s)no heads.*--parser"):
        lines_of(CASES / "languages" / "unparsed.conllu")


def random_heads(rng):
    order = rng.sample(range(1, (size := rng.randint(1, 9)) + 1), size)
    heads = {word: rng.choice([0, *order[:place] * 4]) for place, word in enumerate(order)}
    return dict(sorted(heads.items()))


def lifted(heads):
    """By brute force: each word's lowest ancestor that dominates all the words between the two."""

    def ancestors(word):
        return [heads[word], *ancestors(heads[word])] if word else []

    def dominates_between(above, word):
        return all(above in ancestors(other) for other in range(min(above, word) + 1, max(above, word)))

    return {word: next(above for above in ancestors(word) if dominates_between(above, word)) for word in heads}


def heads_in(phrase, above=0):
    own = next((int(child[0]) for child in phrase if isinstance(child[0], str)), 0)
    below = (heads_in(child, own) for child in phrase if not isinstance(child[0], str))
    return {word: head for heads in below for word, head in heads.items()} | ({own: above} if own else {})


@pytest.mark.parametrize("seed", range(5))
def test_crossing_arcs_are_lifted_whatever_the_chunks(tmp_path, seed):
    rng = random.Random(seed)
    sentences = [random_heads(rng) for _ in range(100)]
    (tmp_path / "a").write_text("".join(conll(*(f"{n} {n} {h}" for n, h in heads.items())) for heads in sentences))
    chunks = read_chunks(find_sources(tmp_path / "a"), rng.randint(1, 2000))
    trees = [tree for chunk in chunks for tree in to_nltk(parse_chunk(chunk, strict=True).trees)]
    assert [heads_in(tree) for tree in trees] == list(map(lifted, sentences))
    assert [tree.leaves() for tree in trees] == [list(map(str, heads)) for heads in sentences]


@pytest.mark.parametrize("seed", range(5))
def test_damaged_input_gives_sound_trees_or_skips(seed):
    rng = random.Random(seed)
    for _ in range(100):
        text = SMALL
        for _ in range(rng.randint(1, 8)):
            at, piece = (
                rng.randrange(len(text)),
                rng.choice(["", "\t", "\n", "\n\n", "1", "-", "_", " ", "#", "1-2", '"']),
            )
            text = text[:at] + piece + text[at + rng.choice([0, 1, 9]) :]
        chunk = parsed(text)
        trees = chunk.trees
        assert (trees.end[trees.roots[:-1]] == trees.roots[1:]).all() and len(trees) + len(chunk.skipped)
        assert all(tree.leaves() and all(tree.leaves()) for tree in to_nltk(trees))
