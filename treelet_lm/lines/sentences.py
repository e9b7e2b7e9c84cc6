"""From what a caller holds, a line or a list of tokens, to the tokens that a model scores."""

import re
from collections.abc import Container, Iterable, Sequence
from itertools import chain

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.language.plain import split_tokens
from treelet_lm.language.tokeniser import Tokeniser
from treelet_lm.lines.settings import Settings
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.strings import Strings

Tokens = list[str]
Sentence = str | Sequence[str]  # a line of text, or its tokens

_SURROGATE = re.compile("[\ud800-\udfff]")  # as `surrogateescape` leaves for bytes that are not UTF-8
_STOP_AFTER_WORD = re.compile(r"\w[.?!]\W{0,4}$")


def tokens_of(sentence: Sentence, tokeniser: Tokeniser, tokenized: bool) -> Tokens:
    """Of one sentence. They are never empty, and hold no ASCII white space. A list is never cut up further."""
    if isinstance(sentence, str):
        return tokeniser.tokens(_encodable(sentence), tokenized)
    return tokeniser.respelled(_listed(sentence))


def sentences_of(line: Sentence, tokeniser: Tokeniser, settings: Settings) -> list[Tokens]:
    """The tokens of each sentence of a line. Only text is split, and a blank line has no sentence."""
    pieces: Sequence[Sentence] = tokeniser.sentences(line) if settings.splits and isinstance(line, str) else [line]
    return [tokens for piece in pieces if (tokens := tokens_of(piece, tokeniser, settings.tokenized))]


def as_line(sentence: Sentence) -> str:
    return _encodable(sentence) if isinstance(sentence, str) else " ".join(_listed(sentence))


def text_of(line: Sentence, sentences: list[Tokens]) -> str:
    """What a record shows of a line."""
    if isinstance(line, str):
        return _encodable(line).rstrip("\r\n").replace("\n", " ")
    return " ".join(chain.from_iterable(sentences))


def single(sentence: Sentence, known: Container[str]) -> Sentence:
    """For calls that take one sentence: refuses a list whose items are sentences, and no `known` tokens."""
    if isinstance(sentence, str | bytes) or is_tree(sentence) or not isinstance(sentence, Iterable):
        return sentence
    items = list(sentence)
    strange = [item for item in items if isinstance(item, str) and not item.isalnum() and item not in known]
    spaced = [item for item in strange if " " in item.strip()]
    stopped = list(filter(_STOP_AFTER_WORD.search, strange))
    is_nested = any(isinstance(item, list | tuple) for item in items)
    if is_nested or 2 * len(spaced) > len(items) or set(spaced) & set(stopped) or len(stopped) == len(items) > 1:
        raise InputError(
            f"this looks like a list of sentences, where a list is one sentence's tokens: {items!r:.60}; "
            "give it to score_batch, or pass one sentence at a time"
        )
    return items


def is_parsable(tokens: list[str]) -> bool:
    return 0 < len(tokens) <= MAX_WORDS


def leaves_of_lists(sentences: list[list[str]], sizes: list[int]) -> tuple[Strings, Array]:
    """For k-best lists of these sizes: the distinct words, and each leaf's index among them."""
    words, ids = Strings.of(chain.from_iterable(sentences)).distinct()
    pieces = np.split(ids, starts_of(list(map(len, sentences)))[1:-1])
    return words, np.concatenate([piece for piece, size in zip(pieces, sizes, strict=True) for _ in range(size)])


def many(sentences: Iterable[Sentence]) -> Iterable[Sentence]:
    """A string or a tree is one sentence, though it could be iterated."""
    return [sentences] if isinstance(sentences, str | bytes) or is_tree(sentences) else sentences  # type: ignore[list-item]


def is_tree(sentence: object) -> bool:
    return hasattr(sentence, "leaves")


def _listed(sentence: Sequence[str]) -> list[str]:
    if is_tree(sentence):
        sentence = [word for word, tag in sentence.pos() if tag != "-NONE-"]  # type: ignore[attr-defined]
    try:
        tokens = list(sentence)
        line = " ".join(tokens)
    except TypeError:
        raise InputError(f"a sentence is a str or a list of str, and this is neither: {sentence!r:.60}") from None
    if line.isprintable() and line.split() == tokens:
        return tokens
    # As in a tree's leaf, a space within a token becomes one that does not break.
    return [joined for token in tokens if (joined := "\u00a0".join(split_tokens(_encodable(token))))]


def _encodable(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
