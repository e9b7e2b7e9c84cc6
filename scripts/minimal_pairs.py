"""Makes minimal pairs from development trees, to tune a mix on without touching a test set such as BLiMP.

    python scripts/minimal_pairs.py TRAIN DEV > pairs.tsv
    treelet-lm pairs MODEL pairs.tsv --tokenized

Each pair is a short clause of DEV, and the same with one error of grammar. TRAIN supplies word forms. Both are
untransformed Penn trees. The errors are made by rule, so a few good sentences are odd and a few bad ones pass.
"""

import argparse
import random
from collections.abc import Iterator

from nltk import Tree
from pairs.clauses import Token, clauses_in
from pairs.errors import KINDS, Source
from pairs.lexicon import Lexicon

from treelet_lm.corpus.treebank import read_trees
from treelet_lm.corpus.writing import to_nltk


def trees_of(path: str) -> Iterator[Tree]:
    """With capitals on names only, so that a first word can move."""
    for batch in read_trees(path):
        for tree in to_nltk(batch):
            for node in tree.subtrees(lambda node: isinstance(node[0], str)):
                if not node.label().startswith("NNP") and node[0].istitle() and node[0] != "I":
                    node[0] = node[0].lower()
            yield tree


def sentence_of(tokens: list[Token]) -> str:
    text = " ".join(word for word, _ in tokens)
    return text[0].upper() + text[1:] + ("" if text.endswith(("?", ".")) else " .")


def minimal_pairs(train: str, dev: str, most: int, seed: int) -> Iterator[tuple[str, str, str]]:
    """Up to `most` of each kind: the good sentence, the bad one, and the kind."""
    lexicon, rng = Lexicon(trees_of(train)), random.Random(seed)
    clauses = [clause for tree in trees_of(dev) for clause in clauses_in(tree)]
    subjects = [clause.subject._replace(after=[]) for clause in clauses]
    source = Source(lexicon, rng, [phrase for phrase in subjects if lexicon.uses["says", phrase.head]] or subjects)
    for name, make in KINDS.items():
        made = filter(None, (make(clause, source) for clause in rng.sample(clauses, len(clauses))))
        distinct = dict.fromkeys((sentence_of(good), sentence_of(bad)) for good, bad in made if good != bad)
        yield from ((good, bad, name) for good, bad in list(distinct)[:most])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train")
    parser.add_argument("dev")
    parser.add_argument("--most", type=int, default=400, help="pairs of each kind")
    parser.add_argument("--seed", type=int, default=0)
    print("good\tbad\tgroup")
    for row in minimal_pairs(**vars(parser.parse_args())):
        print("\t".join(row))


if __name__ == "__main__":
    main()
