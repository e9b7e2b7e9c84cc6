"""Learning from a treebank's words and tags which classes are closed, and what shows an unknown word's tag."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from treelet_lm.labels import category
from treelet_lm.language.language import Heads, Language, Names, Words
from treelet_lm.language.learned_tokens import is_word
from treelet_lm.language.word_classes import script_of
from treelet_lm.support.arrays import Array
from treelet_lm.support.strings import Strings
from treelet_lm.trees import PHRASE, Trees

_NEW_WORDS = 0.03  # a tag is closed if less than this share of its tokens are words seen once
_MOST_CLOSED_WORDS, _LEAST_CLOSED_COUNT = 80, 20
_MOST_SCRIPTS, _MOST_SUFFIXES, _LONGEST_SUFFIX = 3, 30, 4
_LEAST_GAIN = 15  # of a suffix, in nats over all the rare words
_RARE = 2
_PLACEHOLDER = re.compile(
    r"(?i:(?:<|[_*]+|-LSB-)?(?:unk|oov)(?:>|[_*]+|-RSB-)?|<unk\S+>)|UNK(?![A-Z]{2})\S*|[_*@]*UNKNOWN[_*@]*|_RARE_"
)

TagCounts = dict[str, Counter[str]]  # by bare tag, how often each word has it


def totals_of(counted: Iterable[tuple[Any, int]]) -> Counter[Any]:
    """The sum of the counts of each key."""
    totals: Counter[Any] = Counter()
    for key, count in counted:
        totals[key] += count
    return totals


def with_unknown_words_apart(trees: Trees) -> Trees:
    """With a word of its own for each `<unk>` or the like, since each stands for a rare word."""
    is_placeholder = np.array([*(bool(_PLACEHOLDER.fullmatch(word)) for word in trees.words.tolist()), False])
    nodes = np.flatnonzero(is_placeholder[trees.word])
    return trees.with_words(nodes, Strings.of(f"<unk>{at}" for at in nodes))


def categories_of(trees: Trees) -> tuple[list[str], Array]:
    """The distinct bare categories, and for each node its index among them."""
    names, of_label = np.unique([category(label) for label in trees.labels], return_inverse=True)
    return names.tolist(), of_label[trees.label]


def tag_counts(trees: Trees) -> TagCounts:
    trees = with_unknown_words_apart(trees)
    leaves, words = np.flatnonzero(trees.word != PHRASE), trees.words.tolist()
    names, kind = categories_of(trees)
    pairs, counts = np.unique(kind[leaves] * len(words) + trees.word[leaves], return_counts=True)
    found: TagCounts = defaultdict(Counter)
    for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
        found[names[pair // len(words)]][words[pair % len(words)]] = count
    return dict(found)


def learn_words(tagged: TagCounts) -> Language:
    """A language with its word classes, and those parts of its heads that are about words."""
    letters = Counter("".join(word for words in tagged.values() for word in words))
    # Unicode leaves the dotted and the dotless i to the language.
    lower_case = {"I": "ı", "İ": "i"} if 20 * letters["ı"] > letters["i"] else {"İ": "i"}
    language = Language(words=Words(lower_case=lower_case))
    lowered = {
        tag: totals_of(zip(language.lowered("\n".join(words)).split("\n"), words.values(), strict=True))
        for tag, words in tagged.items()
    }
    punctuation = punctuation_in(tagged)
    closed = {tag for tag, words in lowered.items() if list(words.values()).count(1) < _NEW_WORDS * words.total()}
    frequent = sum((lowered[tag] for tag in sorted(closed | punctuation)), Counter()).most_common(_MOST_CLOSED_WORDS)
    rare = [(word, tag) for tag, words in lowered.items() for word in words if words[word] <= _RARE and word.isalpha()]
    classes = language.words._replace(
        closed_class=tuple(sorted(word for word, count in frequent if count >= _LEAST_CLOSED_COUNT)),
        suffixes=_suffixes(rare),
        scripts=_scripts([word for word, _ in rare]),
    )
    return language._replace(words=classes, heads=Heads(punctuation=punctuation, closed_tags=Names(closed)))


def punctuation_in(tagged: TagCounts) -> Names:
    """The tags whose tokens mostly have no letter or digit."""
    return Names(
        tag for tag, words in tagged.items() if 2 * sum(map(words.__getitem__, filter(is_word, words))) < words.total()
    )


def _scripts(words: list[str]) -> tuple[str, ...]:
    """The scripts without case in which many rare words start."""
    scripts = Counter(script_of(word[0]) for word in words if word[0].upper() == word[0].lower())
    return tuple(script for script, count in scripts.most_common(_MOST_SCRIPTS) if 50 * count > len(words))


def _suffixes(rare: list[tuple[str, str]]) -> tuple[str, ...]:
    """The endings that say most about a rare word's tag beyond what their own shorter ending says. Longest first."""
    pairs = Counter(
        (word[len(word) - size :], tag) for word, tag in rare for size in range(min(_LONGEST_SUFFIX + 1, len(word)))
    )
    totals, gains = totals_of((suffix, count) for (suffix, _), count in pairs.items()), defaultdict[str, float](float)
    for (suffix, tag), count in pairs.items():
        if suffix and totals[suffix] >= _LEAST_GAIN:
            gains[suffix] += count * math.log(count / totals[suffix] * totals[suffix[1:]] / pairs[suffix[1:], tag])
    best = sorted((suffix for suffix in gains if gains[suffix] >= _LEAST_GAIN), key=lambda one: (-gains[one], one))
    return tuple(sorted(best[:_MOST_SUFFIXES], key=lambda suffix: (-len(suffix), suffix)))
