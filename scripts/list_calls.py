"""Writes the calls of compiled functions that each kind of job makes: python scripts/list_calls.py

It runs small jobs of every kind. Run it after a change to the arguments of a compiled function that Python calls.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from treelet_lm import sample
from treelet_lm.support.jit.warm_up import CALLS

HEADER = "# Written by scripts/list_calls.py, and explained in warm_up.py. Each job's largest calls come first."
FILES = {
    "text.txt": "The owls hoot.\nThe owls see Zorblat.\n",
    "good.txt": "".join(f"The {number} owls hoot.\n" for number in range(10)),
    "bad.txt": "".join(f"Hoot owls the {number}.\n" for number in range(10)),
    "rules.txt": "S --> The owls VP\nVP --> hoot.\nVP --> see Zorblat.\n",
    "trees.xml": "<FILE><sentence><parse>(ROOT (S (NP (NNS Owls)) (VP (VBP hoot))))</parse></sentence></FILE>\n",
    "trees.conllu": "1\tOwls\t_\tNOUN\t_\t_\t2\tnsubj\t_\t_\n2\thoot\t_\tVERB\t_\t_\t0\troot\t_\t_\n\n" * 3,
}
AS_IF_HUGE = "huge"  # before a command: check the model by block, as if it had many gigabytes
# A command may use the models of those before it. The last job leaves out the calls of the others.
JOBS = {
    "train": ["train trees.mrg -o default.tlm"],
    "score": ["score default.tlm text.txt"],
    "parse": ["parse default.tlm text.txt"],
    "surprisal": ["surprisal default.tlm text.txt"],
    "rest": [
        "demo",
        "phrases text.txt --threshold 0",
        "induce rules.txt text.txt --iterations 2",
        "induce rules.txt text.txt --iterations 2 --sampler gibbs",
        "train trees.mrg trees.xml --config accurate --dedup --memory 1G -o accurate.tlm",
        "train trees.mrg --config paper -o paper.tlm",
        "train trees.mrg --config headlex -o headlex.tlm",
        "train trees.mrg --config pcfg-la -o latent.tlm",
        "train trees.conllu -o dependencies.tlm",
        "ngram text.txt -o text.arpa",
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
        "classify default.tlm --train good.txt bad.txt --features tsg --save tsg.judge",
        "classify default.tlm --train good.txt bad.txt --features lsvm --save lsvm.judge",
        "negatives text.txt --kind trigram --train trees.mrg",
    ],
}


def record(output: str, *arguments: str) -> None:
    """Run a command, in a process that has called nothing yet, and write its calls and their definitions."""
    import gc

    from treelet_lm import cli
    from treelet_lm.modelfile import file
    from treelet_lm.support.arrays import grown
    from treelet_lm.support.jit.signatures import read, spelled

    if arguments[0] == AS_IF_HUGE:
        file.LARGEST_CHECKED_WHOLE, arguments = 0, arguments[1:]
    if status := cli.run(list(arguments)):
        sys.exit(status)
    calls, definitions = [], {}
    ours = [one for one in gc.get_objects() if type(one) is type(grown) and "treelet_lm" in one.py_func.__module__]
    if any(function.stats.cache_misses for function in ours):  # then what they called has signatures too
        os.execv(sys.executable, sys.orig_argv)
    for function in ours:
        for signature in function.signatures:
            calls.append(call := spelled(function.py_func, signature, definitions))
            assert read(call, definitions) == (function, signature), f"{call} cannot be read back"
    Path(output).write_text(json.dumps([calls, definitions]))


def main() -> None:
    jobs, definitions = {job: set() for job in JOBS}, {}
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(Path(sample.__file__).with_name("treebank.mrg"), Path(folder, "trees.mrg"))
        for name, text in FILES.items():
            Path(folder, name).write_text(text, "utf-8")
        for job, lines in JOBS.items():
            for line in lines:
                command = [sys.executable, Path(__file__).resolve(), "calls.json", *line.split(), "--quiet"]
                subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
                calls, used = json.loads(Path(folder, "calls.json").read_text())
                jobs[job].update(calls)
                definitions |= used
    jobs["rest"].difference_update(*(calls for job, calls in jobs.items() if job != "rest"))

    def size(text: str) -> int:
        """The number of arrays that are passed, which is a fair guess at the time to compile."""
        names = re.findall(r"\w+_[0-9a-f]{8}", text)
        return text.count("[:") + sum(size(definitions[name]) for name in names)

    lines = [HEADER, "", "[jobs]"]
    for job, calls in jobs.items():
        ordered = sorted(calls, key=lambda call: (-size(call), call))
        lines += [f"{job} = [", *(f"    {json.dumps(call)}," for call in ordered), "]"]
    lines += ["", "[definitions]", *(f"{name} = {json.dumps(text)}" for name, text in sorted(definitions.items()))]
    CALLS.write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    record(*sys.argv[1:]) if sys.argv[1:] else main()
