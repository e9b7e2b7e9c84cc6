"""The two lists of words that the transforms consult. A model stores both."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.language.normalise import normalise
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike
from treelet_lm.support.reporting import log
from treelet_lm.support.strings import Lexicon, Strings
from treelet_lm.transforms.head_rules import head_words
from treelet_lm.transforms.nodes import NOUNS, phrases, tags
from treelet_lm.trees import Trees

LEARN = "learn"

_ONE_WORD = re.compile(r'[,;]|[^\x00- ,;"]+')


@dataclass(frozen=True)
class WordLists:
    """Both are sorted and in lower case, and match a word in any case."""

    temporal_nouns: tuple[str, ...]
    closed_class: tuple[str, ...]  # the only words that may be written into labels

    @staticmethod
    @functools.cache
    def shipped() -> "WordLists":
        folder = Path(__file__).parent
        return WordLists(_read(folder / "temporal_nouns.txt"), _read(folder / "closed_class.txt"))


def word_lists(temporal_nouns: PathLike | None, treebank: Callable[[], Iterator[Trees]]) -> WordLists:
    """The shipped lists, with the temporal nouns of a file instead, or "learn" for those of `treebank()`."""
    shipped = WordLists.shipped()
    if temporal_nouns is None:
        return shipped
    nouns = _learn_temporal_nouns(treebank()) if temporal_nouns == LEARN else _read(Path(temporal_nouns))
    return WordLists(nouns, shipped.closed_class)


def places_in(listed: tuple[str, ...], words: Strings) -> Array:
    """int32 per word: where it is in `listed` once lower-cased, or -1."""
    return _lexicon(listed).find(words.rewritten(str.lower))


@functools.lru_cache(maxsize=16)
def _lexicon(listed: tuple[str, ...]) -> Lexicon:
    return Lexicon.of(Strings.of(listed))


def _tidied(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(normalise("\n".join(words)).lower().split("\n"))))


def _learn_temporal_nouns(treebank: Iterator[Trees]) -> tuple[str, ...]:
    found: set[str] = set()
    for trees in treebank:
        heads = head_words(trees)[trees.temporal & phrases(trees, "NP")]
        nouns = heads[tags(trees, *NOUNS)[heads]]
        found.update(trees.words.take(np.unique(trees.word[nouns])).tolist())
    if not found:
        raise InputError(
            "cannot learn temporal nouns: no noun heads an NP-TMP in these trees, as is usual in parser "
            "output; leave out --temporal-nouns to use the shipped list, or give it a file"
        )
    learned = _tidied(found)
    log.info("Learned %s temporal nouns.", f"{len(learned):,}")
    return learned


def _read(path: Path) -> tuple[str, ...]:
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
    return _tidied(words)
