"""Reading one token at a time, as a decoder does, behind the calls of `kenlm.Model`."""

import functools
import heapq
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from treelet_lm.errors import InputError
from treelet_lm.events.vocabulary import SENTENCE_END
from treelet_lm.language.plain import has_capitals
from treelet_lm.language.quotes import QUOTES
from treelet_lm.model.batches import interpolated, word_logs
from treelet_lm.model.lines import Lines
from treelet_lm.model.records import LOG10_OF_E
from treelet_lm.model.sentences import Sentence, Tokens, text_of, tokens_of
from treelet_lm.model.settings import Settings
from treelet_lm.model.surprisal import END
from treelet_lm.model.typed_words import origins
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.scoring.incremental import Prefix

if TYPE_CHECKING:
    from treelet_lm.model.model import Model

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
    share: float  # as in `ngrams.Seen`


class StateReader:
    """Reads tokens after states, under one choice of settings."""

    def __init__(self, model: "Model", settings: Settings) -> None:
        self.model, self._settings, self._chart = model, settings, model.chart(settings)
        self._ngrams = model.ngrams(settings.kenlm) if settings.kenlm else None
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

    def likeliest(self, tokens: Tokens, n: int) -> list[tuple[str, float]]:
        """After the first tokens of a sentence."""
        state = self.start()
        for token in tokens:
            [(_, state)] = self.read([state], [token])
        ids, logs = self._chart.likeliest_words(state.prefix, n)
        words = [END if at == SENTENCE_END else self.model.vocabulary.lexicon.strings.at(at) for at in ids.tolist()]
        if not self._ngrams:
            return list(zip(words, (logs * LOG10_OF_E).tolist(), strict=True))
        # A word that the mixture likes is high on the list of one of its parts.
        words = list(dict.fromkeys(words + self._ngrams.likeliest(state.kenlm, 2 * n)))
        scores = (score.log_prob for score, _ in self.read([state] * len(words), words))
        return heapq.nlargest(n, zip(words, scores, strict=True), key=lambda pair: pair[1])

    def _word_after(self, state: State, token: str) -> _Word | None:
        if not isinstance(token, str) or not token.strip():
            raise InputError(f"a token is a str that is not blank, and this is not: {token!r:.60}")
        if token != END and len(state.tokens) >= MAX_WORDS:
            raise InputError(f"the sentence has more than {MAX_WORDS} words; end it with {END}")
        if token not in QUOTES:
            return self._looked_up(token)
        word = self._looked_up(self.model.tokeniser.with_directed_quotes([*state.tokens, token])[-1])
        return word and word._replace(token=token)  # as it was typed, since a later quote may pair with it

    def _look_up(self, token: str) -> _Word | None:
        """None for punctuation, if the model passes over that."""
        if token == END:
            return _Word(END, SENTENCE_END, 0.0, END, 0.0)
        if not (tokens := tokens_of([token], self.model.tokeniser, True)):
            return None
        lines = Lines(self.model.vocabulary, [[tokens]])
        [seen], _, [share] = self._ngrams.seen(lines) if self._ngrams else ([""], None, [0.0])
        cased = self.model.vocabulary.cased(lines.words).at(0)
        return _Word(cased, int(lines.encoded.ids[0]), float(lines.encoded.spelling[0]), seen, share)

    def _after(self, state: State, word: _Word, prefix: Prefix) -> tuple[FullScoreReturn, State]:
        log, kenlm = prefix.syntactic + prefix.lexical + word.spelling, None
        if self._ngrams:
            theirs, kenlm = self._ngrams.read(state.kenlm, word.for_kenlm)
            log = interpolated(log, theirs + word.share, self._settings)
        is_unknown = SENTENCE_END < word.id < self.model.vocabulary.first_word
        score = FullScoreReturn(float(log) * LOG10_OF_E, len(state.tokens) + 1, is_unknown)
        return score, State(self, (*state.tokens, word.token), prefix, kenlm)


def reader_of(model: "Model", states: Sequence[State]) -> StateReader:
    """The reader that these states were begun with."""
    readers = {state.reader if isinstance(state, State) else None for state in states}
    if (reader := readers.pop()) is None or readers or reader.model is not model:
        raise InputError(
            "every state must come from this model's BeginSentenceWrite or BaseScore, with the same settings"
        )
    return reader


def full_scores(model: "Model", line: Sentence, settings: Settings, eos: bool) -> Iterator[FullScoreReturn]:
    """For each token, and with `eos` for the end. The end of an earlier sentence is paid by the token after it."""
    eos = eos or (isinstance(line, str) and line.rstrip().endswith(END))
    sentences = (model.cut(line, settings) if eos else unfinished(model, line, settings)) or [[]]
    _check_lengths(sentences)
    if not sentences[0]:
        reader = model.state_reader(settings)
        return iter([reader.read([reader.start()], [END])[0][0]] if eos else [])
    lines = Lines(model.vocabulary, [sentences])
    logs = [parts.sum(axis=1) * LOG10_OF_E for parts in word_logs(model, settings, lines)]
    for earlier, later in zip(logs, logs[1:], strict=False):
        later[0] += earlier[-1]
    scores = [
        FullScoreReturn(log, place, oov)
        for sentence, unknown in zip(logs, lines.of_parsable(lines.is_unknown), strict=True)
        for place, (log, oov) in enumerate(zip(sentence[:-1].tolist(), unknown.tolist(), strict=True), 1)
    ]
    return chain(scores, [FullScoreReturn(float(logs[-1][-1]), len(logs[-1]), False)] if eos else [])


def unfinished(model: "Model", line: Sentence, settings: Settings) -> list[Tokens]:
    """The sentences of a line that will go on, so that a last `U.S.` or `Mr.` is a word and no full stop."""
    if isinstance(line, str) and not settings.tokenized and line.rstrip().endswith("."):
        words = [*text_of(line, []).split(), "Xx" if has_capitals(line) else "xx"]  # as if a name came next
        sentences = model.cut(f"{line} {words[-1]}", settings)
        added = origins(words, list(chain.from_iterable(sentences))).count(len(words) - 1)
        sentences = list(filter(None, [*sentences[:-1], sentences[-1][: len(sentences[-1]) - added]]))
    else:
        sentences = model.cut(line, settings)
    _check_lengths(sentences)
    return sentences


def _check_lengths(sentences: list[Tokens]) -> None:
    if (longest := max(map(len, sentences), default=0)) > MAX_WORDS:
        raise InputError(f"a sentence has {longest:,} words, and the model reads at most {MAX_WORDS}; split it")
