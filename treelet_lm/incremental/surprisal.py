"""The surprisal of each word of a line, in bits."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from treelet_lm.language.language import Names
from treelet_lm.language.learned_tokens import is_unspaced, is_word
from treelet_lm.language.plain import without_markers
from treelet_lm.language.tokeniser import Tokeniser
from treelet_lm.lines.batch import Lines
from treelet_lm.lines.sentences import Tokens
from treelet_lm.lines.typed_words import SUPPLIED, origins, typed_forms
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.progress import log

END = "</s>"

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


def surprisal_rows(
    lines: Lines, logs: list[Array], kenlm_logs: list[Array], tokeniser: Tokeniser, unit: str
) -> list[list[Surprisal]]:
    """For each line, its rows. A blank line has none. The logs are for each sentence that is scored."""
    costs = iter(_costs(lines, logs, kenlm_logs))
    return [
        _rows(number, text, sentences, [next(costs) for _ in sentences], unit, tokeniser)
        for number, (text, sentences) in enumerate(zip(lines.texts, lines.tokens, strict=True), lines.first)
    ]


def with_long_reported(lines: Iterable[list[Surprisal]], splits: bool) -> Iterator[list[Surprisal]]:
    """The same rows, with a warning for each of the first lines that have a sentence that is too long."""
    too_long, remedy = 0, "split it" if splits else "if the text holds several, give --split sentences"
    for rows in lines:
        if too_long < _MOST_REPORTED and any(row.surprisal is None and not row.is_piece for row in rows):
            too_long += 1
            more = " No more of these are reported." if too_long == _MOST_REPORTED else ""
            cause = f"has a sentence of over {MAX_WORDS} words, whose rows have no values"
            log.warning("Text %d %s; %s.%s", rows[0].sentence_id, cause, remedy, more)
        yield rows


def _costs(lines: Lines, word_logs: list[Array], kenlm_logs: list[Array]) -> list[Array]:
    """For each sentence, (tokens + 1, _COSTS): the bits of each token and of the end, or NaN."""
    ends = lines.starts[1:]
    logs = np.full((lines.words.size + len(ends), len(_COSTS)), np.nan)
    logs[:, _UNIGRAM] = np.insert(lines.unigram, ends, lines.end_unigram)
    is_scored = np.repeat(~lines.is_too_long, np.diff(lines.starts) + 1)
    if word_logs:
        logs[is_scored, _SYNTACTIC : _LEXICAL + 1] = np.concatenate(word_logs)
    if kenlm_logs:
        logs[is_scored, _KENLM] = np.concatenate(kenlm_logs)
    costs = 0.0 - logs / math.log(2)
    costs[:, _OOV] = np.insert(lines.is_unknown, ends, False)
    return np.split(costs, starts_of(np.diff(lines.starts) + 1)[1:-1])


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
