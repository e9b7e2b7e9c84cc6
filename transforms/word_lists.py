"""What the transforms consult: a language, with its lists of words."""

import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.language.language import Heads, Language
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike
from treelet_lm.support.progress import log
from treelet_lm.support.strings import Lexicon, Strings
from treelet_lm.transforms.head_rules import head_words
from treelet_lm.transforms.nodes import NOUNS, phrases, tags
from treelet_lm.trees import Trees

LEARN = "learn"

_ONE_WORD = re.compile(r'[,;]|[^\x00- ,;"]+')


@dataclass(frozen=True)
class WordLists:
    """A language, and a quick way to find words in its lists."""

    language: Language

    def places_in(self, listed: tuple[str, ...], words: Strings, fold_case: bool = True) -> Array:
        """int32 per word: where it is in `listed`, once lower-cased if `fold_case`, or -1."""
        return _lexicon(listed).find(words.rewritten(self.language.lowered) if fold_case else words)


def with_temporal_nouns(
    language: Language, source: PathLike | None, treebank: Callable[[], Iterator[Trees]]
) -> Language:
    """With the temporal nouns of a file in place of its own, or under "learn" with those of `treebank()`."""
    if source is None:
        return language
    if source != LEARN:
        return language.with_temporal_nouns(_read(Path(source)))
    language = language.with_temporal_nouns(_learn_temporal_nouns(treebank(), language.heads))
    log.info("Learned %s temporal nouns.", f"{len(language.words.temporal_nouns):,}")
    return language


@functools.lru_cache(maxsize=16)
def _lexicon(listed: tuple[str, ...]) -> Lexicon:
    return Lexicon.of(Strings.of(listed))


def _learn_temporal_nouns(treebank: Iterator[Trees], heads: Heads) -> list[str]:
    found: set[str] = set()
    for trees in treebank:
        words = head_words(trees, heads)[trees.temporal & phrases(trees, "NP")]
        nouns = words[tags(trees, *NOUNS)[words]]
        found.update(trees.words.take(np.unique(trees.word[nouns])).tolist())
    if not found:
        raise InputError(
            "cannot learn temporal nouns: no noun heads an NP-TMP in these trees, as is usual in parser "
            "output; leave out --temporal-nouns to use the shipped list, or give it a file"
        )
    return list(found)


def _read(path: Path) -> list[str]:
    """One word a line. Blank lines and lines that start with # are passed over."""
    try:
        lines = [line.strip() for line in path.read_text("utf-8-sig").split("\n")]
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text; save it as that, one word a line") from None
    words = []
    for number, line in enumerate(lines, start=1):
        if line and not line.startswith("#"):
            if not _ONE_WORD.fullmatch(line):
                raise InputError(f"{path}, line {number}: {line[:40]!r} is not one word; give one word a line")
            words.append(line)
    if not words:
        raise InputError(f"{path}: has no words; give one word a line")
    return words
