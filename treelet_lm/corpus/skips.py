"""Counting and reporting the trees that reading leaves out."""

from collections import Counter

from treelet_lm.corpus.chunk_trees import ParsedChunk, Skipped
from treelet_lm.corpus.skip_causes import CAUSES, NO_FORMS, NO_HEADS
from treelet_lm.errors import InputError
from treelet_lm.support.progress import log

_SHOWN = 5
# A file is refused when it has this many broken trees, and they are more than this share of its trees.
_ENOUGH_BROKEN = 20
_TOLERATED_SHARE = 0.25


class SkipReport:
    """Give it each parsed chunk in order with `add`, then call `finish`."""

    def __init__(self) -> None:
        self.causes: Counter[str] = Counter()
        self.further_parses = 0
        self._sound: Counter[str] = Counter()  # by source, as are the next two
        self._broken: Counter[str] = Counter()
        self._first_broken: dict[str, Skipped] = {}

    @property
    def skipped(self) -> int:
        return self.causes.total()

    def add(self, parsed: ParsedChunk) -> None:
        """Raises `InputError` once the share of broken trees shows that a file is no treebank."""
        self._sound.update(parsed.found)
        self.further_parses += parsed.further_parses
        for skip in parsed.skipped:
            if skip.is_broken:
                self._broken[skip.source] += 1
                self._first_broken.setdefault(skip.source, skip)
        for source in parsed.found:
            broken, sound = self._broken[source], self._sound[source]
            if broken >= _ENOUGH_BROKEN and broken > _TOLERATED_SHARE * (broken + sound):
                raise _refusal(self._first_broken[source], broken, sound)
        for skip in parsed.skipped[: max(0, _SHOWN - self.skipped)]:
            log.warning("%s; skipped.", skip)
        self.causes.update(skip.cause for skip in parsed.skipped)

    def finish(self) -> None:
        """Log the totals. Raises `InputError` if most trees were broken."""
        broken, sound = self._broken.total(), self._sound.total()
        if broken > sound:
            raise _refusal(next(iter(self._first_broken.values())), broken, sound)
        if self.skipped:
            causes = "; ".join(f"{cause}: {count:,}" for cause, count in self.causes.most_common())
            total = self.skipped + self._sound.total()
            log.warning("Skipped %s of %s trees (%s).", f"{self.skipped:,}", f"{total:,}", causes)
        if self.further_parses:
            log.info("Took the first tree of each k-best list, leaving out %s.", f"{self.further_parses:,}")


def _refusal(first: Skipped, broken: int, sound: int) -> InputError:
    if first.cause == CAUSES[NO_HEADS]:
        return InputError(f"{first}.\nThis file has no heads, and so no trees; to train on its words, add --parser.")
    if first.cause == CAUSES[NO_FORMS]:
        return InputError(f"{first}.\nThis treebank comes without its text; its own notes should say how to add that.")
    return InputError(
        f"{first}.\nWith {broken:,} of {broken + sound:,} trees broken, this is not a treebank that can be read; "
        "mend the file, or leave it out with --exclude."
    )
