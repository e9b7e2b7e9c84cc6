"""From what a caller holds, a line or a list of tokens, to the tokens that a model scores."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.language.normalise import normalise
from treelet_lm.language.tokenise import Style, direct_double_quotes, split_tokens, tokenise
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.strings import Strings

Sentence = str | Sequence[str]  # a line of text, or its tokens

_SURROGATE = re.compile("[\ud800-\udfff]")  # as `surrogateescape` leaves for bytes that are not UTF-8


def tokens_of(sentence: Sentence, style: Style, tokenized: bool) -> list[str]:
    """Tokens that are never empty, and hold no ASCII white space. A list is never cut up further."""
    if isinstance(sentence, str):
        line = _encodable(sentence)
        return split_tokens(line) if tokenized else tokenise(line, style)
    tokens = _listed(sentence)
    if tokenized or not tokens:
        return tokens
    direct_double_quotes(tokens)
    return normalise("\n".join(tokens)).split("\n")


def text_of(sentence: Sentence, tokens: list[str]) -> str:
    """What a record shows of a sentence, on one line."""
    return _encodable(sentence).rstrip("\r\n").replace("\n", " ") if isinstance(sentence, str) else " ".join(tokens)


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
