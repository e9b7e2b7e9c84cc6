import functools
import io
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings
from toys import small_preset

import treelet_lm
from treelet_lm import cli

SAMPLE = Path(treelet_lm.__file__).parent / "sample" / "treebank.mrg"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def command(capfd, monkeypatch):
    """Runs `treelet-lm` in this process: `command("info", path, stdin=b"")`."""

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        capfd.readouterr()
        status = cli.run([str(argument) for argument in arguments])
        return Ran(status, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """`trained(preset)` is that preset's model of the sample treebank."""
    folder = tmp_path_factory.mktemp("models")
    return functools.cache(
        lambda preset: treelet_lm.train(SAMPLE, small_preset(preset), output=folder / f"{preset}.tlm")
    )


@pytest.fixture(scope="session")
def sample_model(trained):
    return trained("default")


@pytest.fixture(scope="session")
def arpa(sample_model, tmp_path_factory):
    """A trigram model with the vocabulary of `sample_model`."""
    pytest.importorskip("kenlm")
    path = tmp_path_factory.mktemp("kenlm") / "3.arpa"
    treelet_lm.write_arpa(treelet_lm.train_ngram(SAMPLE, 3, vocab=sample_model.vocabulary.words().tolist()), path)
    return path
