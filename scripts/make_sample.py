"""Writes the treebank that `treelet-lm demo` trains on: python scripts/make_sample.py [OUTPUT]

It holds the trees of sample/written.mrg, spread among trees from the template grammar in sample/.
"""

import random
import re
import sys
from pathlib import Path

from sample.sentences import sentence

TREES = 3000
SEED = 2012
MOST_WORDS = 24
HEADER = "# Model-labelled and mostly built from templates, by scripts/make_sample.py. For the demo only."
SCRIPTS = Path(__file__).parent


def words_of(tree: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in re.findall(r"\((?!-NONE-)\S+ ([^()\s]+)\)", tree))


def sample_trees() -> list[str]:
    lines = (SCRIPTS / "sample" / "written.mrg").read_text("utf-8").splitlines()
    by_words = {words_of(line): line for line in lines if not line.startswith("#")}
    generator = random.Random(SEED)
    while len(by_words) < TREES:
        tree = sentence(generator)
        if len(words_of(tree)) <= MOST_WORDS:
            by_words.setdefault(words_of(tree), tree)
    return sorted(by_words.values(), key=lambda _: generator.random())


if __name__ == "__main__":
    output = Path(sys.argv[1]) if sys.argv[1:] else SCRIPTS.parent / "treelet_lm" / "sample" / "treebank.mrg"
    output.write_text("\n".join([HEADER, *sample_trees(), ""]), "utf-8", newline="\n")
