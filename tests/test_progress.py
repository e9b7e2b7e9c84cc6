"""Progress has a total wherever the input's size is known."""

import gzip
import importlib
import io
import re
import sys

import pytest
from conftest import SAMPLE

from treelet_lm import cli
from treelet_lm.corpus import progress_totals, sources
from treelet_lm.support import progress

TEXT = b"Owls hoot. Owls hunt.\n\n" * 40


@pytest.fixture(autouse=True)
def every_step_is_reported(monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LOOKS", -1)
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", -1)


def totals_in(messages):
    return [int(total.replace(",", "")) for total in re.findall(r" of about ([\d,]+) ", messages)]


@pytest.mark.parametrize("name", ["score", "surprisal", "perplexity", "parse"])
def test_a_small_file_is_counted_and_a_pipe_is_not(command, sample_model, tmp_path, name):
    (tmp_path / "text.gz").write_bytes(gzip.compress(TEXT))
    from_file = command(name, sample_model.path, tmp_path / "text.gz")
    assert set(totals_in(from_file.err)) == {80}
    from_pipe = command(name, sample_model.path, stdin=TEXT)
    assert from_pipe.out == from_file.out and not totals_in(from_pipe.err)


def test_reranking_counts_the_whole_file_and_not_each_batch(command, sample_model, tmp_path, monkeypatch):
    monkeypatch.setattr(importlib.import_module("treelet_lm.evaluation.rerank"), "_HYPOTHESES_A_BATCH", 4)
    lines = [
        f"{at // 3} ||| {word} owls hoot . ||| LM0= -1 ||| -1\n" for at, word in enumerate(["The", "The", "No"] * 6)
    ]
    (tmp_path / "test.nbest").write_text("".join(lines))
    messages = command("rerank", sample_model.path, tmp_path / "test.nbest").err
    assert set(totals_in(messages)) == {18} and "18 of about 18 hypotheses" in messages


def test_a_message_gets_a_line_of_its_own_above_the_bar(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    def warn_under_a_bar():
        with progress.progress("Reading", "lines", 2) as advance:
            advance(1)
            progress.log.warning("A broken tree.")

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_SECONDS_BEFORE_BAR", -1)
    monkeypatch.setattr("treelet_lm.cli.demo.run", warn_under_a_bar)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    assert cli.run(["demo"]) == 0
    assert "1 of 2 lines" in terminal.getvalue() and "\x1b[2KA broken tree.\n" in terminal.getvalue()  # erases the bar


def test_a_large_file_is_estimated_from_the_bytes_read(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(sources, "_BLOCK_BYTES", 1000)
    monkeypatch.setattr(progress_totals, "_UNITS_AHEAD", 100)
    caplog.set_level("INFO", "treelet_lm")
    [source] = sources.find_sources(SAMPLE)
    with progress.progress("Reading", "lines") as advance:
        for _ in progress_totals.counted_ahead([source], sources.read_lines(source)):
            advance(1)
    totals = totals_in(caplog.text)
    assert len(totals) == totals[-1] - 1 == 3000 and all(2700 < total < 3300 for total in totals)
