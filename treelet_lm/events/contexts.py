"""Binds a config's fields to one alphabet and vocabulary."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from treelet_lm.events.alphabet import Alphabet
from treelet_lm.events.clauses import by_category, functions_of, negating
from treelet_lm.events.config import CHILDREN, WORDS, YIELDS, Chain, Config
from treelet_lm.events.expansion import (
    BARE_RULES,
    DEPTH_FIRST,
    SIBLINGS_FIRST,
    WHOLE_YIELDS,
    Expansion,
    expand,
    left_to_right,
)
from treelet_lm.events.fields import NOUNS, OPENERS, PLACES, VERBS, WORD_TRACK, field_named
from treelet_lm.events.forest import Forest, forest_of_trees
from treelet_lm.events.outward import head_children, head_outward, heads_in
from treelet_lm.events.rules import forest_of_rules
from treelet_lm.events.state import (
    DISTANCES,
    INHERITED,
    OF_CHILDREN,
    OF_CLAUSE,
    RULE_HASHES,
    SLOTS,
    STEPS,
    slots_behind,
)
from treelet_lm.events.steps import NO_VIEW, NOT_A_WORD, Story
from treelet_lm.events.vocabulary import SENTENCE_START, Vocabulary
from treelet_lm.support.arrays import Array, looked_up, starts_of
from treelet_lm.support.jit.compiled import kernel
from treelet_lm.support.strings import Strings
from treelet_lm.transforms.head_rules import claims_of
from treelet_lm.trees import Trees

WORD_VIEWS = ("tag", "lower", "class", "group")
_CLOSES = 255
_NODES_AT_ONCE = 50_000  # so that their events stay in the processor's cache
_NO_RULES, _NO_CLAUSES = np.empty(0, np.int32), np.empty(0, np.uint8)


@dataclass(frozen=True)
class Contexts:
    config: Config
    alphabet: Alphabet
    vocabulary: Vocabulary
    views: Array  # int32, read-only: the views that `view_names` lists, end to end; see `view_array`
    mix: str | None = None  # if given, events hold only the fields that this mix reads

    @staticmethod
    def view_names(config: Config) -> list[str]:
        return ["cat", "mark", "tag", *(view for view in WORD_VIEWS[1:] if config.uses_view(view))]

    @staticmethod
    def of(config: Config, alphabet: Alphabet, vocabulary: Vocabulary, word_views: Mapping[str, Array]) -> "Contexts":
        """`word_views` give each word id a value of at least 1. That of `tag` is the word's usual category."""
        tables = {"cat": alphabet.category, "mark": alphabet.mark, **word_views}
        views = np.concatenate([tables[name] for name in Contexts.view_names(config)]).astype(np.int32)
        views.flags.writeable = False
        return Contexts(config, alphabet, vocabulary, views)

    def view_array(self, name: str) -> Array:
        start = self._view_starts[name]
        return self.views[start : start + len(self.vocabulary if name in WORD_VIEWS else self.alphabet)]

    def size(self, name: str) -> int:
        """A bound on a field's values."""
        field = field_named(name)
        if field.view:
            return len(self.vocabulary) if field.view == "lower" else int(self.view_array(field.view).max()) + 1
        return {
            "symbol": len(self.alphabet),
            "word": len(self.vocabulary),
            "rule": RULE_HASHES,
            "step": STEPS + 1,
            "distance": DISTANCES + 1,
            "stage": STEPS * len(self.alphabet.categories) + 1,
        }[field.kind]

    def fields(self, distribution: str) -> Chain:
        return self.config.fields(distribution, self.mix)

    def columns(self, distribution: str, chain: Chain) -> Array:
        """The rows of a distribution's events that hold these fields and, last, the outcome."""
        fields = self.fields(distribution)
        return np.array([*map(fields.index, chain), len(fields)])

    def forest(self, trees: Trees) -> Forest:
        words = looked_up(self.vocabulary.ids(trees.words), trees.word)
        return forest_of_trees(self.alphabet.of_nodes(trees), words, np.require(trees.end, requirements="W"))

    def forests(self, trees: Trees, word_ids: Array) -> Iterator[Forest]:
        """Of whole trees, a few at a time. `word_ids` are those of `trees.words`."""
        symbol, word = self.alphabet.of_nodes(trees), looked_up(word_ids, trees.word)
        wanted = np.append(np.arange(0, len(word), _NODES_AT_ONCE), len(word))
        for begin, end in pairwise(np.unique(trees.roots[np.searchsorted(trees.roots, wanted)]).tolist()):
            yield forest_of_trees(symbol[begin:end], word[begin:end], trees.end[begin:end] - begin)

    def expand(self, forest: Forest, rules: Array = _NO_RULES, shared: bool = False) -> Expansion:
        """`rules` are per edge: under whole yields its outcome; under head-outward, if given, its head's place."""
        tracks = self.tracks(forest.words)
        if self.config.head_outward:
            heads = heads_in(forest, rules if len(rules) else self.head_children(forest), self._is_verb)
            return expand(forest, tracks, self.story, partial(head_outward, heads), shared, spare=4)
        order = DEPTH_FIRST if self.config.depth_first else WHOLE_YIELDS if self.config.whole_yields else SIBLINGS_FIRST
        return expand(forest, tracks, self.story, partial(left_to_right, order, rules), shared)

    def head_children(self, forest: Forest) -> Array:
        """int32 per edge: the place among its children of the one that the language's rules make its head."""
        return head_children(forest, self.alphabet.category, self.alphabet.mark, self._claims)

    def expand_rules(self, rules: Strings, shared: bool = False) -> Expansion:
        """Under whole yields: one use for each rule, whose terms are the events of its children."""
        forest = forest_of_rules(rules, len(self.alphabet))
        drive = partial(left_to_right, BARE_RULES, _NO_RULES)
        return expand(forest, self.tracks(forest.words), self._story_of_rules, drive, shared)

    def tracks(self, words: Array) -> Array:
        """int32 (tracks, positions), for word ids as a forest holds them."""
        if not self._reads_other_tracks:
            return words[None]
        return _tracks(words, self._track_of_word)

    @cached_property
    def _reads_other_tracks(self) -> bool:
        names = (name for kind in self.config.chains for name in self.fields(kind))
        return any(field_named(name).track != WORD_TRACK for name in names)

    @cached_property
    def _track_of_word(self) -> Array:
        """uint8 per word id. A word counts as a noun, a verb or a bracket by its usual tag, unless it is listed."""
        roles = self.vocabulary.language.roles
        tags = {NOUNS: roles.nouns, VERBS: roles.verbs, OPENERS: roles.opening, _CLOSES: roles.closing}
        tracks = by_category(self.alphabet, tags).take(self.view_array("tag"))
        for track, words in ((OPENERS, roles.opening_words), (_CLOSES, roles.closing_words)):
            ids = self.vocabulary.ids(Strings.of(words))
            tracks[ids[ids >= self.vocabulary.first_word]] = track
        return tracks

    @cached_property
    def _is_verb(self) -> Array:
        return self._track_of_word == VERBS

    @cached_property
    def _claims(self) -> Array:
        return claims_of(self.alphabet.categories, self.vocabulary.language.heads)

    @cached_property
    def _view_starts(self) -> dict[str, int]:
        names = self.view_names(self.config)
        lengths = [len(self.vocabulary if name in WORD_VIEWS else self.alphabet) for name in names]
        return dict(zip(names, starts_of(lengths).tolist(), strict=False))

    def _described(self, distribution: str) -> Array:
        starts, by_position = self._view_starts, ("word", "reading")
        rows = [
            (SLOTS.index(slot), shift, track if kind in by_position else NOT_A_WORD, starts[view] if view else NO_VIEW)
            for kind, slot, shift, track, view in map(field_named, self.fields(distribution))
        ]
        return np.array(rows, np.int64).reshape(-1, 4)

    @cached_property
    def story(self) -> Story:
        kinds = YIELDS if self.config.whole_yields else CHILDREN, WORDS
        of_phrases, of_words = ({field_named(name).slot for name in self.fields(kind)} for kind in kinds)
        needed = slots_behind(of_phrases | {"step"}, of_words)
        functions = negates = _NO_CLAUSES
        if needed.intersection(OF_CLAUSE):
            with_subjects = "subject" in of_phrases | of_words
            functions = functions_of(self.alphabet, self.vocabulary.language.roles, with_subjects)
            negates = negating(self.alphabet, self.vocabulary, self.view_array("tag"))
        return Story(
            self._described(kinds[0]),
            self._described(WORDS),
            np.flatnonzero([slot in needed and slot in INHERITED for slot in SLOTS]),
            np.flatnonzero([slot in needed and slot in OF_CHILDREN + OF_CLAUSE for slot in SLOTS]),
            self.views,
            self.alphabet.category,
            self.alphabet.mark,
            functions,
            negates,
        )

    @cached_property
    def _story_of_rules(self) -> Story:
        return self.story._replace(phrase_fields=self._described(CHILDREN), functions=_NO_CLAUSES)


@kernel
def _tracks(words: Array, track_of_word: Array) -> Array:
    """int32 (5, positions): see WORD_TRACK."""
    tracks, unclosed = np.empty((5, len(words)), np.int32), np.empty(len(words) + 1, np.int32)
    noun = verb = unclosed[0] = SENTENCE_START
    depth = 0
    for position, word in enumerate(words):
        track = track_of_word[word]
        if word == SENTENCE_START:
            noun, verb, depth = word, word, 0
        noun, verb = word if track == NOUNS else noun, word if track == VERBS else verb
        unclosed[depth + 1] = word
        depth = max(depth + (track == OPENERS) - (track == _CLOSES), 0)
        tracks[WORD_TRACK, position], tracks[NOUNS, position], tracks[VERBS, position] = word, noun, verb
        tracks[OPENERS, position], tracks[PLACES, position] = unclosed[depth], position
    return tracks
