"""The surprisal of each word of a line, in bits."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from treelet_lm.errors import SettingError
from treelet_lm.language.cutting import is_unspaced, is_word
from treelet_lm.language.language import Names
from treelet_lm.language.plain import without_markers
from treelet_lm.language.tokeniser import Tokeniser
from treelet_lm.model.batches import LINES_A_TASK, in_batches, word_logs
from treelet_lm.model.lines import Lines
from treelet_lm.model.sentences import Sentence, Tokens
from treelet_lm.model.typed_words import SUPPLIED, origins, typed_forms
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.files import PathLike
from treelet_lm.support.reporting import log

if TYPE_CHECKING:
    from treelet_lm.model.model import Model

END = "</s>"
UNITS = ("word", "token")

_WORD, _TOKEN = re.compile(r"\S+"), re.compile("[^ ]+")  # a token may hold a no-break space
_SYNTACTIC, _LEXICAL, _KENLM, _UNIGRAM, _OOV = _COSTS = range(5)
_MOST_REPORTED = 5


class Surprisal(NamedTuple):
    """One row of `treelet-lm surprisal`. The bits are None in a sentence that is too long, and in a piece."""

    sentence_id: int  # the line's number
    token_id: int  # the row's place in the line, from 1
    token: str
    surprisal: float | None  # the sum of the next two
    syntactic: float | None
    lexical: float | None
    oov: bool  # some token of it is outside the vocabulary
    kenlm_surprisal: float | None
    unigram: float | None  # its surprisal under the training tokens' relative frequencies
    start: int  # where the typed word lies in the line
    end: int

    @property
    def is_piece(self) -> bool:
        """Whether it only begins a token, which a later row pays for."""
        return self.unigram is None


def with_pieces_joined(rows: Iterable[Surprisal]) -> list[Surprisal]:
    """Each piece goes into the row that pays for it."""
    joined: list[Surprisal] = []
    for row in rows:
        if joined and joined[-1].is_piece:
            piece = joined.pop()
            row = row._replace(token=f"{piece.token} {row.token}", start=piece.start)
        joined.append(row)
    return joined


def column_names(with_kenlm: bool) -> tuple[str, ...]:
    return Surprisal._fields[: Surprisal._fields.index("kenlm_surprisal") + with_kenlm]


class Surprisals:
    """Gives the rows of lines, and reports the sentences that are too long."""

    def __init__(self, model: "Model", unit: str = "word", kenlm: PathLike | None = None, **settings: Any) -> None:
        if unit not in UNITS:
            raise SettingError(f"--unit is word or token, not {unit!r}")
        is_mixed = settings.get("interpolate") is not None
        self.settings = model.settings.word_by_word(**settings, kenlm=kenlm if is_mixed else None)
        model.prepare(self.settings)
        self._ngrams = None if kenlm is None else model.ngrams(kenlm)
        self._model, self._unit, self._lines, self._too_long = model, unit, 0, 0

    def of(self, lines: Iterable[Sentence], jobs: int | None) -> Iterator[list[Surprisal]]:
        """For each line, its rows. A blank line has none. Lines are numbered on from those of earlier calls."""
        batches = in_batches(self._model, self._of_batch, lines, self.settings, LINES_A_TASK, jobs, self._lines + 1)
        for rows in self._model.case_check.watch(chain.from_iterable(batches), _text_of):
            if any(row.surprisal is None and not row.is_piece for row in rows):
                self._report(rows[0].sentence_id)
            self._lines += 1
            yield rows

    def _report(self, line: int) -> None:
        self._too_long += 1
        if self._too_long <= _MOST_REPORTED:
            remedy = "split it" if self.settings.splits else "if the text holds several, give --split sentences"
            more = " No more of these are reported." if self._too_long == _MOST_REPORTED else ""
            cause = f"has a sentence of over {MAX_WORDS} words, whose rows have no values"
            log.warning("Text %d %s; %s.%s", line, cause, remedy, more)

    def _of_batch(self, lines: Lines) -> list[list[Surprisal]]:
        by_sentence = iter(self._costs(lines))
        return [
            _rows(number, text, sentences, [next(by_sentence) for _ in sentences], self._unit, self._model.tokeniser)
            for number, (text, sentences) in enumerate(zip(lines.texts, lines.tokens, strict=True), lines.first)
        ]

    def _costs(self, lines: Lines) -> list[Array]:
        """For each sentence, (tokens + 1, _COSTS): the bits of each token and of the end, or NaN."""
        ends = lines.starts[1:]
        logs = np.full((lines.words.size + len(ends), len(_COSTS)), np.nan)
        logs[:, _UNIGRAM] = np.insert(lines.unigram, ends, lines.end_unigram)
        is_scored = np.repeat(~lines.is_too_long, np.diff(lines.starts) + 1)
        if len(lines.parsable):
            logs[is_scored, _SYNTACTIC : _LEXICAL + 1] = np.concatenate(word_logs(self._model, self.settings, lines))
            if self._ngrams:
                logs[is_scored, _KENLM] = np.concatenate(self._ngrams.logs(lines, self._ngrams.seen(lines)))
        costs = 0.0 - logs / math.log(2)
        costs[:, _OOV] = np.insert(lines.is_unknown, ends, False)
        return np.split(costs, starts_of(np.diff(lines.starts) + 1)[1:-1])


def _text_of(rows: list[Surprisal], most: int) -> list[str]:
    return [" ".join(row.token for row in rows[:-1])] if rows else []


def _typed_words(text: str, tokens: Tokens, unspaced: Names) -> list[tuple[int, int]]:
    """Where each word lies: between white space or, where a script has none, between tokens."""
    words = list((_TOKEN if text == " ".join(tokens) else _WORD).finditer(text))
    ends = [0]
    for typed in typed_forms(text, tokens, tokenized=False) if unspaced else ():
        for part in typed.form.split():
            ends.append(text.find(part, ends[-1]) + len(part))
    spans: list[tuple[int, int]] = []
    for word in words:
        inner = ends[bisect_right(ends, word.start()) : bisect_left(ends, word.end())]
        is_cut = inner and any(is_unspaced(letter, unspaced) for letter in word[0])
        spans += pairwise([word.start(), *(inner if is_cut else ()), word.end()])
    return spans


def _rows(
    line: int, text: str, sentences: list[Tokens], costs: list[Array], unit: str, tokeniser: Tokeniser
) -> list[Surprisal]:
    if not sentences:
        return []
    tokens = list(chain.from_iterable(sentences))
    spans = _typed_words(text, tokens, tokeniser.language.cuts.unspaced)
    labels = [text[start:end] for start, end in spans]
    row = np.array(origins(labels, tokens))
    if unit == "token":
        typed = np.maximum.accumulate(np.maximum(row, 0))
        labels, spans, row = tokens, [spans[at] for at in typed.tolist()], np.arange(len(tokens))
    # What was not typed, a sentence's end or a supplied stop, is paid by the next row that was.
    row, cost = np.insert(row, np.cumsum(list(map(len, sentences))), SUPPLIED), np.concatenate(costs)
    is_deferred = row == SUPPLIED
    row = np.minimum.accumulate(np.where(is_deferred, len(labels), row)[::-1])[::-1]
    is_passed_over = is_deferred & np.isnan(cost[:, _SYNTACTIC]) & (row < len(labels))  # it ends a too long sentence
    sums = np.zeros((len(labels) + 1, len(_COSTS)))
    np.add.at(sums, row[~is_passed_over], cost[~is_passed_over])
    if np.isnan(cost[:, _KENLM]).all():
        sums[:, _KENLM] = np.nan
    # A word in which no token ends is a piece of a later one, unless it was dropped and so truly costs nothing.
    for at in np.setdiff1d(np.arange(row[~is_deferred].max(initial=0)), row):
        if without_markers(labels[at]).strip() and (is_word(labels[at]) or not tokeniser.no_punctuation):
            sums[at, :_OOV] = np.nan
    sums = np.column_stack([sums[:, _SYNTACTIC] + sums[:, _LEXICAL], sums])
    cells = np.where(np.isnan(sums), None, sums).tolist()  # type: ignore[call-overload]
    return [
        Surprisal(line, place, label, total, syntactic, lexical, oovs > 0, kenlm, unigram, *span)
        for place, (label, span, (total, syntactic, lexical, kenlm, unigram, oovs)) in enumerate(
            zip([*labels, END], [*spans, (len(text), len(text))], cells, strict=True), 1
        )
    ]
