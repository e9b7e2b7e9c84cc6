import itertools
import json
import logging
from pathlib import Path

import numpy as np
import pytest
from conftest import SAMPLE

import treelet_lm
from treelet_lm import InputError
from treelet_lm.corpus.treebank import parse_trees
from treelet_lm.language.language import Language, Words, shipped
from treelet_lm.language.learned_tokens import Cutter, likeliest_words
from treelet_lm.language.learning_text import learn_cuts, learn_sentence_ends
from treelet_lm.language.sentences import split_sentences
from treelet_lm.language.word_classes import class_names, classes_of
from treelet_lm.support.strings import Strings
from treelet_lm.transforms.languages import are_english

CASES = Path(__file__).parent / "cases"
STEMS = ["".join(letters) for letters in itertools.product("bdgkmst", "aıou", "lnrş")]


def suffixing_trees():
    """A made-up language in Turkish letters: the verb comes last, and suffixes tell nouns from verbs."""
    for at, stem in enumerate(STEMS * 2):
        noun, adjective = f"(Noun {stem}{at % 2 * 'ı'}lar)", f"(Adj {STEMS[at % 9]}lı) " * (at % 3 == 0)
        subject = "(NounP (Name Irmak))" if at % 4 else "(NounP (Name İpek))"
        phrase = f"(PostP (NounP {adjective}{noun}) (Post {'ile' if at % 2 else 'için'}))" if at % 5 else ""
        yield f"(Clause {subject} {phrase} (Verb {stem}{at // len(STEMS) * 'a'}yor) (Punc .))"


def unspaced_trees():
    nouns, verbs = ["猫", "小鳥", "学生", "先生", "フクロウ"], ["見る", "探す", "待つ"]
    for subject, thing, verb in itertools.product(nouns, nouns, verbs):
        yield f"(IP (PP (NP (N {subject})) (P が)) (PP (NP (N {thing})) (P を)) (VB {verb}) (PU 。))"


@pytest.fixture(scope="module")
def treebank(tmp_path_factory):
    path = tmp_path_factory.mktemp("languages") / "suffixing.mrg"
    path.write_text("\n".join(suffixing_trees()), "utf-8")
    return path


@pytest.fixture(scope="module")
def model(treebank):
    return treelet_lm.train(treebank, output=treebank.with_suffix(".tlm"))


@pytest.mark.parametrize(
    ("tree", "is_english"),
    [
        ("(S (NP (DT The) (NNS owls)) (VP (VBP hunt) (PP (IN at) (NP (NN night)))))", True),
        ("(S (NP (DT Los) (NNS búhos)) (VP (VBP cazan) (PP (IN de) (NP (NN noche)))))", False),
        ("(IP (NP (D The) (NS owls)) (VBP hunt) (PP (P at) (NP (N night))))", False),
    ],
)
def test_english_needs_both_its_tags_and_its_words(tree, is_english):
    assert are_english(parse_trees(tree)) == is_english


def test_the_sample_is_english_and_keeps_all_its_transforms(sample_model):
    assert sample_model.vocabulary.language == shipped()
    assert len(sample_model.contents.pipeline.names) == 9


def test_heads_closed_classes_and_roles_are_learned(model, treebank, command):
    language = model.vocabulary.language
    assert {phrase: rule.split()[1] for phrase, rule in language.heads.rules.items() if phrase != "NounP"} == {
        "Clause": "Verb",
        "PostP": "Post",
    }
    assert language.heads.punctuation == {"Punc"} and {"ile", "için", "."} <= set(language.words.closed_class)
    assert (language.roles.verbs, language.roles.nouns, language.roles.clauses) == ({"Verb"}, {"Noun"}, {"Clause"})
    assert command("transform", treebank).out.splitlines()[1] == (
        "(ROOT (Clause-Verb (Name-ırmak Irmak) (PostP-ile (Noun banılar) (Post-ile ile)) (Verb banyor)) (Punc-. .))"
    )


def test_tags_that_behave_alike_are_merged():
    trees = [
        f"(IP (NP (D{case} d{case}) (N{case} n{case})) (V{tense} v{tense}) (PU .))"
        for case, tense in itertools.product(range(12), range(12))
    ]
    counts_as = treelet_lm.train(trees).vocabulary.language.heads.counts_as
    groups = {counts_as.get(f"{kind}{number}", f"{kind}{number}") for kind in "DNV" for number in range(12)}
    assert len(groups) == 20 and all(name[0] == tag[0] for tag, name in counts_as.items())


def test_a_phrase_whose_children_depend_on_its_parent_is_split():
    relative = "(NP (IP (NP (D a) (N b)) (VREL c)) (N d))"
    trees = [f"(IP {relative} (NP (D a) (N n{number})) (V e) (AUX f))" for number in range(150)]
    language = treelet_lm.train(trees).vocabulary.language
    assert language.heads.counts_as in ({"IP.NP": "IP"}, {"IP.ROOT": "IP"})


def test_an_unknown_word_is_tagged_by_its_suffix(model):
    assert [tag for _, tag in model.parse("Irmak zezelar ile zezeyor.")[0][0].pos()][1::2] == ["Noun", "Verb"]
    assert model.score("Irmak zezelar ile zezeyor.") > model.score("Irmak zezeyor ile zezelar.") + 2


def test_case_is_folded_by_the_treebank_s_own_letters(treebank):
    folded = treelet_lm.train(treebank, "pcfg", lowercase=True, vocab=["IRMAK", "İpek", "ile", "."])
    assert sorted(folded.vocabulary.words().tolist()) == [".", "ile", "ipek", "ırmak"]
    assert [record.oovs for record in folded.score_batch(["IRMAK İLE İPEK.", "ırmak ile ipek.", "irmak"])] == [0, 0, 1]


def test_word_classes_know_capitals_and_scripts_outside_ascii():
    language = Words(suffixes=("ый", "る"), scripts=("CJK", "KATAKANA"))
    words = {
        "Совиный": "Capital -ый",
        "сова": "lower -",
        "СССР": "UPPER",
        "食べる": "CJK -る",
        "コーヒー": "KATAKANA -",
    }
    words |= {"１０": "digits", "「": "signs"}
    assert [class_names(language)[at] for at in classes_of(Strings.of(words), language)] == list(words.values())


@pytest.mark.parametrize("vocab", [None, ["猫", "が", "を", "小鳥", "学生", "先生", "見る", "待つ", "。"]])
def test_a_script_without_spaces_is_cut_by_the_model_s_words(vocab):
    model = treelet_lm.train(unspaced_trees(), "pcfg", vocab=vocab)
    assert model.sentences("先生が小鳥を見る。猫が学生を待つ。") == [
        ["先生", "が", "小鳥", "を", "見る", "。"],
        ["猫", "が", "学生", "を", "待つ", "。"],
    ]
    assert model.tokeniser.tokens("猫が犬を見る") == ["猫", "が", "犬", "を", "見る"]


@pytest.mark.parametrize("seed", range(5))
def test_the_likeliest_words_are_those_of_brute_force(seed):
    random, text = np.random.default_rng(seed), "abcdefg"
    logs = {text[begin:end]: -3 * random.random() * (end - begin) for end in range(8) for begin in range(end)}
    cuts = itertools.chain.from_iterable(itertools.combinations(range(1, 7), size) for size in range(7))
    rows = [[text[begin:end] for begin, end in itertools.pairwise([0, *inner, 7])] for inner in cuts]
    best = max(rows, key=lambda row: sum(map(logs.get, row)))
    assert likeliest_words(list(text), lambda words: list(map(logs.get, words))) == best


def cutter_of(*marked, knows_spaces=True):
    """From sentences with `|` between tokens that have no space between them."""
    sentences = [text.replace("|", " ").split(" ") for text in marked]
    glued = [sign == "|" for text in marked for sign in text + " " if sign in "| "]
    return Cutter(learn_cuts(sentences, glued if knows_spaces else None), log_unigrams=None)


@pytest.mark.parametrize("knows_spaces", [True, False])
def test_cuts_follow_the_treebank_and_carry_over_to_new_words(knows_spaces):
    words = {"Voit": "arbre", "Boit": "eau", "Aime": "ours", "Sent": "air", "Suit": "oie"}
    marked = [f"{verb}|-il l'|{noun} de Saint-{noun.title()}|, M. {noun.title()}|?" for verb, noun in words.items()]
    cutter = cutter_of(*marked, "Il dort aujourd'hui|.", knows_spaces=knows_spaces)
    tokens = cutter.tokens("Dort-il aujourd'hui sous l'orme de Saint-Malo (3,5 m), M. Roux?")
    assert " ".join(tokens) == "Dort -il aujourd'hui sous l' orme de Saint-Malo ( 3,5 m ) , M. Roux ?"


def test_cuts_within_a_run_of_letters_are_learned():
    verbs = ["do", "did", "is", "was", "has", "had", "are"]
    cutter = cutter_of(*(f"Ann {verb}|n't run in the sun|." for verb in verbs))
    assert cutter.tokens("Ben couldn't win.") == ["Ben", "could", "n't", "win", "."]


@pytest.mark.parametrize(
    "text", ["उल्लू शिकार", "می\u200cرود", "https://example.org/a-b?c=1", "ann.b@example.org", "❤️", "👨\u200d🎨"]
)
def test_marks_joiners_and_addresses_stay_within_their_word(text):
    assert cutter_of("Ja|.").tokens(f"({text}).") == ["(", *text.split(), ")", "."]


def test_each_text_line_of_conllu_gives_the_tokens_of_its_tree():
    path = CASES / "languages" / "small.conllu"
    tokeniser = treelet_lm.train(path, "pcfg").tokeniser
    texts = [line[9:] for line in path.read_text("utf-8").splitlines() if line.startswith("# text = ")]
    assert [tokeniser.tokens(text) for text in texts] == [
        ["L'", "oiseau", "parle", "du", "vent", "."],
        ["Il", "en", "voit", "10\u00a0000", "."],
        ["Anne", "chante", "-LRB-", "bien", "-RRB-", ",", "Paul", "aussi", "."],
    ]
    assert tokeniser.tokens("L’oiseau voit 10\u202f000.") == ["L'", "oiseau", "voit", "10\u00a0000", "."]


@pytest.mark.parametrize(
    "marked",
    ["Hr. Eule kam am 12. Juni.|Er sah Mäuse usw.|Er sagte: „Gut.“|Wer kam?", "उल्लू सोता है।|वह उड़ता है।"],
)
def test_sentence_ends_follow_the_treebank(marked):
    sentences = ["Er sah Hr. Kauz am 3. Mai .", "Er sah Eulen usw. im Wald ."] * 2
    rules = learn_sentence_ends([sentence.split() for sentence in sentences])
    assert split_sentences(marked.replace("|", " "), rules) == marked.split("|")


def test_info_names_the_language_and_prints_a_file_that_trains_the_same_model(model, treebank, command, tmp_path):
    assert json.loads(command("info", model.path, "--json").out)["language"] == "learned"
    (tmp_path / "mine.toml").write_text(command("info", model.path, "--language").out, "utf-8-sig", newline="\r\n")
    for source, name in ((tmp_path / "mine.toml", "mine.toml"), (model.path, "learned")):
        again = treelet_lm.train(treebank, language=source)
        assert again.vocabulary.language == model.vocabulary.language._replace(name=name)
        assert again.score("İpek zezeyor.") == model.score("İpek zezeyor.")


def test_the_choice_can_be_overridden(treebank, tmp_path):
    assert treelet_lm.train(treebank, "pcfg", language="english").vocabulary.language == shipped()
    trees = SAMPLE.read_text("utf-8").splitlines()[1:400]
    learned = treelet_lm.train(trees, "pcfg", language="learn").vocabulary.language
    assert learned.name == "learned" and learned.heads.rules["PP"].split()[1] in ("IN", "TO")
    (tmp_path / "a.toml").write_text('extends = "english"\n[text]\ntitles = ["cllr dr"]\n')
    extended = treelet_lm.train(trees, "pcfg", language=tmp_path / "a.toml")
    assert extended.sentences("Cllr. Barr can't.") == [["Cllr.", "Barr", "ca", "n't", "."]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[text", "TOML"),
        ("[text]\ntitle = []", "text.title is no setting"),
        ('[text]\ntitles = "dr"', "text.titles must be a list of strings"),
        ('extends = "french"', "extends can only be"),
        ('[heads.rules]\nNP = "N"', "left or right"),
        (f"[words]\nsuffixes = {list(STEMS)}", "word classes"),
    ],
)
def test_a_faulty_language_file_is_refused(treebank, tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text, "utf-8")
    with pytest.raises(InputError, match=message):
        treelet_lm.train(treebank, language=tmp_path / "a.toml")


def test_a_language_survives_json():
    assert Language.from_json(json.loads(json.dumps(shipped().to_json()))) == shipped()


def test_a_model_that_parses_text_hands_its_language_on(model, tmp_path, caplog):
    (tmp_path / "a.txt").write_text("Irmak zezelar ile zezeyor. İpek zezeyor.\n", "utf-8")
    with caplog.at_level(logging.WARNING, "treelet_lm"):
        taught = treelet_lm.train(tmp_path / "a.txt", parser=model)
    assert taught.vocabulary.language == model.vocabulary.language and not caplog.text
    assert taught.contents.training["sentences"] == 2


def test_temporal_nouns_are_for_english_only(treebank, caplog):
    with caplog.at_level(logging.WARNING, "treelet_lm"):
        treelet_lm.train(treebank, "pcfg", temporal_nouns="learn")
    assert "--temporal-nouns is not used" in caplog.text
