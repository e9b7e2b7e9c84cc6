"""Progress has a total wherever the input's size is known."""

import gzip
import re

import pytest
from conftest import SAMPLE

from treelet_lm.corpus import extent, sources
from treelet_lm.support import reporting

TEXT = b"Owls hoot. Owls hunt.\n\n" * 40


@pytest.fixture(autouse=True)
def every_step_is_reported(monkeypatch):
    monkeypatch.setattr(reporting, "_SECONDS_BETWEEN_LOOKS", -1)
    monkeypatch.setattr(reporting, "_SECONDS_BETWEEN_LINES", -1)


def totals_in(messages):
    return [int(total.replace(",", "")) for total in re.findall(r" of about ([\d,]+) ", messages)]


@pytest.mark.parametrize("name", ["score", "surprisal", "perplexity", "parse"])
def test_a_small_file_is_counted_and_a_pipe_is_not(command, sample_model, tmp_path, name):
    (tmp_path / "text.gz").write_bytes(gzip.compress(TEXT))
    from_file = command(name, sample_model.path, tmp_path / "text.gz")
    assert set(totals_in(from_file.err)) == {80}
    from_pipe = command(name, sample_model.path, stdin=TEXT)
    assert from_pipe.out == from_file.out and not totals_in(from_pipe.err)


def test_a_large_file_is_estimated_from_the_bytes_read(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(sources, "_BLOCK_BYTES", 1000)
    monkeypatch.setattr(extent, "_UNITS_AHEAD", 100)
    caplog.set_level("INFO", "treelet_lm")
    [source] = sources.find_sources(SAMPLE)
    with reporting.progress("Reading", "lines") as advance:
        for _ in extent.counted_ahead([source], sources.read_lines(source)):
            advance(1)
    totals = totals_in(caplog.text)
    assert len(totals) == totals[-1] - 1 == 3000 and all(2700 < total < 3300 for total in totals)
