"""Scoring many lines, a few at a time on each core."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, TypeVar

from treelet_lm.model.columns import Columns
from treelet_lm.model.given import given_columns, outside_batch_size, outside_columns, tree_chunks
from treelet_lm.model.lines import Lines
from treelet_lm.model.sentences import Sentence, text_of
from treelet_lm.model.settings import Settings
from treelet_lm.model.sums import own_columns
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.support.parallel import batched, ordered_map, up_to_failure

if TYPE_CHECKING:
    from treelet_lm.model.model import Model

Result = TypeVar("Result")

LINES_A_TASK, _LISTS_A_TASK = 32, 8  # k-best lists and samples gain nothing from being scored together


def columns_of(
    model: "Model", lines: Iterable[Sentence], settings: Settings, jobs: int | None = None, first: int = 1
) -> Iterator[Columns]:
    """Records numbered from `first`. Under the method given, the lines are trees."""
    model.prepare(settings)
    if settings.method == "given":
        return up_to_failure(lambda trees: given_columns(model, tree_chunks(model, trees), settings, True, jobs), lines)
    method, size = own_columns, _LISTS_A_TASK if settings.method in ("kbest", "sample") else LINES_A_TASK
    if settings.parser:
        method, size = outside_columns, outside_batch_size(model.outside_parser(settings.parser), settings.k)
    return in_batches(model, partial(method, model, settings), lines, settings, size, jobs, first)


def in_batches(
    model: "Model",
    work: Callable[[Lines], Result],
    lines: Iterable[Sentence],
    settings: Settings,
    size: int,
    jobs: int | None,
    first: int = 1,
) -> Iterator[Result]:
    """What `work` makes of each `size` lines, in order."""
    longest = math.inf if settings.method == "given" else MAX_WORDS

    def task(numbered: tuple[int, list[Sentence]]) -> Result:
        number, some = numbered
        tokens = [model.cut(line, settings) for line in some]
        return work(Lines(model.vocabulary, tokens, list(map(text_of, some, tokens)), number, longest))

    return up_to_failure(lambda items: ordered_map(task, zip(count(first, size), batched(items, size)), jobs), lines)
