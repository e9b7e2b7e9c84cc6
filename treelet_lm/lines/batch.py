"""A few lines of text, looked up together since that work holds Python's lock, and their records."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count, pairwise
from typing import TypeVar

import numpy as np

from treelet_lm.events.vocabulary import SENTENCE_END, Vocabulary
from treelet_lm.lines.records import EMPTY, NO_PARSE, OK, TOO_LONG, Record, records_of
from treelet_lm.lines.sentences import Sentence, Tokens, sentences_of, text_of
from treelet_lm.lines.settings import Settings
from treelet_lm.modelfile.contents import Contents
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.scoring.fluency import log_divisors
from treelet_lm.scoring.given import WordTotals
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.parallel import batched, ordered_map, up_to_failure
from treelet_lm.support.strings import Strings

Result = TypeVar("Result")
Bursts = Iterable[Iterable[Sentence]]  # each group of lines is finished before the next is asked for


class Lines:
    """Each line is the tokens of each of its sentences; a blank line has no sentence. Logarithms are natural."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        tokens: list[list[Tokens]],
        texts: Sequence[str] = (),
        first: int = 1,
        longest: float = MAX_WORDS,
    ) -> None:
        self.texts, self.first = texts or [""] * len(tokens), first  # what records show, and the first one's number
        self.vocabulary, self.tokens, self.sentences = vocabulary, tokens, list(chain.from_iterable(tokens))
        self.line_of = np.arange(len(tokens)).repeat(list(map(len, tokens)))  # per sentence
        self.starts = starts_of(list(map(len, self.sentences)))  # of each sentence among the words
        self.is_too_long = np.diff(self.starts) > longest
        self.parsable = np.flatnonzero(~self.is_too_long)  # the sentences to score
        self.words = Strings.of(chain.from_iterable(self.sentences))
        self.encoded = vocabulary.encode(self.words)
        self.is_unknown = self.encoded.ids < vocabulary.first_word
        self.unigram = vocabulary.log_unigram(self.encoded.ids) + self.encoded.spelling
        self.end_unigram = vocabulary.log_unigram(np.array([SENTENCE_END]))[0]

    def of_parsable(self, values: Array) -> list[Array]:
        """Values that the words have, for each sentence to score."""
        pieces = [values[begin:end] for begin, end in pairwise(self.starts.tolist())]
        return [pieces[at] for at in self.parsable]

    def spelling(self) -> Array:
        """For each sentence to score, the log probability of its unknown words' letters."""
        return np.add.reduceat(self.encoded.spelling, self.starts[:-1])[self.parsable]

    def records(self, logs: Array, errors: Array | float = np.nan, trees: Array | int = 0) -> list[Record]:
        """From each scored sentence's log probability or NaN, its standard error, and how many trees it sums."""

        def summed(values: Array | float, sentences: Array | slice = slice(None)) -> Array:
            lines = self.line_of[sentences]
            return np.bincount(lines, np.broadcast_to(values, len(lines)), len(self.texts))

        per_word = self.is_unknown.astype(np.int64), self.encoded.spelling, self.unigram
        oovs, spelling, unigram = (summed(np.add.reduceat(values, self.starts[:-1])) for values in per_word)
        words, sentences, logs = summed(np.diff(self.starts)), summed(1), summed(logs, self.parsable)
        failures = [words == 0, summed(self.is_too_long) > 0, np.isnan(logs)]
        starts = starts_of(words[words > 0].astype(np.int64))
        divisors = np.zeros(len(self.texts))
        divisors[words > 0] = log_divisors(
            self.vocabulary, self.words, self.encoded, np.arange(starts[-1]), starts, sentences[words > 0], self.unigram
        )
        return records_of(
            self.texts,
            np.select(failures, [EMPTY, TOO_LONG, NO_PARSE], OK).tolist(),
            WordTotals(words, oovs, spelling, unigram + sentences * self.end_unigram),
            logs,
            divisors,
            first=self.first,
            sentences=sentences,
            errors=np.sqrt(summed(np.square(errors), self.parsable)),
            trees=summed(trees, self.parsable),
        )


def in_batches(
    work: Callable[[Lines], Result],
    contents: Contents,
    bursts: Bursts,
    settings: Settings,
    size: int,
    jobs: int | None,
    first: int = 1,
) -> Iterator[Result]:
    """What `work` makes of each `size` lines, in order and on all cores. Lines are numbered from `first`."""
    longest, numbers = math.inf if settings.method == "given" else MAX_WORDS, count(first)

    def task(numbered: list[tuple[Sentence, int]]) -> Result:
        tokens = [sentences_of(line, contents.tokeniser, settings) for line, _ in numbered]
        texts = [text_of(line, own) for (line, _), own in zip(numbered, tokens, strict=True)]
        return work(Lines(contents.vocabulary, tokens, texts, numbered[0][1], longest))

    for burst in bursts:
        numbered = zip(burst, numbers, strict=False)
        yield from up_to_failure(lambda lines: ordered_map(task, batched(lines, size), jobs), numbered)
