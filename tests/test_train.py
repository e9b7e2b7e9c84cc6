"""`train` as a user meets it: inputs, flags and messages."""

import gc
import gzip
import pickle
from pathlib import Path

import nltk
import pytest
from conftest import SAMPLE

import treelet_lm
from treelet_lm import InputError, Model

CASES = Path(__file__).parent / "cases"
CLEAN = CASES / "same" / "clean.mrg"
LINES = [line for line in SAMPLE.read_text().splitlines(keepends=True) if line.startswith("(")]
CLASSIC = "(S (NP (DT A) (JJ long-eared) (NN owl)) (VP (VBZ hoots)))\n"
REVISED = "(S (NP (DT A) (ADJP (RB well) (HYPH -) (VBN known)) (NN owl)) (VP (VBZ hoots)))\n"
TEXT = "The owls hunt mice. We waited in the park.\n\nThe dog slept.\n"


def arrays(model):
    return {name: array.tobytes() for name, array in model.contents.file.arrays.items()}


def words_of(model):
    return set(model.vocabulary.words().tolist())


@pytest.fixture
def train(command, tmp_path):
    """Runs the command, and gives the model and the messages."""

    def run(*arguments, stdin=b"", name="model.tlm"):
        ran = command("train", *arguments, "-o", tmp_path / name, stdin=stdin)
        assert (ran.status, ran.out) == (0, ""), ran.err
        return Model(tmp_path / name), ran.err

    return run


@pytest.fixture
def refusal(command, tmp_path):
    """Runs a command that must fail and leave nothing, and gives its message."""

    def run(*arguments):
        before = {path: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()}
        ran = command("train", *arguments, *([] if "-o" in arguments else ["-o", tmp_path / "model.tlm"]))
        assert ran.status == (2 if "--memory" in arguments else 1)
        assert {path: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()} == before
        return ran.err

    return run


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else "".join(text).encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize("path", sorted((CASES / "same").iterdir()), ids=lambda path: path.name)
def test_every_form_gives_the_model_of_the_clean_file(path):
    assert arrays(treelet_lm.train(path, "pcfg")) == arrays(treelet_lm.train(CLEAN, "pcfg"))


def test_files_pipes_and_python_trees_give_one_model(train, saved):
    lines = LINES[:300]
    expected = arrays(train(saved("all.mrg", lines))[0])
    halves = saved("a.mrg", lines[:100]), saved("b.mrg.gz", gzip.compress("".join(lines[100:]).encode()))
    assert arrays(train(*halves)[0]) == expected
    assert arrays(train(stdin="".join(lines).encode())[0]) == expected
    assert arrays(treelet_lm.train(nltk.Tree.fromstring(line) for line in lines)) == expected
    assert arrays(treelet_lm.train(lines)) == expected


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("trees", [CLEAN.read_text() * 50, "(S (UH Hi))"], ids=["repeated", "one word"])
def test_tiny_corpora_train(preset, trees, saved):
    assert -200 < treelet_lm.train(saved("tiny.mrg", trees), preset).score("Zebras never knit .") < 0


def test_the_model_records_its_training_and_the_command_sums_it_up(train):
    path = CASES / "odd" / "unclosed.mrg"
    model, messages = train(path, CLEAN, "--min-count", 1, "--prune", 2)
    training = model.contents.training
    assert [(one["name"], one["trees"]) for one in training["inputs"]] == [(str(path), 2), (str(CLEAN), 3)]
    assert (sum(training["skipped"].values()), training["sentences"], training["prune"]) == (1, 5, 2)
    assert "line 2" in messages and "Trained on 5 trees" in messages
    assert train(CLEAN, "--quiet")[1] == ""


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([CASES / "odd" / "latin1.mrg"], "--encoding"),
        ([CASES / "odd" / "unclosed.mrg", "--strict"], "line 2"),
        ([CLEAN, "--dev", "missing.mrg"], "missing.mrg: no such file"),
        ([CLEAN, "--memory", "100M"], "at least 400M"),
        ([CLEAN, "--memory", "lots"], "such as 400M"),
        ([CLEAN, "--temp-dir", "missing"], "no such folder"),
        ([CLEAN, "--input-format", "text"], "needs --parser"),
        ([CLEAN, "--temporal-nouns", "learn"], "cannot learn temporal nouns"),
        ([CASES / "text" / "lines.txt"], "--parser"),
        ([CASES / "text" / "lines.txt", "--parser", "missing.tlm"], "no such model file"),
    ],
)
def test_bad_input_harms_no_model(refusal, saved, arguments, expected):
    saved("model.tlm", "the old model")
    assert expected in refusal(*arguments)


def test_no_trees_is_an_error(refusal, saved):
    assert "no trees" in refusal(saved("empty.mrg", "(())\n"))
    with pytest.raises(InputError, match="no trees"):
        treelet_lm.train(iter([]))


def test_the_output_never_replaces_an_input(refusal, saved, tmp_path):
    trees, words, other = saved("trees", CLASSIC), saved("words", "owl"), saved("other.mrg", CLASSIC)
    (tmp_path / "link").symlink_to(trees)
    for output in (trees, tmp_path / "link", words):
        assert "one of the inputs" in refusal(trees, "--vocab", words, "-o", output)
    assert "named as a treebank" in refusal(trees, "-o", other)


def test_encoding_and_exclude(train):
    model, _ = train(CASES / "odd" / "latin1.mrg", "--encoding", "latin-1", "--min-count", 1)
    assert "café" in model
    model, _ = train(CLEAN, CASES / "odd" / "conllu.mrg", "--exclude", "conllu.*")
    assert model.contents.training["sentences"] == 3


def test_a_vocabulary_is_read_as_leaves_are(train, saved, refusal):
    listed = saved("words.txt", "\ufeff<s> </s>\t<unk>\r\nThe owls\n\ncafe\u0301 ( zebra owls\n")
    assert words_of(train(CLEAN, "--vocab", listed)[0]) == {"The", "owls", "café", "-LRB-", "zebra"}
    lowered, _ = train(CLEAN, "--vocab", listed, "--lowercase")
    assert words_of(lowered) == {"the", "owls", "café", "-lrb-", "zebra"}
    assert lowered.vocabulary.counts[lowered.vocabulary.first_word] == 2  # `The` and `the`
    assert "holds no words" in refusal(CLEAN, "--vocab", saved("none.txt", "<s>\n"))


def test_development_trees_set_the_weights_if_there_are_enough(train, saved):
    inputs, dev = saved("train.mrg", LINES[::2]), saved("dev.mrg", LINES[1::2])
    plain, fitted = train(inputs)[0], train(inputs, "--dev", dev)[0]
    assert [model.contents.training["weights"] for model in (plain, fitted)] == ["slice", "dev"]
    differing = {name for name, data in arrays(plain).items() if arrays(fitted)[name] != data}
    assert differing and all(name.startswith("gate/") for name in differing)
    for unfit, expected in ((CLEAN, "--dev has 18 words"), (inputs, "--dev is among the inputs")):
        model, messages = train(inputs, "--dev", unfit)
        assert expected in messages and arrays(model) == arrays(plain)


def test_temporal_nouns_are_learned_from_a_pipe(train, saved):
    trees = "(S (NP (PRP We)) (VP (VBD left) (NP-TMP (NN yestreen))))\n" * 2
    learned, _ = train("--temporal-nouns", "learn", stdin=trees.encode())
    assert learned.contents.pipeline.language.words.temporal_nouns == ("yestreen",)
    listed, _ = train(saved("trees.mrg", trees), "--temporal-nouns", saved("nouns.txt", "yestreen\n"))
    assert arrays(listed) == arrays(learned)


def test_mixed_tokenisations_become_classic_even_within_a_chunk(train, saved):
    revised = saved("both/a.mrg", REVISED * 40)
    alone, _ = train(revised, "--min-count", 1)
    assert alone.tokeniser.style == "revised" and "well" in words_of(alone)
    mixed, messages = train(saved("both/b.mrg", CLASSIC).parent, "--min-count", 1)
    assert mixed.tokeniser.style == "classic" and "a.mrg" in messages and "b.mrg" in messages
    assert words_of(mixed) == {"A", "well-known", "long-eared", "owl", "hoots"}
    assert mixed.contents.training["words"] == 4 * 41


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_dedup_keeps_the_first_tree_of_each_sentence(train, saved, preset):
    distinct = list({" ".join(nltk.Tree.fromstring(line).leaves()): line for line in LINES[:400]}.values())
    again = [line.replace("(VP", "(XP") for line in distinct[::3]]
    model, messages = train(saved("all.mrg", distinct + again + distinct), "--dedup", "--config", preset)
    assert arrays(model) == arrays(train(saved("once.mrg", distinct), "--config", preset)[0])
    assert f"Left out {len(again) + len(distinct)} repeated" in messages


def test_text_trains_as_its_parses_do(train, saved, command, sample_model):
    text = saved("text.txt", TEXT)
    direct, _ = train(text, CLEAN, "--parser", sample_model.path)
    assert [one["trees"] for one in direct.contents.training["inputs"]] == [3, 3]
    parses = saved("parses.mrg", command("parse", sample_model.path, text, "--split", "sentences").out)
    assert arrays(train(CLEAN, parses)[0]) == arrays(direct)
    piped, _ = train("--parser", sample_model.path, "--tokenized", "--min-count", 1, stdin=b"a b. c\n")
    assert words_of(piped) == {"a", "b.", "c"}


def test_trees_under_other_transforms_are_refused_by_name(refusal, saved, sample_model):
    parses = saved("parses.mrg", f"# treelet-lm transforms={sample_model.transforms}\n{CLASSIC}")
    assert "parses.mrg: its trees are under other transforms" in refusal(CLEAN, parses, "--config", "pcfg")
    message = refusal(saved("text.txt", TEXT), "--parser", sample_model.path, "--config", "pcfg")
    assert f"{sample_model.path}: its trees are under other transforms" in message


def test_a_model_without_an_output_cleans_up_after_itself(tmp_path):
    model = treelet_lm.train(CLEAN, temp_dir=tmp_path)
    score = model.score("The owls hunt .")
    model.save(tmp_path / "kept.tlm")
    pickled = pickle.dumps(model)
    del model
    gc.collect()
    assert [path.name for path in tmp_path.iterdir()] == ["kept.tlm"]
    assert pickle.loads(pickled).score("The owls hunt .") == score
    pickled = pickle.dumps(treelet_lm.train(CLEAN))
    gc.collect()
    assert pickle.loads(pickled).score("The owls hunt .") == score
