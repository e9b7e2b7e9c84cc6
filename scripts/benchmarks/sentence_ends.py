"""How well sentence ends are found in the `# text` lines of a CoNLL-U file, joined by paragraph."""

from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path

from treelet_lm.corpus.sources import find_sources, read_lines
from treelet_lm.language.sentences import split_sentences


def run(treebank: Path) -> dict[str, float]:
    """A paragraph starts at `# newpar` or `# newdoc`. The end of a paragraph is given, so it is not counted."""
    return scores(list(paragraphs_in(treebank)), split_sentences)


def paragraphs_in(treebank: Path) -> Iterator[list[str]]:
    sentences: list[str] = []
    for line in read_lines(find_sources(treebank)[0]):
        if line.startswith(("# newpar", "# newdoc")) and sentences:
            yield sentences
            sentences = []
        elif line.startswith("# text = "):
            sentences.append(line.removeprefix("# text = "))
    yield sentences


def scores(paragraphs: list[list[str]], split: Callable[[str], list[str]]) -> dict[str, float]:
    right = found = wanted = 0
    for sentences in paragraphs:
        theirs, ours = _ends(sentences), _ends(split(" ".join(sentences)))
        right, found, wanted = right + len(theirs & ours), found + len(ours), wanted + len(theirs)
    return {"f1": 200 * right / (found + wanted), "precision": 100 * right / found, "recall": 100 * right / wanted}


def _ends(sentences: list[str]) -> set[int]:
    """Counted in characters other than white space, and without the last."""
    return set(accumulate(len("".join(sentence.split())) for sentence in sentences[:-1]))
