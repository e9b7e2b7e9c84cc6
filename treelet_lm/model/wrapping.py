"""Text that is wrapped at a fixed width, whose lines are no sentences."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from treelet_lm.corpus.paragraphs import is_wrapped, plain_paragraphs
from treelet_lm.model.sentences import Sentence
from treelet_lm.support.reporting import log

Bursts = Iterator[Iterable[Sentence]]  # lines, in lists of those that arrived together; or sentences, not in a list

_LINES_JUDGED = 1000
_STOPS = (".", "?", "!")


def with_wrapping_undone(bursts: Bursts, name: str) -> Bursts:
    """Paragraphs in place of lines, if the first lines show wrapping. Whole sentences do not wait for that."""
    for burst in bursts:
        if not isinstance(burst, list) or all(line.rstrip().endswith(_STOPS) or not line for line in burst):
            yield burst
            continue
        lines: Iterator[str] = chain(burst, chain.from_iterable(bursts))  # type: ignore[arg-type]
        head = list(islice(lines, _LINES_JUDGED))
        if is_wrapped(head):
            log.info("%s: joining lines that are wrapped at a fixed width; --split lines keeps them apart.", name)
            yield plain_paragraphs(chain(head, lines))
        else:
            yield chain(head, lines)


def with_wrapping_reported(bursts: Bursts, name: str) -> Bursts:
    """The same lines, none of them held back."""
    head: list[str] = []
    for burst in bursts:
        head += burst[:_LINES_JUDGED] if isinstance(burst, list) else []
        if seems_wrapped := is_wrapped(head):
            log.warning(
                "%s: the text seems wrapped at a fixed width, so that its lines are not whole sentences. "
                "Pass it through `treelet-lm tokenize`, which joins them, or give --split lines if they are whole.",
                name,
            )
        yield burst
        if seems_wrapped or len(head) >= _LINES_JUDGED:
            break
    yield from bursts
