"""Runs the README's examples, on files cut from the sample treebank."""

import os
import re
import subprocess
import sys
from pathlib import Path

from conftest import SAMPLE

from treelet_lm.corpus.treebank import parse_trees

ROOT = Path(__file__).parent.parent
# Setting up is how these tests came to run, and the download is stood in for. spaCy has tests of its own.
NOT_RUN = (
    "scripts/",
    "source",
    "python -m nltk.downloader",
    "pip install",
    "treelet-lm train text.txt --parser spacy:",
)


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)


def test_the_examples_run(tmp_path):
    trees = [line for line in SAMPLE.read_text("utf-8").splitlines(keepends=True) if line.startswith("(")]
    sentences = [" ".join(words) + "\n" for words in parse_trees("".join(trees[:30])).sentences()]
    files = {
        "nltk_data/corpora/treebank/combined/wsj_0001.mrg": trees[30:],
        "nltk_data/corpora/brown/ca01": ["The/at owls/nns hunt/vb ./.\n"],
        "nltk_data/corpora/brown/cats.txt": ["ca01 news\n"],
        "nltk_data/corpora/state_union/1945-Truman.txt": ["We waited.\n"],
        "nltk_data/corpora/gutenberg/austen-emma.txt": ["The owls hoot.\n"],
        "nltk_data/corpora/gutenberg/bible-kjv.txt": [],
        "french.jsonl.zst": ['{"text": "Les hiboux chassent."}\n'],
        "fr_sequoia-ud-train.conllu": [(ROOT / "tests/cases/languages/small.conllu").read_text("utf-8")],
        "test.txt": sentences[:10],
        "reference.txt": sentences[10:20],
        "system.txt": sentences[20:30],
    }
    for name, lines in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("".join(lines), "utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "NLTK_DATA": str(tmp_path / "nltk_data")}

    def run(*command):
        ran = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout

    lines = [line for block in blocks("sh") for line in block.splitlines() if not line.startswith(NOT_RUN)]
    printed = run("bash", "-e", "-o", "pipefail", "-c", "\n".join(lines))
    assert "1\tok\t5\t" in printed and "\tfell.\t" in printed and "perplexity" in printed
    assert all((tmp_path / name).stat().st_size for name in ("french.tlm", "report.html", "owls.html"))
    [python] = blocks("python")
    assert run(sys.executable, "-c", python + "print(*tree.leaves())") == "The owls hoot .\n"
