"""Trees that a Python caller already holds."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from treelet_lm.corpus.chunks import CHUNK_BYTES, Chunk, Passage, chunks_of
from treelet_lm.corpus.cleaning import escaped
from treelet_lm.errors import InputError

_SOURCE = "<trees>"
_SYNTAX = re.compile(r"[()\s]", re.ASCII)
_CLOSE = object()


def chunks_of_nltk(
    trees: Iterable[Any], transforms_of: Callable[[str], str | None] = lambda _: None
) -> Iterator[Chunk]:
    """Chunks of `nltk.Tree`s or bracketed strings. A tree's "line" is its place among them, from 1.

    `transforms_of` a bracketed tree stands for the header of a file.
    """
    if isinstance(trees, str) or hasattr(trees, "label"):
        trees = [trees]
    texts = ((_bracketed(tree, place), place) for place, tree in enumerate(trees, 1))
    passages = (
        Passage(text.encode(errors="replace"), _SOURCE, place, transforms=transforms_of(text)) for text, place in texts
    )
    return chunks_of(passages, CHUNK_BYTES)


def _bracketed(tree: Any, place: int) -> str:
    """NLTK's own writer recurses, and does not escape brackets."""
    if isinstance(tree, str):
        return tree if tree.strip() else "(())"
    if not hasattr(tree, "label"):
        raise InputError(f"item {place} is a {type(tree).__name__}; give an nltk.Tree or a bracketed string")
    parts, pending = [], [tree]
    while pending:
        node = pending.pop()
        if node is _CLOSE:
            parts.append(")")
        elif hasattr(node, "label"):
            parts.append("(" + _escaped(node.label()))
            pending.append(_CLOSE)
            pending.extend(reversed(node))
        elif isinstance(node, tuple) and len(node) == 2:  # a chunker's (word, tag)
            parts.append(f"({_escaped(node[1])} {_escaped(node[0])})")
        else:
            parts.append(" " + _escaped(node))
    return "".join(parts)


def _escaped(token: Any) -> str:
    text = str(token)
    return escaped(text.replace("\n", " ")) if _SYNTAX.search(text) else text
