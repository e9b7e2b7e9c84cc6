"""Compiled code is reused only where it is right for the source, the processor and the settings."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import treelet_lm
from treelet_lm.events.steps import Events
from treelet_lm.support.arrays import grown
from treelet_lm.support.jit.signatures import read, spelled

CALLEE = "from treelet_lm.support.jit.compiled import inline\n@inline\ndef at(array, index):\n    return array[index]\n"
CALLER = """
from treelet_lm.callee import at
from treelet_lm.support.jit.compiled import lean
@lean
def second(array):
    return at(array, 1)
"""
BOTH_WAYS = """
import numpy as np
from treelet_lm.support.jit.compiled import kernel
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
    whole = entry.read_bytes()
    code = whole.index(b"ELF") if b"ELF" in whole else len(whole) // 2
    for damaged in whole[:100], whole[:code] + bytes(512) + whole[code + 512 :]:
        entry.write_bytes(damaged)
        assert (run(), run()) == ("4 compiled", "4 reused")
    (tmp_path / "treelet_lm/callee.py").write_text(CALLEE.replace("[index]", "[index - 1]"))
    assert run() == "3 compiled"


def test_a_cache_that_cannot_be_written_costs_only_time(run, tmp_path):
    (tmp_path / "cache").touch()
    assert run() == "4 compiled"


def test_a_function_that_python_and_a_cached_caller_both_call_returns_its_array(run, tmp_path):
    (tmp_path / "treelet_lm/callee.py").write_text(BOTH_WAYS)
    program = "from treelet_lm.callee import *; print(outer(2), inner(3), end='')"
    assert run(program) == run(program) == "2 [0. 0. 0.]"


EXPECTING = """
import numpy as np
from treelet_lm.caller import second
from treelet_lm.support.jit.warm_up import expecting
with expecting(["job"], 2) as compilers:
    print(second(np.array([3, 4])), second(np.array([3.0, 4.0])), end=" ")
print([str(signature[0].dtype) for signature in second.stats.cache_hits], len(compilers._processes), end="")
"""


def test_other_processes_compile_the_listed_calls_and_an_outdated_list_costs_only_time(run, tmp_path):
    calls = ["caller.gone(int64)", "caller.second(int64, int64)", "caller.second(int64[::1])"]
    (tmp_path / "treelet_lm/support/jit/calls.toml").write_text(f"definitions = {{}}\njobs.job = {calls}")
    assert run(EXPECTING) == "4 4.0 ['int64'] 2"
    assert run(EXPECTING) == "4 4.0 ['int64', 'float64'] 0"
    assert run(EXPECTING, NUMBA_CACHE_DIR=str(tmp_path / "treelet_lm/errors.py")) == "4 4.0 [] 0"


def test_a_call_reads_back_from_its_text():
    records = np.zeros(2, np.dtype([("a", np.int8), ("b", np.float32, 3)], align=True))
    grid, fixed = np.zeros((4, 4), np.uint16), np.frombuffer(b"ab", np.uint8)
    values = [True, 1.0, None, grid, grid.T, grid[::2], fixed, records, records[0], (1, 2), (1, fixed), ()]
    values.append(np.random.default_rng(0))
    signature = tuple(map(numba.typeof, [*values, Events(*[fixed] * len(Events._fields))]))
    definitions = {}
    assert read(spelled(grown.py_func, signature, definitions), definitions) == (grown, signature)
