"""Models of dependency trees: the phrases that they become, and every way in which such a model is used."""

import random

import pytest

import treelet_lm
from treelet_lm.corpus.treebank import parse_trees
from treelet_lm.corpus.unspoken import without_punctuation
from treelet_lm.corpus.writing import format_trees, to_nltk
from treelet_lm.transforms.languages import learn_language
from treelet_lm.transforms.pipeline import Pipeline

NUMBERS = ("Sing", "Plur")
ARTICLES, NOUNS, VERBS = ("lo", "li"), (("gufo", "gufi"), ("topo", "topi")), (("dorme", "dormon"), ("vola", "volan"))


def conllu(*rows):
    """From `FORM TAG FEATURES HEAD RELATION`. The last word is glued to the one before."""
    last = {len(rows) - 1: "SpaceAfter=No"}
    lines = (
        f"{at}\t{form}\t_\t{tag}\t_\t{features}\t{head}\t{relation}\t_\t{last.get(at, '_')}\n"
        for at, (form, tag, features, head, relation) in enumerate(map(str.split, rows), 1)
    )
    return "".join(lines) + "\n"


def sentence(rng):
    """In a made-up language whose articles and verbs agree with nouns. `Mood` tells nothing."""
    (subject, place), mood = rng.choices((0, 1), k=2), rng.choice("AB")
    return conllu(
        f"{ARTICLES[subject]} DET Number={NUMBERS[subject]} 2 det",
        f"{rng.choice(NOUNS)[subject]} NOUN Number={NUMBERS[subject]} 3 nsubj",
        f"{rng.choice(VERBS)[subject]} VERB Mood={mood}|Number={NUMBERS[subject]} 0 root",
        "con ADP _ 6 case",
        f"{ARTICLES[place]} DET Number={NUMBERS[place]} 6 det",
        f"{rng.choice(NOUNS)[place]} NOUN Number={NUMBERS[place]} 3 obl",
        ". PUNCT _ 3 punct",
    )


RNG = random.Random(0)
TREEBANK = "".join(sentence(RNG) for _ in range(120))
PIPELINE = Pipeline.of(("heads", "flatten_np"), learn_language([parse_trees(TREEBANK)], ("heads",)))


@pytest.fixture(scope="module")
def treebank(tmp_path_factory):
    path = tmp_path_factory.mktemp("dependencies") / "made-up.conllu"
    path.write_text(TREEBANK)
    return path


@pytest.fixture(scope="module")
def model(treebank):
    return treelet_lm.train(treebank, output=treebank.with_suffix(".tlm"), jobs=1)


def test_only_features_that_agree_or_tell_the_relation_are_kept():
    scheme = PIPELINE.language.dependencies
    assert PIPELINE.names == ("dependencies",) and scheme["agreeing"] == ["Number"]
    assert scheme["features"] == {"DET": ["Number"], "NOUN": ["Number"], "VERB": ["Number"]}


@pytest.mark.parametrize(
    "rows, phrases",
    [
        (
            ["li DET Number=Plur 2 det", "Uccelli NOUN Number=Plur 3 nsubj", "x VERB _ 0 root", ". PUNCT _ 3 punct"],
            "(S-verb (NP-noun.plur (DET.Plur-li li) (NOUN.Plur-noun.plur Uccelli)) (VERB-verb x)) (PUNCT-. .)",
        ),
        (  # function words on either side, and one with a dependent
            ["con ADP _ 3 case", "x ADV _ 1 fixed", "y NOUN _ 0 root", "z ADP _ 3 case"],
            "(PP-con (PP-con (ADP-con con) (ADV-adv x)) (PP-adp (NOUN-noun y) (ADP-adp z)))",
        ),
        (  # a head that comes last
            ["a NOUN _ 4 nsubj", "b NOUN _ 4 obl", "c NOUN _ 4 obj", "d VERB _ 0 root"],
            "(S-verb (NOUN-noun a) (VP-verb (NOUN-noun b) (VP-verb (NOUN-noun c) (VERB-verb d))))",
        ),
        (
            ["a NOUN _ 3 nsubj", "b AUX _ 3 cop", "c ADJ _ 0 root", "d ADV _ 3 advmod"],
            "(S-aux (NOUN-noun a) (AUX-aux b) (ADJP-adj (ADJ-adj c) (ADV-adv d)))",
        ),
        (["a N _ 0 ROOT", "b N _ 1 mod", "c V _ 0 ROOT"], "(NP-n (N-n a) (N-n b)) (V-v c)"),
    ],
)
def test_phrases(rows, phrases):
    assert format_trees(PIPELINE.apply(parse_trees(conllu(*rows)))) == [f"(ROOT {phrases})"]


@pytest.mark.parametrize("seed", range(4))
def test_any_tree_keeps_its_words_and_has_no_unary_phrase(seed):
    rng, sentences = random.Random(seed), []
    for _ in range(100):
        order = rng.sample(range(1, (size := rng.randint(1, 8)) + 1), size)
        heads = sorted((word, rng.choice([0, *order[:place] * 5])) for place, word in enumerate(order))
        words, relations = ["lo DET", "gufo NOUN", "vola VERB", ". PUNCT"], ["case", "aux", "nsubj", "obj", "punct"]
        sentences.append(conllu(*(f"{rng.choice(words)} _ {head} {rng.choice(relations)}" for _, head in heads)))
    trees = parse_trees("".join(sentences))
    for given in trees, without_punctuation(trees)[0]:
        converted = to_nltk(PIPELINE.apply(given))
        assert [tree.leaves() for tree in converted] == list(given.sentences())
        phrases = [part for tree in converted for child in tree for part in child.subtrees() if part.height() > 2]
        assert given is not trees or all(len(phrase) > 1 for phrase in phrases)


def test_a_language_with_its_heads_last_gets_binary_phrases():
    trees = parse_trees(conllu("a NOUN _ 3 nsubj", "b NOUN _ 3 obj", "c VERB _ 0 root", "d PART _ 3 advmod"))
    [tree] = format_trees(Pipeline.of((), learn_language([trees], ())).apply(trees))
    assert tree == "(ROOT (VP-verb (VP-verb (NOUN-noun a) (VP-verb (NOUN-noun b) (VERB-verb c))) (PART-part d)))"


def test_where_many_words_are_new_they_have_no_features():
    rare = "".join(conllu(f"w{number} NOUN Number=Sing 0 root") for number in range(100))
    trees = parse_trees(TREEBANK + rare)
    lines = format_trees(Pipeline.of((), learn_language([trees], ())).apply(trees))
    assert "(NOUN.Sing-noun.sing gufo)" in "".join(lines) and lines[-1] == "(ROOT (NOUN-noun w99))"


def test_the_model_cuts_text_and_prefers_agreement(model):
    assert model.tokeniser.tokens("li gufi volan con lo topo.")[-2:] == ["topo", "."]
    assert model.score("li gufi volan con lo topo.") > model.score("li gufi vola con lo topo.") + 1


@pytest.mark.parametrize("arguments", [["parse"], ["surprisal"], ["perplexity"], ["score", "--method", "given"]])
def test_commands_take_the_model_and_its_treebank(model, command, tmp_path, arguments):
    (tmp_path / "test.conllu").write_text(sentence(random.Random(1)))
    ran = command(arguments[0], model.path, tmp_path / "test.conllu", *arguments[1:])
    assert ran.status == 0 and ran.out and "no_parse" not in ran.out


def test_a_named_language_learns_the_rest_from_the_trees(model, treebank):
    english = treelet_lm.train(treebank, "pcfg", language="english", jobs=1).vocabulary.language
    assert english.text.penn_tokens and english.dependencies == model.vocabulary.language.dependencies


def test_the_two_kinds_of_tree_do_not_mix(model, treebank, tmp_path, command):
    (tmp_path / "owls.mrg").write_text("(S (NP (DT The) (NNS owls)) (VP (VBP hunt)))\n")
    for arguments in (
        ["train", treebank, tmp_path / "owls.mrg", "-o", tmp_path / "mixed.tlm"],
        ["score", model.path, tmp_path / "owls.mrg", "--method", "given"],
    ):
        ran = command(*arguments)
        assert ran.status == 1 and "dependency trees and bracketed trees" in ran.err
