"""Reading one token at a time, as a decoder does, behind the calls of `kenlm.Model`."""

import functools
import heapq
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import chain, pairwise
from typing import Any, NamedTuple

from treelet_lm.errors import InputError
from treelet_lm.events.vocabulary import SENTENCE_END
from treelet_lm.incremental.prefix_parser import Prefix
from treelet_lm.incremental.surprisal import END
from treelet_lm.incremental.word_scorer import WordScorer
from treelet_lm.language.plain import has_capitals
from treelet_lm.language.quotes import QUOTES
from treelet_lm.lines.batch import Lines
from treelet_lm.lines.records import LOG10_OF_E
from treelet_lm.lines.sentences import Sentence, Tokens, sentences_of, text_of, tokens_of
from treelet_lm.lines.settings import Settings
from treelet_lm.lines.typed_words import origins
from treelet_lm.modelfile.contents import Contents
from treelet_lm.parsing.parser import MAX_WORDS

NO_MIDDLE = "a tree has no middle to start from, so this model reads only from the start of a sentence"

_WORDS_REMEMBERED = 1 << 16


class FullScoreReturn(NamedTuple):
    """What KenLM's `BaseFullScore` and `full_scores` give for a token."""

    log_prob: float  # base 10
    ngram_length: int  # the words of its sentence before it, plus one
    oov: bool


@functools.total_ordering
class State:
    """The tokens of a sentence so far, and their analyses. Copying one, or reading on from it, copies none of those.

    States are equal, and hash alike, when they have read the same tokens.
    """

    __slots__ = ("kenlm", "prefix", "reader", "tokens")

    def __init__(
        self, reader: "StateReader | None" = None, tokens: tuple[str, ...] = (), prefix: Any = None, kenlm: Any = None
    ) -> None:
        self.reader, self.tokens, self.prefix, self.kenlm = reader, tokens, prefix, kenlm

    def become(self, other: "State") -> None:
        self.reader, self.tokens, self.prefix, self.kenlm = other.reader, other.tokens, other.prefix, other.kenlm

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and self.tokens == other.tokens

    def __lt__(self, other: "State") -> bool:
        return self.tokens < other.tokens

    def __hash__(self) -> int:
        return hash(self.tokens)

    def __copy__(self) -> "State":
        return State(self.reader, self.tokens, self.prefix, self.kenlm)

    def __deepcopy__(self, memo: Any = None) -> "State":
        return self.__copy__()

    def __repr__(self) -> str:
        return f"<State {' '.join(('<s>', *self.tokens))}>" if self.reader else "<State, not yet written>"


class _Word(NamedTuple):
    token: str  # as the model sees it
    id: int
    spelling: float
    for_kenlm: str
    share: float  # as in `kenlm_scores.Seen`


class StateReader:
    """Reads tokens after states, under one choice of settings."""

    def __init__(self, contents: Contents, settings: Settings, scorer: WordScorer) -> None:
        self.contents, self.settings, self._scorer = contents, settings, scorer
        self._chart, self._ngrams = scorer.chart, scorer.ngrams
        self._looked_up = functools.lru_cache(_WORDS_REMEMBERED)(self._look_up)

    def start(self) -> State:
        return State(self, (), self._chart.start(), self._ngrams and self._ngrams.start())

    def read(self, states: Sequence[State], tokens: Sequence[str]) -> list[tuple[FullScoreReturn, State]]:
        """Each token after its state. After `</s>`, the next sentence starts."""
        states = [self.start() if state.tokens[-1:] == (END,) else state for state in states]
        words = [self._word_after(state, token) for state, token in zip(states, tokens, strict=True)]
        pairs = [(state.prefix, word.id) for state, word in zip(states, words, strict=True) if word]
        prefixes = iter(self._chart.read_all([prefix for prefix, _ in pairs], [word for _, word in pairs]))
        return [
            self._after(state, word, next(prefixes))
            if word
            else (FullScoreReturn(0.0, len(state.tokens) + 1, False), copy(state))
            for state, word in zip(states, words, strict=True)
        ]

    def likeliest(self, line: Sentence, n: int) -> list[tuple[str, float]]:
        """After the start of a line."""
        state, (*_, tokens) = self.start(), self._unfinished(line) or [[]]
        for token in tokens:
            [(_, state)] = self.read([state], [token])
        ids, logs = self._chart.likeliest_words(state.prefix, n)
        words = [END if at == SENTENCE_END else self.contents.vocabulary.lexicon.strings.at(at) for at in ids.tolist()]
        if not self._ngrams:
            return list(zip(words, (logs * LOG10_OF_E).tolist(), strict=True))
        # A word that the mixture likes is high on the list of one of its parts.
        words = list(dict.fromkeys(words + self._ngrams.likeliest(state.kenlm, 2 * n)))
        scores = (score.log_prob for score, _ in self.read([state] * len(words), words))
        return heapq.nlargest(n, zip(words, scores, strict=True), key=lambda pair: pair[1])

    def full_scores(self, line: Sentence, eos: bool) -> Iterator[FullScoreReturn]:
        """For each token, and with `eos` for the end. The end of an earlier sentence is paid by the token after it."""
        eos = eos or (isinstance(line, str) and line.rstrip().endswith(END))
        if not (sentences := self._sentences(line) if eos else self._unfinished(line)):
            return iter([self.read([self.start()], [END])[0][0]] if eos else [])
        lines = Lines(self.contents.vocabulary, [sentences])
        logs = [parts.sum(axis=1) * LOG10_OF_E for parts in self._scorer.logs(lines)]
        for earlier, later in pairwise(logs):
            later[0] += earlier[-1]
        scores = [
            FullScoreReturn(log, place, oov)
            for sentence, unknown in zip(logs, lines.of_parsable(lines.is_unknown), strict=True)
            for place, (log, oov) in enumerate(zip(sentence[:-1].tolist(), unknown.tolist(), strict=True), 1)
        ]
        return chain(scores, [FullScoreReturn(float(logs[-1][-1]), len(logs[-1]), False)] if eos else [])

    def _sentences(self, line: Sentence) -> list[Tokens]:
        return _not_too_long(sentences_of(line, self.contents.tokeniser, self.settings))

    def _unfinished(self, line: Sentence) -> list[Tokens]:
        """The sentences of a line that will go on, so that a last `U.S.` or `Mr.` is a word and no full stop."""
        if not isinstance(line, str) or self.settings.tokenized or not line.rstrip().endswith("."):
            return self._sentences(line)
        words = [*text_of(line, []).split(), "Xx" if has_capitals(line) else "xx"]  # as if a name came next
        *earlier, last = sentences = sentences_of(f"{line} {words[-1]}", self.contents.tokeniser, self.settings)
        added = origins(words, list(chain.from_iterable(sentences))).count(len(words) - 1)
        return _not_too_long(list(filter(None, [*earlier, last[: len(last) - added]])))

    def _word_after(self, state: State, token: str) -> _Word | None:
        if not isinstance(token, str) or not token.strip():
            raise InputError(f"a token is a str that is not blank, and this is not: {token!r:.60}")
        if token != END and len(state.tokens) >= MAX_WORDS:
            raise InputError(f"the sentence has more than {MAX_WORDS} words; end it with {END}")
        if token not in QUOTES:
            return self._looked_up(token)
        word = self._looked_up(self.contents.tokeniser.with_directed_quotes([*state.tokens, token])[-1])
        return word and word._replace(token=token)  # as it was typed, since a later quote may pair with it

    def _look_up(self, token: str) -> _Word | None:
        """None for punctuation, if the model passes over that."""
        if token == END:
            return _Word(END, SENTENCE_END, 0.0, END, 0.0)
        if not (tokens := tokens_of([token], self.contents.tokeniser, True)):
            return None
        lines = Lines(self.contents.vocabulary, [[tokens]])
        [seen], _, [share] = self._ngrams.seen(lines) if self._ngrams else ([""], None, [0.0])
        cased = self.contents.vocabulary.cased(lines.words).at(0)
        return _Word(cased, int(lines.encoded.ids[0]), float(lines.encoded.spelling[0]), seen, share)

    def _after(self, state: State, word: _Word, prefix: Prefix) -> tuple[FullScoreReturn, State]:
        log, kenlm = prefix.syntactic + prefix.lexical + word.spelling, None
        if self._ngrams:
            theirs, kenlm = self._ngrams.read(state.kenlm, word.for_kenlm)
            log = self._scorer.interpolated(log, theirs + word.share)
        is_unknown = SENTENCE_END < word.id < self.contents.vocabulary.first_word
        score = FullScoreReturn(float(log) * LOG10_OF_E, len(state.tokens) + 1, is_unknown)
        return score, State(self, (*state.tokens, word.token), prefix, kenlm)


def reader_of(contents: Contents, states: Sequence[State]) -> StateReader:
    """The reader that these states were begun with."""
    readers = [state.reader for state in states if isinstance(state, State) and state.reader]
    if sum(one.contents is contents and one.settings == readers[0].settings for one in readers) < len(states):
        raise InputError(
            "every state must come from this model's BeginSentenceWrite or BaseScore, with the same settings"
        )
    return readers[0]


def _not_too_long(sentences: list[Tokens]) -> list[Tokens]:
    if (longest := max(map(len, sentences), default=0)) > MAX_WORDS:
        raise InputError(f"a sentence has {longest:,} words, and the model reads at most {MAX_WORDS}; split it")
    return sentences
