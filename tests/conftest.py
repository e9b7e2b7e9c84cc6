import io
import sys
from typing import NamedTuple

import pytest
from hypothesis import settings

from treelet_lm import cli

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
