"""Learning phrases pass by pass, and applying them."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from treelet_lm.corpus.progress_totals import expect_all_of
from treelet_lm.corpus.sources import Inputs, find_sources
from treelet_lm.errors import SettingError
from treelet_lm.phrases.blocks import Spool, read_blocks
from treelet_lm.phrases.counting import Counts
from treelet_lm.phrases.joining import joined
from treelet_lm.phrases.scorers import SCORERS, THRESHOLDS
from treelet_lm.phrases.table import PhraseTable
from treelet_lm.support.files import PathLike
from treelet_lm.support.parallel import started, usable_cores
from treelet_lm.support.progress import log, progress


class Learned(NamedTuple):
    table: PhraseTable
    text: Iterator[bytes]  # the input with its phrases joined, as blocks of UTF-8, made on demand


def learn_phrases(
    inputs: Inputs,
    *,
    passes: int = 4,
    threshold: float | None = None,
    min_count: int = 2,
    scorer: str = "npmi",
    strongest_first: bool = False,
    encoding: str = "utf-8",
    exclude: Iterable[str] | None = (),
    input_format: str | None = None,
    temp_dir: PathLike | None = None,
    jobs: int | None = None,
) -> Learned:
    """Find phrases of up to 2 ** passes words. Each pass counts the text as the one before left it."""
    threshold = _checked_threshold(scorer, threshold)
    if passes < 1 or min_count < 1:
        raise SettingError("--passes and --min-count must be at least 1")
    sources = find_sources(inputs, exclude, encoding)
    text = read_blocks(sources, input_format)
    found, size = [], None
    for number in range(1, passes + 1):
        counts, spool = Counts(), Spool(temp_dir)
        with progress(f"Pass {number}", "bytes", size) as advance:
            expect_all_of(sources)
            size = 0  # the next pass reads about as much
            counted = started(lambda: None, now=False)
            for block in spool.record(text):  # each is read while the one before it is counted
                counted()
                counted = started(partial(counts.add, block), (jobs or usable_cores()) > 1)
                advance(len(block))
                size += len(block)
            counted()
        phrases = counts.phrases(SCORERS[scorer], threshold, min_count)
        log.info(f"Pass {number}: tokens {counts.total:,}, phrases {phrases.pairs.size:,}.")
        text = spool.replay()
        if not phrases.pairs.size:
            break
        found.append(phrases)
        text = joined(text, phrases, strongest_first)
    if not found:
        log.warning("No phrase was found. Tokens must be split by spaces, and pairs seen --min-count times.")
    return Learned(PhraseTable(found), text)


def apply_phrases(
    table: PhraseTable,
    inputs: Inputs,
    *,
    strongest_first: bool = False,
    encoding: str = "utf-8",
    exclude: Iterable[str] | None = (),
    input_format: str | None = None,
) -> Iterator[bytes]:
    """The input with the table's phrases joined, as blocks of UTF-8."""
    text = read_blocks(find_sources(inputs, exclude, encoding), input_format)
    for phrases in table.passes:
        text = joined(text, phrases, strongest_first)
    return text


def _checked_threshold(scorer: str, threshold: float | None) -> float:
    if scorer not in SCORERS:
        raise SettingError(f"--scorer is {' or '.join(SCORERS)}, not {scorer!r}")
    if threshold is None:
        return THRESHOLDS[scorer]
    if math.isnan(threshold) or (scorer == "npmi" and not -1 <= threshold <= 1):
        raise SettingError(f"--threshold {threshold:g}: NPMI lies in -1 to 1; larger thresholds suit --scorer word2vec")
    return threshold
