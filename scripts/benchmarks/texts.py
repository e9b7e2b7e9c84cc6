"""Sentences for the benchmarks, from text or from treebanks."""

from collections.abc import Iterable
from pathlib import Path

from treelet_lm.corpus.text import read_sentences
from treelet_lm.corpus.treebank import read_trees
from treelet_lm.language.hyphens import to_classic, tokenisation_of
from treelet_lm.language.plain import split_tokens
from treelet_lm.trees import Trees


def tokens_in(paths: Path | list[Path]) -> Iterable[list[str]]:
    """The words of each tree, or of each line of tokenised text."""
    return (split_tokens(one) if isinstance(one, str) else one for one in read_sentences(paths))


def classic_trees(path: Path) -> list[Trees]:
    """A treebank's batches, in classic tokenisation."""
    return [to_classic(trees) if tokenisation_of(trees) == "revised" else trees for trees in read_trees(path)]


def spread(items: list, count: int | None) -> list:
    """At most `count` items, evenly spaced."""
    return items[:: max(len(items) // count, 1)][:count] if count else items


def write_lines(sentences: Iterable[list[str]], path: Path) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(" ".join(tokens) + "\n" for tokens in sentences)
    return path
