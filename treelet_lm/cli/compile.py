"""Compiling ahead, by running small jobs of every kind. Only a call shows Numba the types to compile for."""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from treelet_lm.cli.options import Jobs, Quiet
from treelet_lm.errors import InputError
from treelet_lm.support.parallel import ordered_map
from treelet_lm.support.reporting import log, progress

FILES = {
    "text.txt": "The owls hoot.\nThe owls see Zorblat.\n",
    "rules.txt": "S --> The owls VP\nVP --> hoot.\nVP --> see Zorblat.\n",
    "trees.xml": "<FILE><sentence><parse>(ROOT (S (NP (NNS Owls)) (VP (VBP hoot))))</parse></sentence></FILE>\n",
    "trees.conllu": "1\tOwls\t_\tNOUN\t_\t_\t2\tnsubj\t_\t_\n2\thoot\t_\tVERB\t_\t_\t0\troot\t_\t_\n\n" * 3,
}
AS_IF_HUGE = "huge"  # before a command: check the model by block, as if it had many gigabytes
# The jobs of a round run side by side. Each round may use the models, and the code, of those before it.
ROUNDS = [
    ["train trees.mrg -o default.tlm", "phrases text.txt --threshold 0", "induce rules.txt text.txt --iterations 2"],
    [
        "score default.tlm text.txt",
        "train trees.mrg trees.xml --config accurate --dedup --memory 1G -o accurate.tlm",
        "train trees.mrg --config paper -o paper.tlm",
        "train trees.mrg --config headlex -o headlex.tlm",
        "train trees.mrg --config pcfg-la -o latent.tlm",
        "train trees.conllu -o dependencies.tlm",
        "ngram text.txt -o text.arpa",
        "induce rules.txt text.txt --iterations 2 --sampler gibbs",
    ],
    [
        "surprisal default.tlm text.txt",
        "demo",
        "info default.tlm --verify",
        "score default.tlm text.txt --method kbest",
        "score paper.tlm text.txt --method kbest",
        "score default.tlm text.txt --method sample",
        "score default.tlm trees.xml --method given",
        "parse default.tlm text.txt -k 2",
        "parse default.tlm text.txt --format treebank",
        "score default.tlm text.txt --parser default.tlm -k 2",
        "explain default.tlm Owls",
        "explain latent.tlm Owls",
        "generate paper.tlm",
        f"{AS_IF_HUGE} generate default.tlm",
        "negatives text.txt --kind trigram --train trees.mrg",
    ],
]


def run(jobs: Jobs = None, quiet: Quiet = False) -> None:
    """Compile ahead for this machine, so that no later job need wait. For containers and clusters."""
    from treelet_lm.support.compiled import CACHE_FOLDER

    CACHE_FOLDER.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=CACHE_FOLDER).close()  # any other command would pass over a read-only folder
    with tempfile.TemporaryDirectory() as folder, progress("Compiling", "jobs", sum(map(len, ROUNDS))) as advance:
        shutil.copy(Path(__file__).parents[1] / "sample" / "treebank.mrg", Path(folder, "trees.mrg"))
        for name, text in FILES.items():
            Path(folder, name).write_text(text, "utf-8")
        for lines in ROUNDS:
            for _ in ordered_map(partial(_run_job, folder, CACHE_FOLDER.resolve()), lines, jobs):
                advance(1)
    log.info("The compiled code is in %s.", CACHE_FOLDER)


def _run_job(folder: str, cache: Path, line: str) -> None:
    """In a process of its own, since Numba compiles one function at a time in each."""
    program = "from treelet_lm.cli import main; main()"
    if line.startswith(AS_IF_HUGE):
        program = f"from treelet_lm.model import file; file.LARGEST_CHECKED_WHOLE = 0; {program}"
    arguments = [sys.executable, "-c", program, *line.removeprefix(AS_IF_HUGE).split()]
    environment = os.environ | {"NUMBA_CACHE_DIR": os.fspath(cache)}
    ran = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True)
    if ran.returncode:
        raise InputError(f"`treelet-lm {line}` failed while compiling:\n{ran.stderr.strip()}")
