"""A Kneser-Ney n-gram model from the one estimator, as KenLM's `lmplz` defines it. It is built in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from treelet_lm.corpus.chunks import read_chunks
from treelet_lm.corpus.progress_totals import expect_all_of
from treelet_lm.corpus.sources import Inputs, Source, find_sources, is_treebank
from treelet_lm.corpus.text import sentence_bursts
from treelet_lm.corpus.treebank import parse_chunks
from treelet_lm.errors import InputError, SettingError
from treelet_lm.estimation.kneser_ney import Table, discounts_of
from treelet_lm.estimation.trie import ABSENT, COUNT
from treelet_lm.estimation.trie_builder import TALLIED
from treelet_lm.events.vocabulary import SENTENCE_END, SENTENCE_START, Vocabulary
from treelet_lm.language.tokeniser import Tokeniser, tokeniser_for
from treelet_lm.lines.sentences import Sentence, tokens_of
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.files import PathLike
from treelet_lm.support.parallel import batched
from treelet_lm.support.progress import log, tracked
from treelet_lm.support.strings import Lexicon, Strings
from treelet_lm.training.inputs import read_vocabulary

START_WORD, END_WORD = "<s>", "</s>"
MAX_ORDER = 12

_SENTENCES_AT_ONCE = 20_000

Batch = tuple[Strings, Array, Array]  # distinct words; each token's index among them; each sentence's length


@dataclass(frozen=True)
class NgramModel:
    """An event is the previous word, the one before it and so on, and lastly the outcome.

    History ends at one SENTENCE_START, and then is ABSENT. The outcomes are the ids from SENTENCE_END on.
    """

    order: int
    vocabulary: Vocabulary  # closed: any other word is <unk>
    table: Table
    events: Array  # uint32 (order, tokens): those of the training text

    @property
    def outcomes(self) -> int:
        return len(self.vocabulary) - SENTENCE_END

    def probabilities(self, events: Array) -> Array:
        return self.table.probabilities(events, np.arange(self.order), self.outcomes)

    def score(self, tokens: list[str]) -> float:
        """The log10 probability of a sentence, with its end."""
        events = _events(self.vocabulary.ids(Strings.of(tokens)), np.array([len(tokens)]), self.order)
        return float(np.log10(self.probabilities(events), dtype=np.float64).sum())


def train_ngram(
    inputs: Inputs,
    order: int = 5,
    *,
    vocab: PathLike | Iterable[str] | None = None,
    lowercase: bool = False,
    tokenized: bool = False,
    input_format: str | None = None,
    encoding: str = "utf-8",
    exclude: Iterable[str] | None = (),
    jobs: int | None = None,
) -> NgramModel:
    """From files of text, one sentence a line, or from the words of treebanks."""
    sources = find_sources(inputs, exclude, encoding)
    fixed = None if vocab is None else read_vocabulary(vocab, encoding, lowercase, tokenized)
    return _estimated(_read(sources, tokenized, input_format, jobs), order, fixed, lowercase)


def ngram_of(sentences: Iterable[Sentence], order: int = 5, *, tokenized: bool = False) -> NgramModel:
    """From lines or lists of tokens."""
    return _estimated(_batches(sentences, tokenized), order, None, False)


def _read(sources: list[Source], tokenized: bool, input_format: str | None, jobs: int | None) -> Iterator[Batch]:
    expect_all_of(sources)
    banks = [source for source in sources if is_treebank(source, input_format)]
    for parsed in parse_chunks(read_chunks(banks), words_only=True, jobs=jobs):
        leaves, starts = parsed.trees.leaves()
        yield parsed.trees.words, leaves, np.diff(starts)
    texts = (source for source in sources if not is_treebank(source, input_format))
    bursts = (burst for source in texts for burst in sentence_bursts(source, input_format))
    yield from _batches(chain.from_iterable(bursts), tokenized)


def _batches(sentences: Iterable[Sentence], tokenized: bool) -> Iterator[Batch]:
    blanks, tokeniser = 0, Tokeniser() if tokenized else None
    for some in batched(sentences, _SENTENCES_AT_ONCE):
        tokeniser = tokeniser or tokeniser_for(some)
        lists = [_unmarked(tokens_of(sentence, tokeniser, tokenized)) for sentence in some]
        lengths = np.array([len(tokens) for tokens in lists if tokens], np.int64)
        blanks += len(lists) - len(lengths)
        yield *Strings.of(chain.from_iterable(lists)).distinct(), lengths
    if blanks:
        log.info("Left out the blank lines: %s.", f"{blanks:,}")


def _unmarked(tokens: list[str]) -> list[str]:
    """Text for other n-gram tools may spell out where its sentences start and end."""
    return tokens[tokens[:1] == [START_WORD] : -1 if tokens[-1:] == [END_WORD] else None]


def _estimated(batches: Iterable[Batch], order: int, fixed: Strings | None, lowercase: bool) -> NgramModel:
    if not 1 <= order <= MAX_ORDER:
        raise SettingError(f"the order must lie between 1 and {MAX_ORDER}")
    words, tokens, lengths = _joined(batches, lowercase)
    counts = np.bincount(tokens, minlength=words.size)
    if fixed is None:
        is_marker = Lexicon.of(Strings.of([START_WORD, END_WORD])).find(words) >= 0
        fixed = words.take(np.flatnonzero((counts > 0) & ~is_marker))
    vocabulary = Vocabulary.learn(words, counts, len(lengths), 1, fixed, lowercase)
    events = _events(vocabulary.ids(words).take(tokens), lengths, order)
    table = Table.estimate(events, np.arange(order), [len(vocabulary)] * order)
    discounts, fallbacks = discounts_of(_tallies_of_lmplz(table, events), whole=True)
    if fallbacks:
        orders = ", ".join(str(level + 1) for level in fallbacks)
        log.info("The counts give no discounts for order %s, which took 0.5, 1 and 1.5.", orders)
    return NgramModel(order, vocabulary, table._replace(discounts=discounts), events)


def _tallies_of_lmplz(table: Table, events: Array) -> Array:
    """`lmplz` tallies the last n-gram of each lower order by its plain count, which matters on very little text.

    It numbers words as they first appear, and sorts n-grams from their last word back.
    """
    order, tallies = len(events), table.tallies.copy()
    rank = np.full(events.max() + 1, events.shape[1])
    np.minimum.at(rank, events[-1], np.arange(events.shape[1]))
    rank[[SENTENCE_START, SENTENCE_END]] = -2, -1
    last, matches = events, []
    for row in range(-1, order - 2):
        last = last[:, rank[last[row]] == rank[last[row]].max()]
        matches.append(last.shape[1])
        if last[row, 0] == SENTENCE_START:
            break
    counts = table.statistics(last[:, :1].copy(), np.arange(order))[:, COUNT, 0]
    for level, plain in enumerate(matches):
        tallies[level, min(int(counts[level]), TALLIED + 1)] -= 1
        tallies[level, min(plain, TALLIED + 1)] += 1
    return tallies


def _joined(batches: Iterable[Batch], lowercase: bool) -> Batch:
    parts = list(tracked(batches, "Reading", "words", work=lambda batch: len(batch[1])))
    if not any(len(tokens) for _, tokens, _ in parts):
        raise InputError("the input holds no words")
    lists, indices, lengths = zip(*parts, strict=True)
    words, ids = Strings.united([part.rewritten(str.lower) if lowercase else part for part in lists])
    return words, np.concatenate(list(map(np.take, ids, indices))), np.concatenate(lengths)


def _events(ids: Array, lengths: Array, order: int) -> Array:
    outcome = np.insert(ids.astype(np.uint32), np.cumsum(lengths), SENTENCE_END)
    firsts = starts_of(lengths + 1)[:-1]
    events = np.empty((order, len(outcome)), np.uint32)
    events[-1] = outcome
    for back in range(order - 1):
        events[back, 1:] = events[back - 1, :-1]
        events[back, firsts] = ABSENT if back else SENTENCE_START
    return events
