"""How much work some files hold, for the progress bar. A pipe has no size, so its bar has no total."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import TypeVar

from treelet_lm.corpus.sources import Source
from treelet_lm.support.parallel import up_to_failure
from treelet_lm.support.progress import expect

Item = TypeVar("Item", bound=Sized)

_UNITS_AHEAD, _LENGTH_AHEAD = 12_000, 1 << 22


def are_files(sources: list[Source]) -> bool:
    return all(source.is_file for source in sources)


def expect_all_of(sources: list[Source], taken: Callable[[], int] = lambda: 0) -> None:
    """Estimate the bar's total from the share of the bytes that has been read, and the units done or `taken`."""
    if not are_files(sources):
        return
    sizes = [source.path.stat().st_size for source in sources if source.path]

    def total(done: int) -> int:
        read = sum(size if one.checksum else one.position for one, size in zip(sources, sizes, strict=True))
        return read and max(done, taken()) * sum(sizes) // read

    expect(total)


def counted_ahead(
    sources: list[Source], items: Iterable[Item], units: Callable[[Item], int] = lambda _: 1
) -> Iterator[Item]:
    """The same items, for slow work. Many are read ahead, since one block of a file may hold minutes of it."""
    taken = 0

    def delayed(stream: Iterator[Item]) -> Iterator[Item]:
        nonlocal taken
        expect_all_of(sources, lambda: taken)
        waiting, length = deque[Item](), 0
        for item in stream:
            waiting.append(item)
            taken, length = taken + units(item), length + len(item)
            if taken > _UNITS_AHEAD or length > _LENGTH_AHEAD:
                yield waiting.popleft()
        yield from waiting

    return up_to_failure(delayed, items) if are_files(sources) else iter(items)
