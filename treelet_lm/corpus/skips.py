"""Counting and reporting the trees that reading leaves out."""

from collections import Counter

from treelet_lm.corpus.brackets import ParsedChunk, Skipped
from treelet_lm.errors import InputError
from treelet_lm.reporting import log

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
            broken, total = self._broken[source], self._broken[source] + self._sound[source]
            if broken >= _ENOUGH_BROKEN and broken > _TOLERATED_SHARE * total:
                raise InputError(
                    f"{self._first_broken[source]}.\nWith {broken:,} of {total:,} trees broken, this is "
                    "not a bracketed treebank; mend the file, or leave it out with --exclude."
                )
        for skip in parsed.skipped[: max(0, _SHOWN - self.skipped)]:
            log.warning("%s; skipped.", skip)
        self.causes.update(skip.cause for skip in parsed.skipped)

    def finish(self) -> None:
        """Log the totals. Raises `InputError` if there were broken trees and no others."""
        if self._first_broken and not self._sound.total():
            raise InputError(
                f"{next(iter(self._first_broken.values()))}, and no tree could be read; mend the file"
            )
        if self.skipped:
            causes = "; ".join(f"{cause}: {count:,}" for cause, count in self.causes.most_common())
            total = self.skipped + self._sound.total()
            log.warning("Skipped %s of %s trees (%s).", f"{self.skipped:,}", f"{total:,}", causes)
        if self.further_parses:
            log.info("Took the first tree of each k-best list, leaving out %s.", f"{self.further_parses:,}")
