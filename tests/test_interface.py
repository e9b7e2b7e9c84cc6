"""What holds for every command."""

import math
import re
import shlex
import sys

import pytest
import typer

import treelet_lm
from treelet_lm import cli

COMMANDS = [name for names in cli.COMMANDS.values() for name in names]
SCORING = {"score", "perplexity", "explain", "mt", "rerank", "pairs", "ratings", "classify"}
READ_NO_TEXT = {"compile", "demo", "transform", "info", "generate"}


@pytest.mark.parametrize("name", COMMANDS)
def test_commands_share_their_flags(command, name):
    parameters = typer.main.get_command(cli._application(name)).commands[name].params
    flags = {flag for parameter in parameters for flag in parameter.opts}
    assert name == "info" or {"--jobs", "--quiet"} <= flags
    assert name not in SCORING or {"--method", "-k", "--parser", "--mix"} <= flags
    assert name in READ_NO_TEXT or "--tokenized" in flags
    status, out, _ = command(name, "--help")
    assert status == 0 and "Usage" in out and not re.search(r"<(bool|int|float|str|path|list)", out)


@pytest.mark.parametrize("name", COMMANDS)
def test_no_repeated_flag_is_dropped(command, name):
    for flag in typer.main.get_command(cli._application(name)).commands[name].params:
        if flag.param_type_name == "option" and not flag.is_flag and not flag.multiple:
            status, _, err = command(name, flag.opts[0], *"1" * flag.nargs, flag.opts[-1], *"2" * flag.nargs)
            assert status == 2 and f"{flag.opts[-1]} is given more than once" in err


@pytest.mark.parametrize("name", COMMANDS)
def test_help_ends_with_an_example_that_the_command_accepts(command, name):
    *_, example = " ".join(command(name, "-h").out.split()).partition(f"Example: treelet-lm {name} ")
    arguments = shlex.split(example.partition(" > ")[0])
    assert arguments
    typer.main.get_command(cli._application(name)).commands[name].make_context(name, arguments)


@pytest.mark.parametrize("arguments", [["bogus"], ["score"], ["negatives"], ["phrases", "--input-format", "x"]])
def test_bad_usage_takes_two_lines(command, arguments):
    status, out, err = command(*arguments)
    assert (status, out, len(err.splitlines())) == (2, "", 2)


def test_the_bare_command_shows_its_help_and_version(command):
    assert command() == (2, command("--help").out, "") == (2, command("-h").out, "")
    assert command("--version") == (0, f"treelet-lm {treelet_lm.__version__}\n", "")


@pytest.mark.parametrize("arguments", [["score"], ["score", "--method", "sample"], ["parse"]])
def test_too_many_trees_are_refused(command, sample_model, arguments):
    status, _, err = command(*arguments, sample_model.path, "-k", 10**9, stdin=b"The owls hoot.")
    assert status == 2 and "100,000" in err


@pytest.mark.parametrize("arguments", [["phrases", "--save"], ["ngram", "-o"], ["train", "-o"]])
def test_the_file_on_standard_input_is_never_overwritten(arguments, tmp_path, monkeypatch, capfd):
    path, text = tmp_path / "corpus", "(S (NN owl) (VB hoot))\n"
    path.write_text(text)
    with path.open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert cli.run([*arguments, str(path)])
    assert "input" in capfd.readouterr().err and path.read_text() == text


@pytest.mark.parametrize("output", ["texts/deep/a.txt", "link.txt", "folder_link/a.txt"])
def test_a_file_in_an_input_folder_is_never_overwritten(command, sample_model, tmp_path, output):
    text = tmp_path / "texts" / "deep" / "a.txt"
    text.parent.mkdir(parents=True)
    text.write_text("The owls hoot.\n")
    (tmp_path / "link.txt").symlink_to(text)
    (tmp_path / "folder_link").symlink_to(text.parent)
    for arguments in ["parse", sample_model.path, "-o"], ["ngram", "-o"], ["phrases", "--save"]:
        status, _, err = command(*arguments, tmp_path / output, tmp_path / "texts")
        assert status == 2 and "input folder" in err and text.read_text() == "The owls hoot.\n"


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_literal_unk_in_training_is_the_unknown_word(preset):
    model = treelet_lm.train(["(S (NN <unk>) (VBZ hoots))"] * 5, preset)
    [record] = model.score_batch("<unk> hoots")
    assert model.vocabulary.words().tolist() == ["hoots"]
    assert record.oovs == 1 and record.log10_prob > math.log10(0.1)


def test_induced_trees_train_a_model(command, tmp_path):
    grammar, model = tmp_path / "rules.txt", tmp_path / "induced.tlm"
    grammar.write_text("S --> NP VP\nNP --> the N\nN --> owl\nN --> cat\nVP --> sees NP\nVP --> hoots\n")
    trees = command("induce", grammar, "--iterations", 5, stdin=b"the owl sees the cat\nthe cat hoots\n").out
    assert command("train", "-o", model, "--min-count", 1, stdin=trees.encode()).status == 0
    opened = treelet_lm.Model(model)
    assert opened.contents.training["words"] == 8 and opened.score("the owl hoots") > opened.score("hoots owl the")
