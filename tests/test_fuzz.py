"""Damaged files give a result that accounts for all of their content, or an `InputError`, and never anything else.

Each reader below returns the text of what was read. A pattern finds the content in the file by itself, and all of that
must be in the text, unless the user was told of its loss.
"""

import contextlib
import json
import logging
import math
import random
import re
import tomllib
from collections import Counter
from pathlib import Path

import pytest
import tomli_w

import treelet_lm
from treelet_lm import InputError, Model
from treelet_lm.corpus.chunks import read_chunks
from treelet_lm.corpus.sources import find_sources
from treelet_lm.corpus.treebank import parse_chunks, parse_trees
from treelet_lm.corpus.writing import format_trees
from treelet_lm.events.config import load_config
from treelet_lm.events.vocabulary import Vocabulary
from treelet_lm.induction.grammar import read_grammar as grammar_in
from treelet_lm.language.language import shipped
from treelet_lm.language.tokeniser import Tokeniser
from treelet_lm.modelfile.language_files import named_language
from treelet_lm.support.strings import Strings
from treelet_lm.transforms.languages import learn_language
from treelet_lm.transforms.pipeline import Pipeline

CASES = Path(__file__).parent / "cases"
CONLLU, BRACKETS = ((CASES / name).read_text("utf-8") for name in ("languages/small.conllu", "same/clean.mrg"))
TRANSFORMS = load_config("default").transforms
NUMBERS = ["0", "-1", "1e308", "-1e308", "1e999", "nan", "2147483648", "9" * 20, "9" * 5000, "٣", "1.5", "1,5"]
VALUES = ['""', '" "', '"\\n"', '"("', '"|"', "[]", "{}", "[[]]", "[1]", '[""]', '["\\n"]', "null", "true", "7"]
TREE_START = r"(?m)^\(ROOT |<parse>\(|(?:\A|\n\n)(?:#.*\n)*1\t"
MARKS = [*"\t\n\r\"',;|()[]{}<>#=_-\\\0\u00a0\u2028\ufeff", "\n\n", "|||", "(" * 2000, "[" * 2000]


def damaged(text, rng):
    """With one to three faults, each a cut, a changed byte, a moved line, or an odd number, value or mark."""
    data = text.encode()
    for _ in range(rng.choice([1, 1, 2, 3])):
        at, lines = rng.randrange(len(data) + 1), data.split(b"\n")
        first, second = rng.choices(range(len(lines)), k=2)
        kind = rng.choice(["cut", "flip", "swap", "repeat", "drop", "mark", "number", "value", "value", "empty"])
        if kind in ("cut", "flip", "mark"):
            flipped = bytes(byte ^ 1 << rng.randrange(8) for byte in data[at : at + 1]) + data[at + 1 :]
            data = data[:at] + {"cut": b"", "flip": flipped, "mark": rng.choice(MARKS).encode() + data[at:]}[kind]
        elif kind in ("swap", "repeat", "drop"):
            if kind == "swap":
                lines[first], lines[second] = lines[second], lines[first]
            else:
                lines[first : first + 1] *= 2 * (kind == "repeat")
            data = b"\n".join(lines)
        else:
            pattern, others = {
                "number": (rb"-?\d[\d.]*", NUMBERS),
                "value": (rb'(?<=[=:] )(?:\[[^][]*\]|"[^"]*"|\w+)|"[^"]*"(?=[,\]])', VALUES),
                "empty": (rb'[^\t\n,|"()<>]+', [""]),
            }[kind]
            if found := list(re.finditer(pattern, data)):
                part = rng.choice(found)
                data = data[: part.start()] + rng.choice(others).encode() + data[part.end() :]
    return data


def filled_lines(path):
    text = path.read_bytes().decode("utf-8-sig")
    return [line for line in text.split("\n" if "\n" in text else "\r") if line.strip()]


def check_finite(report):
    json.dumps(report, allow_nan=False)


def check_trees(trees, language):
    transformed = Pipeline.of(TRANSFORMS, language).apply(trees)
    lines = format_trees(transformed)
    try:
        assert format_trees(parse_trees("\n".join(lines), transformed=True)) == lines and len(lines) == len(trees)
    except InputError as error:  # that would pass for a refusal of the user's file
        pytest.fail(f"our own trees do not read back: {error}")
    assert len(transformed.leaves()[0]) == len(trees.leaves()[0])


def read_treebank(path, model):
    chunks = list(parse_chunks(read_chunks(find_sources(path)), jobs=1))
    for trees in filter(len, (chunk.trees for chunk in chunks)):
        check_trees(trees, learn_language([trees], TRANSFORMS))
    text, skipped = path.read_bytes().decode(), sum(len(chunk.skipped) for chunk in chunks)
    sentences = [words for chunk in chunks for words in chunk.trees.sentences()]
    if skipped:  # each report excuses one tree, and no more
        assert len(sentences) + skipped >= len(re.findall(TREE_START, text))
        return text
    return " ".join(map(" ".join, sentences))


def read_language(path, model):
    language = named_language(path)
    trees = parse_trees(CONLLU if language.dependencies else BRACKETS)
    check_trees(trees, language)
    vocabulary = Vocabulary.learn(trees.words, trees.word[: trees.words.size] + 2, 3, 1, None, True, language)
    tokeniser = Tokeniser("revised", vocabulary)
    for sentence in tokeniser.sentences("Dr. Barr can't (gonna) re-use 10 000 猫头鹰. İt's \"odd\", e.g. 'em!"):
        tokens = tokeniser.tokens(sentence)
        assert all(tokens) and len(vocabulary.encode(Strings.of(tokens)).ids) == len(tokens)
    kept = set(items_of(language.to_json()))
    given = tomllib.loads(path.read_text("utf-8-sig")) | {"name": path.name}  # a language is named by its file
    assert set(items_of(given)) <= kept
    return ""


def items_of(value, keys=()):
    """Each number, truth value and lower-cased word of some settings, with the keys that lead to it."""
    if isinstance(value, dict):
        return [item for key, inner in value.items() for item in items_of(inner, (*keys, key))]
    if isinstance(value, list | tuple):
        return [item for inner in value for item in items_of(inner, keys)]
    return [(keys, item) for item in (value.lower().split() if isinstance(value, str) else [value])]


def read_suite(path, model):
    result = treelet_lm.evaluate_suites(model, path, jobs=1)
    check_finite(result.report)
    judged = sum(suite["items"] for suite in result.report["suites"].values())
    assert judged + result.report["skipped"] == path.read_text("utf-8").count('"conditions"')
    formulas = [formula for suite in result.report["suites"].values() for formula in suite["formulas"]]
    return " ".join([*formulas, *(row["content"] for row in result.regions())])


def read_table(path, model):
    return "".join(treelet_lm.score_table(model, path, "sentence", jobs=1).lines())


def read_words(path, model):
    return "".join(treelet_lm.surprisal_table(model, path, "sentence", "id", jobs=1).lines())


def read_ratings(path, model):
    report = treelet_lm.evaluate_ratings(model, path, "sentence", "rating", jobs=1)
    check_finite(report)
    return "Owls " * (report["sentences"] + report["skipped"])


def read_pairs(path, model):
    result = treelet_lm.evaluate_pairs(model, path, jobs=1)
    check_finite(result.report)
    assert len(result.pairs) == result.report["pairs"] + result.report["skipped"]
    return " ".join(f"{pair.good} {pair.bad}" for pair in result.pairs)


def read_nbest(path, model):
    lists = list(treelet_lm.rerank(model, path, jobs=1))
    assert sum(len(scored.lines(0.5)) for scored in lists) == len(filled_lines(path))
    assert len(list(treelet_lm.best_lines(lists))) == lists[-1].id - lists[0].id + 1
    if lists[-1].id - lists[0].id == 1:
        path.with_name("reference").write_text("Owls hunt mice at night .\nWe waited in the park .\n")
        check_finite(treelet_lm.tune_weight(model, path, path.with_name("reference"), jobs=1).report)
    return " ".join(one.text for scored in lists for one in scored.hypotheses)


def read_phrases(path, model):
    path.with_name("text").write_text("in new york city\n")
    table = treelet_lm.PhraseTable.load(path)
    joined = b"".join(treelet_lm.apply_phrases(table, path.with_name("text")))
    assert joined.replace(b"_", b" ") == b"in new york city\n"
    return " ".join(f"{phrase.left} {phrase.right}" for phrase in table)


def read_grammar(path, model):
    induced = treelet_lm.induce(path, [["owls", "hunt", "mice"]], iterations=2, jobs=1)
    assert all(math.isfinite(sweep.log10_prob) for sweep in induced.sweeps) and "mice" in induced.trees[0]
    return " ".join(child.name for rule in grammar_in(path).rules for child in rule.children)


def suite():
    def condition(name, verb):
        regions = [{"region_number": at, "content": text} for at, text in enumerate(["The owls", verb], 1)]
        return {"condition_name": name, "regions": regions}

    items = [{"item_number": at, "conditions": [condition("a", "hunt"), condition("b", "hunts")]} for at in (1, 2)]
    predictions = ["(2;%b%) > (2;%a%) + 0.5", {"formula": "[(*;%a%) < 99] & ((1;%a%) - (1;%b%) = 0)"}]
    return json.dumps({"meta": {"name": "n", "metric": "mean"}, "predictions": predictions, "items": items}, indent=1)


def learned_toml(treebank):
    return tomli_w.dumps(learn_language([parse_trees(treebank * 30)], TRANSFORMS).to_json())


ROWS = ["id,sentence,rating", "1,Owls hunt mice.,4", '2,"Mice, hunt.",2.5', "2,We waited.,4", '3,"Say ""no"".",1']
PAIRS = [("Owls hunt.", "Owls hunts."), ("Owls sleep.", "Owls sleeps."), ("Owls wait.", "Owls waits.")]
NBEST = ["0 ||| Owls hunt mice at night .", "0 ||| Owls mice hunt at night .", "1 ||| We wait@@ ed in the park ."]
RATED = ["sentence,rating", "Owls hunt.,4", '"Owls, hunt.",2.5', "Owls wait.,1", "Owls sleep.,3"]
WORDS = ["id,sentence", "1,Owls", "1,hunt", '1,"mice,"', "2,We", "2,waited."]
PHRASES = [
    "pass\tleft\tright\tcount\tscore",
    "1\tnew\tyork\t2\t0.9",
    "1\towls\thunt\t3\t0.8",
    "2\tmice\twaited\t2\t0.7",
]
GRAMMAR = ["1 0.5 S --> N VP", "2 VP --> hunt N", "1 N --> owls", "3 N --> mice", "N --> lamps", "1 VP --> waited"]
CONLLX = re.sub(r"(?m)^(#|\d+[-.]).*\n|(\t\S+){2}$", "", CONLLU)

WORD = r"\b(?:[Oo]wls|hunts?|mice|Sons|lamps|waited|sleeps?|york)\b"
FORM = r"(?m)^\d+\t([^\W\d]{4,})\t"  # the parts of the multiword tokens are shorter
IN_PARSE = rf"{WORD}(?=.*</parse>)"
# By kind of file: what reads it, what finds its content, and a sound one.
KINDS = {
    "conllu": (read_treebank, FORM, lambda: CONLLU),
    "conllx": (read_treebank, FORM, lambda: CONLLX),
    "mrg": (read_treebank, WORD, lambda: BRACKETS),
    "xml": (read_treebank, IN_PARSE, lambda: (CASES / "same/annotated-gigaword.xml").read_text("utf-8")),
    "english.toml": (read_language, None, lambda: tomli_w.dumps(shipped().to_json())),
    "brackets.toml": (read_language, None, lambda: learned_toml(BRACKETS)),
    "dependencies.toml": (read_language, None, lambda: learned_toml(CONLLU)),
    "suite.json": (read_suite, rf"{WORD}|(?<=;%)\w", suite),
    "table.csv": (read_table, WORD, lambda: "\n".join(ROWS)),
    "table.tsv": (read_table, WORD, lambda: (CASES / "text/table.tsv").read_text("utf-8")),
    "words.csv": (read_words, WORD, lambda: "\n".join(WORDS)),
    "ratings.csv": (read_ratings, r'(?m)^"?(Owls)', lambda: "\n".join(RATED)),
    "pairs.tsv": (read_pairs, WORD, lambda: "\n".join(map("\t".join, PAIRS))),
    "pairs.csv": (read_pairs, WORD, lambda: "\n".join(map(",".join, [("good", "bad"), *PAIRS]))),
    "pairs.jsonl": (read_pairs, WORD, lambda: "\n".join(json.dumps({"good": a, "bad": b, "UID": 1}) for a, b in PAIRS)),
    "nbest": (read_nbest, WORD, lambda: "".join(f"{line} ||| F0= -2 ||| -1.{len(set(line))}\n" for line in NBEST)),
    "phrases.tsv": (read_phrases, WORD, lambda: "\n".join(PHRASES)),
    "grammar": (read_grammar, WORD, lambda: "\n".join(GRAMMAR)),
}
NOT_READ = re.compile(r"holds no trees|not of type story|Skipped \d+ of \d+ items")


@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_file_is_read_whole_or_refused(tmp_path, sample_model, caplog, kind):
    (read, content, sound), rng, path = KINDS[kind], random.Random(kind), tmp_path / f"input.{kind}"

    def lost(data):
        path.write_bytes(data)
        caplog.clear()
        result = read(path, sample_model)
        if not content or NOT_READ.search(caplog.text):
            return Counter()
        header = re.search(r"line (\d+): this is the header, so the lines above", caplog.text)
        given = re.findall(content, data.decode().split("\n", int(header[1]) - 1 if header else 0)[-1])
        if read is read_phrases or read is read_grammar:  # a line that is given twice says nothing new
            given = set(given)
        return Counter(given) - Counter(re.findall(r"\w+", result))

    caplog.set_level(logging.INFO, "treelet_lm")
    text = sound()
    assert not lost(text.encode()) and (not content or re.search(content, text))
    accepted = 0
    for data in (damaged(text, rng) for _ in range(40)):
        with contextlib.suppress(InputError):
            assert not lost(data), data
            accepted += 1
    assert accepted


def test_a_damaged_model_is_refused_or_scores_as_before(tmp_path, monkeypatch):
    """Checked by block, as a huge one is, so that damage may come to light only in a lookup."""
    monkeypatch.setattr("treelet_lm.modelfile.file.LARGEST_CHECKED_WHOLE", 0)
    model, rng = treelet_lm.train(BRACKETS.splitlines() * 3), random.Random(0)
    whole, score = Path(model.path).read_bytes(), model.score("We hunt mice.")
    for trial in range(100):
        at, size = rng.randrange(len(whole)), rng.choice([1, 8, 4096])
        head, part, rest = whole[:at], whole[at : at + size], whole[at + size :]
        flipped = bytes(byte ^ 1 << rng.randrange(8) for byte in part)
        faults = [head, head + rest, head + flipped + rest, head + part[::-1] + rest, head + 2 * part + rest]
        (path := tmp_path / f"{trial}.tlm").write_bytes(rng.choice(faults))
        with contextlib.suppress(InputError):
            assert Model(path).score("We hunt mice.") == score


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "holds no settings"),
        ("a = " + "9" * 5000, "TOML"),
        ("a = " + "[" * 2000, "TOML"),
        ("[dependencies]\nagreeing = 7", "dependencies.agreeing must be a list of strings"),
        ("[dependencies]\nfeatures = { NOUN = 'Number' }", "dependencies.features.NOUN must be a list of strings"),
        ("[dependencies]\nheads_last = 'false'", "dependencies.heads_last must be true or false"),
        ("[dependencies]\nhead_last = true", "dependencies.head_last is no setting"),
        ('[words.lower_case]\n"" = "i"', "words.lower_case"),
        ('[words.lower_case]\n"İ" = "\\n"', "words.lower_case"),
        ("[heads.counts_as]\nNN = 'N N'", "NN needs one category"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_in_a_language_file_is_named(tmp_path, text, message):
    (path := tmp_path / "a.toml").write_text(text, "utf-8")
    for read in [named_language, load_config] if message == "TOML" else [named_language]:
        with pytest.raises(InputError, match=message):
            read(path)


def test_a_string_of_several_lines_lists_the_items_of_each(tmp_path):
    (path := tmp_path / "a.toml").write_text('[words]\nsuffixes = ["""\ning ed\n\tly\n"""]')
    assert named_language(path).words.suffixes == ("ing", "ed", "ly")


def test_ratings_correlate_alike_at_any_scale(sample_model):
    sentences = ["The owls hunt mice.", "The owls hunts mice.", "Mice the hunt owls."]
    small, huge = (treelet_lm.compare_ratings(sample_model, sentences, [scale, 0, -scale]) for scale in (1, 1e308))
    assert huge["pearson"] == pytest.approx(small["pearson"]) != 0


def test_a_total_that_would_overflow_is_refused(tmp_path, sample_model):
    (path := tmp_path / "list").write_text("0 ||| Owls hunt . ||| F0= -2 ||| -1e308\n")
    with pytest.raises(InputError, match="line 1: the features must be followed by the total"):
        list(treelet_lm.rerank(sample_model, path))


def test_a_file_that_was_cut_before_its_first_tree_is_reported(tmp_path, caplog):
    (path := tmp_path / "a.conllu").write_text(CONLLU[: CONLLU.index("\tle")], "utf-8")
    assert not read_treebank(path, None) and "holds no trees" in caplog.text
