"""Compiled code is reused only where it is right for the source, the processor and the settings."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import treelet_lm

CALLEE = "from treelet_lm.support.compiled import inline\n@inline\ndef at(array, index):\n    return array[index]\n"
CALLER = """
from treelet_lm.callee import at
from treelet_lm.support.compiled import lean
@lean
def second(array):
    return at(array, 1)
"""
BOTH_WAYS = """
import numpy as np
from treelet_lm.support.compiled import kernel
@kernel
def inner(size):
    return np.zeros(size)
@kernel
def outer(size):
    return len(inner(size))
"""
PROGRAM = """
import numpy as np
from treelet_lm.caller import second
try:
    print(second(np.array([3, 4])[:1]), end=" ")
except IndexError:
    print("refused", end=" ")
print("reused" if second.stats.cache_hits else "compiled", end="")
"""


@pytest.fixture
def run(tmp_path):
    """Runs a kernel, which reads past its array's end, in a small copy of the package."""
    ours, package = Path(treelet_lm.__file__).parent, tmp_path / "treelet_lm"
    shutil.copytree(ours / "support", package / "support")
    shutil.copy(ours / "errors.py", package)
    for name, source in {"__init__": "", "callee": CALLEE, "caller": CALLER}.items():
        (package / f"{name}.py").write_text(source)
    usual = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_BOUNDSCHECK": "0", "PYTHONDONTWRITEBYTECODE": "1"}

    def run(program=PROGRAM, **settings):
        program = f"import sys; sys.meta_path[:] = [one for one in sys.meta_path if {IS_PYTHON_S_OWN}]\n{program}"
        environment = os.environ | usual | settings
        return subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True)

    return run


IS_PYTHON_S_OWN = "one.__module__.startswith('_frozen')"  # not the finder of an editable install


def test_processors_and_bounds_checks_share_a_folder_and_no_code(run):
    assert run() == "4 compiled"
    assert run(NUMBA_BOUNDSCHECK="1") == "refused compiled"
    assert run(NUMBA_CPU_NAME="generic") == "4 compiled"
    assert run() == "4 reused"


def test_a_changed_callee_or_a_damaged_entry_is_compiled_again_and_changed_plumbing_is_not(run, tmp_path):
    run()
    with open(tmp_path / "treelet_lm/support/files.py", "a") as file:
        file.write("# changed\n")
    assert run() == "4 reused"
    [entry] = (tmp_path / "cache").glob("*/*/second-*")
    entry.write_bytes(entry.read_bytes()[:100])
    assert run() == "4 compiled"
    (tmp_path / "treelet_lm/callee.py").write_text(CALLEE.replace("[index]", "[index - 1]"))
    assert run() == "3 compiled"


def test_a_cache_that_cannot_be_written_costs_only_time(run, tmp_path):
    (tmp_path / "cache").touch()
    assert run() == "4 compiled"


def test_a_function_that_python_and_a_cached_caller_both_call_returns_its_array(run, tmp_path):
    (tmp_path / "treelet_lm/callee.py").write_text(BOTH_WAYS)
    program = "from treelet_lm.callee import *; print(outer(2), inner(3), end='')"
    assert run(program) == run(program) == "2 [0. 0. 0.]"
