"""Reads a sentence word by word, and gives each word its probability after those before it. Logarithms are natural.

    p(word | prefix) = (1 - RESERVE) * the mass that reads the word + RESERVE * unigram(word)

The analyses of a prefix have a mass of one. Looking ahead to the word only drops some of them, so these sum to at
most one over the vocabulary. The lexical part of a word's log probability is that of its own event, the choice of the
word given its tag, averaged over the analyses that read it. The rest is the syntactic part. `column.py` has the chart.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.events.fields import HISTORY, WORD_TRACK
from treelet_lm.events.forest import padded
from treelet_lm.events.steps import PHRASE_EVENT, TOP, WORD_EVENT, Events, new_memo
from treelet_lm.events.vocabulary import SENTENCE_END, SENTENCE_START
from treelet_lm.incremental.after_word import after_word
from treelet_lm.incremental.column import (
    ARC,
    ARCS,
    DONE,
    FLOW,
    FULL,
    ITEM,
    ITEMS,
    NONE,
    OLD_ARCS,
    OLD_ITEMS,
    READER,
    Column,
    expected_mass,
    first_items,
    grow,
    seed,
)
from treelet_lm.incremental.left_corners import fits_of, lookahead_for
from treelet_lm.incremental.partial_trees import partial_tree
from treelet_lm.lines.settings import WORD_BEAM
from treelet_lm.parsing.parser import Parser
from treelet_lm.scoring.mixture import NO_READINGS
from treelet_lm.scoring.scorer import Scorer
from treelet_lm.support.arrays import Array

RESERVE = 1e-5  # of each word's probability. If no analysis can read a word, they all pass over it at this price

_SLACK = 0.3  # times the beam: the threshold for ending a phrase, for trying a symbol at all, and for keeping an item
_MOST_ROUNDS = 60  # so a word ends, and begins, at most about this many phrases
_ANY_WORD = SENTENCE_START  # to read this id is to look ahead to nothing
_BEAM_FOR_ANY_WORD, _CONTEXTS_A_TAG = 1e-4, 3
_SIDE_BY_SIDE = 32
_ROOM_FOR_EACH, _MOST_ROOM = 3000, 1 << 20  # arcs. Past the most, the beam narrows


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Prefix:
    """The analyses of a sentence's first words. It never changes, and shares all but its last column."""

    words: Array  # int32 ids, as a forest holds them
    items: Array  # ITEM
    # The last column's array and the `columns` before it. Items hold addresses in these, so they must live as long.
    columns: tuple[Any, ...]
    memories: tuple[Array, ...]  # in a neural model: the network's, before the first word and after each
    syntactic: float = 0.0  # the two parts of the last word's log probability
    lexical: float = 0.0


class PrefixParser:
    """Safe across threads. The spelling of unknown words is left out."""

    def __init__(self, scorer: Scorer, parser: Parser, beam: float = WORD_BEAM) -> None:
        contexts = scorer.contexts
        if not contexts.config.depth_first:
            raise InputError(
                f"the config {contexts.config.name} does not generate a sentence from left to right, so "
                'it cannot read word by word; train with default, accurate or another config of order = "depth-first"'
            )
        self._scorer, self._contexts, self._beam = scorer, contexts, beam
        self.lookahead = lookahead_for(*parser, contexts.alphabet.is_tag)
        blank = np.zeros((2, scorer.network.width if scorer.network else 0), np.float32)
        [memory] = self._memories_after([(blank,)], np.array([SENTENCE_START]))
        self._start = Prefix(padded(np.empty(0, np.int32)), first_items(contexts.story, TOP), (), memory[1:])

    def start(self) -> Prefix:
        return self._start

    def read(self, prefix: Prefix, word: int) -> Prefix:
        """After SENTENCE_END, the next sentence starts."""
        return self.read_all([prefix], [word])[0]

    def read_all(self, prefixes: Sequence[Prefix], words: Sequence[int] | Array) -> list[Prefix]:
        """Each prefix after its word. That is faster than one at a time, and gives the same."""
        read: list[Prefix] = []
        for first in range(0, len(prefixes), _SIDE_BY_SIDE):
            some = slice(first, first + _SIDE_BY_SIDE)
            if len(prefixes[some]) > 1 and (column := self._column(prefixes[some], words[some], self._beam, 0)):
                read += self._after(column, prefixes[some])
            else:
                for prefix, word in zip(prefixes[some], words[some], strict=True):
                    read += self._after(self._fitting_column(prefix, word, self._beam), [prefix])
        return read

    def read_sentences(self, sentences: Sequence[Array]) -> list[Array]:
        """For each, float64 (words + 1, 2): the syntactic and the lexical part of each word, and of the end."""
        ended = [[*words.tolist(), SENTENCE_END] for words in sentences]
        parts: list[list[tuple[float, float]]] = [[] for _ in sentences]
        waiting, reading = sorted(range(len(ended)), key=lambda at: len(ended[at])), dict[int, Prefix]()
        while waiting or reading:
            while waiting and len(reading) < _SIDE_BY_SIDE:
                reading[waiting.pop()] = self._start
            after = self.read_all(list(reading.values()), [ended[at][len(parts[at])] for at in reading])
            for at, prefix in zip(reading, after, strict=True):
                parts[at].append((prefix.syntactic, prefix.lexical))
            reading = {at: one for at, one in zip(reading, after, strict=True) if len(parts[at]) < len(ended[at])}
        return [np.array(one) for one in parts]

    def likeliest_words(self, prefix: Prefix, n: int) -> tuple[Array, Array]:
        """The ids of the n likeliest known words, with SENTENCE_END among them, and what `read` gives each.

        The words are shortlisted by the likeliest context of each tag, since reading each in turn would take minutes.
        """
        column = self._fitting_column(prefix, _ANY_WORD, max(self._beam, _BEAM_FOR_ANY_WORD))
        arcs, events, tagger = column.arcs[: column.sizes[ARCS]], column.words.written, self.lookahead.tagger
        readings = self._readings([prefix])
        arcs, vocabulary = arcs[arcs["target"] == NONE], self._contexts.vocabulary
        masses = np.bincount(arcs["detail"], arcs["passed"] * arcs["weight"])
        word_of = np.repeat(np.arange(len(vocabulary)), np.diff(tagger.first_tag))
        rough = RESERVE * np.exp(vocabulary.log_unigram(np.arange(len(vocabulary))))
        for tag in np.unique(arcs["child"]):
            ours, words = np.unique(arcs["detail"][arcs["child"] == tag]), word_of[tagger.tags == tag]
            likeliest = ours[np.argsort(-masses[ours])[:_CONTEXTS_A_TAG]]
            for event in likeliest:
                asked = np.vstack((np.repeat(events[:-1, event, None], len(words), axis=1), words)).astype(np.uint32)
                share = masses[event] * masses[ours].sum() / masses[likeliest].sum()
                rough[words] += share * np.exp(self._scorer.words.log_probabilities(asked, readings))
        listed = np.append(
            vocabulary.first_word + np.argsort(-rough[vocabulary.first_word :])[: 2 * n + 20], SENTENCE_END
        )
        logs = np.array([one.syntactic + one.lexical for one in self.read_all([prefix] * len(listed), listed)])
        best = np.argsort(-logs, kind="stable")[:n]
        return listed[best], logs[best]

    def best_partial_tree(self, prefix: Prefix) -> tuple[Array, Array]:
        """The symbols and depths, in preorder, of the likeliest analysis. It reads the words again."""
        again, columns = self._start, {}
        for position in range(HISTORY, len(prefix.words)):
            columns[position] = self._fitting_column(again, prefix.words[position], self._beam)
            [again] = self._after(columns[position], [again])
        return partial_tree(columns, again.items[again.items["mass"].argmax()], len(prefix.words))

    def _fitting_column(self, prefix: Prefix, word: int, beam: float) -> Column:
        room = 0
        while not (column := self._column([prefix], [word], beam, room)):
            beam, room = (beam, 4 * room + 30_000) if room < _MOST_ROOM else (max(10 * beam, 1e-12), room)
        return column

    def _column(
        self, prefixes: Sequence[Prefix], words: Sequence[int] | Array, beam: float, room: int
    ) -> Column | None:
        """First end the phrases that may end, and then begin those that may lead to the word. None if room ran out."""
        column = self._empty_column(prefixes, np.array(words, np.int32), room)
        readings = self._readings(prefixes)
        seed(column)
        column.readers["floor"] = beam * _SLACK
        if not self._grown(column, readings, closing=True):
            return None
        column.sizes[[OLD_ITEMS, OLD_ARCS]] = column.sizes[[ITEMS, ARCS]]
        column.flows["served"][: column.sizes[ITEMS]] = 0
        expected_mass(column)
        column.readers["floor"] *= beam
        return column if self._grown(column, readings, closing=False) else None

    def _grown(self, column: Column, readings: Array, closing: bool) -> bool:
        for round_ in range(_MOST_ROUNDS + 1):
            known = column.phrases.size[0]
            status = grow(column, closing, SENTENCE_END, round_ < _MOST_ROUNDS)
            if status in (FULL, DONE):
                return status == DONE
            if (new := column.phrases.written[:, known:]).size:
                column.logs[known : column.phrases.size[0]] = self._scorer.children.log_probabilities(new, readings)
        return True

    def _empty_column(self, prefixes: Sequence[Prefix], words: Array, room: int) -> Column:
        lengths, story = [len(prefix.words) for prefix in prefixes], self._contexts.story
        ids = np.full((len(prefixes), max(lengths) + 1), SENTENCE_START, np.int32)
        for row, prefix, word in zip(ids, prefixes, words, strict=True):
            row[: len(prefix.words)], row[len(prefix.words)] = prefix.words, word
        tracks = self._contexts.tracks(ids.reshape(-1)).reshape(-1, *ids.shape).transpose(1, 0, 2).copy()
        fits, marks = fits_of(self.lookahead, words, self._beam * _SLACK)
        fits[words == SENTENCE_END], fits[words == _ANY_WORD] = 0, 1
        readers = np.zeros(len(prefixes), READER)
        readers["items"] = [prefix.items.ctypes.data for prefix in prefixes]
        readers["item_count"] = [len(prefix.items) for prefix in prefixes]
        readers["now"], readers["word"], readers["word_mark"], readers["last_arc"] = lengths, words, marks, NONE
        room += int(readers["item_count"].sum()) + _ROOM_FOR_EACH * (len(prefixes) + 2)
        memo = new_memo(2 * room)
        return Column(
            story,
            self.lookahead,
            readers,
            tracks,
            fits,
            np.argsort(-fits, axis=1),
            np.empty(room, ITEM),
            np.empty(room, FLOW),
            np.empty(room, ARC),
            np.zeros(6, np.int64),
            Events.empty(PHRASE_EVENT, story, room, memo),
            Events.empty(WORD_EVENT, story, room, memo),
            np.empty(room),
        )

    def _readings(self, prefixes: Sequence[Prefix]) -> Array:
        """The network's, by position in a column's tracks."""
        if not (network := self._scorer.network):
            return NO_READINGS
        readings = np.empty((len(prefixes), max(len(one.words) for one in prefixes) + 1, network.width), np.float32)
        for row, prefix in zip(readings, prefixes, strict=True):
            row[HISTORY - 1 : len(prefix.words)] = np.array(prefix.memories)[:, 0]
        return readings.reshape(-1, network.width)

    def _memories_after(self, memories: list[tuple[Array, ...]], words: Array) -> list[tuple[Array, ...]]:
        if not (network := self._scorer.network):
            return memories
        latest = network.read_on(np.array([one[-1] for one in memories]), words)
        return [(*earlier, one.copy()) for earlier, one in zip(memories, latest, strict=True)]

    def _after(self, column: Column, prefixes: Sequence[Prefix]) -> list[Prefix]:
        words = column.readers["word"]
        word_logs = self._scorer.words.log_probabilities(column.words.written, self._readings(prefixes))
        memories = self._memories_after([prefix.memories for prefix in prefixes], words)
        unigrams, read = self._contexts.vocabulary.log_unigram(words).tolist(), []
        for number, (prefix, word, unigram) in enumerate(zip(prefixes, words.tolist(), unigrams, strict=True)):
            kept, waiters, mass, lexical = after_word(column, number, word_logs, self._beam * _SLACK)
            reserved = RESERVE * math.exp(unigram)
            total = (1 - RESERVE) * mass + reserved
            if word == SENTENCE_END:
                read.append(replace(self._start, syntactic=math.log(total)))
                continue
            lexical += (unigram - lexical) * reserved / total
            items, held = (kept[waiters:], (kept, prefix.columns)) if len(kept) else (prefix.items, prefix.columns)
            said = column.tracks[number, WORD_TRACK, : len(prefix.words) + 1].copy()
            read.append(Prefix(said, items, held, memories[number], math.log(total) - lexical, lexical))
        return read
