"""Output files, locks and the standard streams, in the commands that use them."""

import errno
import os
import stat
import subprocess
import sys

import pytest
from conftest import SAMPLE

from treelet_lm import InputError
from treelet_lm.support.files import lock, put_in_place, replacing

fcntl = pytest.importorskip("fcntl")
TEXT = b"The owls hoot.\n"


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664, 0o444])
def test_a_replaced_file_keeps_its_permissions_and_is_private_meanwhile(tmp_path, mode):
    (path := tmp_path / "out").touch()
    path.chmod(mode)
    with replacing(path) as file:
        file.write(b"new")
        assert os.fstat(file.fileno()).st_mode & 0o077 == 0
    assert (path.read_bytes(), mode_of(path)) == (b"new", mode)


def test_a_new_file_has_the_usual_permissions(tmp_path):
    with replacing(tmp_path / "out"):
        pass
    assert mode_of(tmp_path / "out") == 0o644


def test_parse_keeps_its_output_private_and_needs_no_locks(command, sample_model, tmp_path, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", no_locks)
    (path := tmp_path / "out.mrg").touch(0o600)
    assert command("parse", sample_model.path, "-o", path, stdin=TEXT).status == 0
    assert "owls" in path.read_text() and mode_of(path) == 0o600


@pytest.mark.parametrize("line", ["parse -o out.mrg", "explain Owls --html out.html"])
def test_a_full_disk_names_the_file(command, sample_model, monkeypatch, line):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    name, *rest = line.split()
    status, _, err = command(name, sample_model.path, *rest, stdin=TEXT)
    assert status == 1 and f"{rest[-1]}: No space left" in err


def test_a_file_that_windows_holds_open_is_moved_aside(tmp_path, monkeypatch):
    def replace(draft, target):
        if target.exists():
            raise PermissionError
        draft.rename(target)

    (draft := tmp_path / "draft").write_text("new")
    (target := tmp_path / "model").write_text("old")
    with monkeypatch.context() as patch:
        patch.setattr(type(draft), "replace", replace)
        patch.setattr(sys, "platform", "win32")
        put_in_place(draft, target)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"] and target.exists()


def test_a_lock_is_held_until_its_file_is_closed():
    with open("lock", "wb") as second:
        with open("lock", "wb") as first:
            lock(first, "taken")
            with pytest.raises(InputError, match="taken"):
                lock(second, "taken")
        lock(second, "taken")


def test_a_hyphen_is_standard_output_for_text_that_is_a_command_s_whole_result(command, sample_model):
    parsed = command("parse", sample_model.path, "-o", "-", stdin=TEXT)
    assert "owls" in parsed.out and parsed.out == command("parse", sample_model.path, stdin=TEXT).out
    assert command("ngram", "-o", "-", stdin=TEXT).out.endswith("\\end\\\n")
    assert not os.listdir()


@pytest.mark.parametrize(
    "line",
    [
        "train SAMPLE -o -",
        "demo -o -",
        "explain MODEL Owls --html -",
        "pairs MODEL SAMPLE --scores -",
        "mt MODEL SAMPLE --html -",
        "phrases --save -",
        "induce SAMPLE --save-grammar -",
    ],
)
def test_a_hyphen_is_refused_for_any_other_file(command, sample_model, line):
    ran = command(*({"SAMPLE": SAMPLE, "MODEL": sample_model.path}.get(word, word) for word in line.split()))
    assert ran.status == 2 and "standard output" in ran.err and not os.listdir()


@pytest.mark.parametrize(
    ("line", "status"), [("score $1 <&-", 1), ("parse $1 <&-", 1), ("info $1 >&-", 1), ("info $1 <&- 2>&-", 0)]
)
def test_a_closed_stream_is_an_error_only_where_it_is_needed(sample_model, line, status):
    shell = ["sh", "-c", f'"$0" -m treelet_lm {line}', sys.executable, sample_model.path]
    ran = subprocess.run(shell, capture_output=True, text=True)
    assert ran.returncode == status and "Traceback" not in ran.stderr
    assert ("is closed" in ran.stderr) == bool(status)
