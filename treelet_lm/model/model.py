"""The public `Model`."""

import os
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import cached_property, partial
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from treelet_lm.corpus.writing import to_nltk
from treelet_lm.errors import InputError
from treelet_lm.events.config import DEFAULT_MIX
from treelet_lm.explaining.analysis import Analysis, steps_of
from treelet_lm.language.tokenise import Style
from treelet_lm.model.case import CaseCheck
from treelet_lm.model.columns import Columns, records_in
from treelet_lm.model.contents import open_contents
from treelet_lm.model.explaining import Explanation, best_given
from treelet_lm.model.given import check_transforms, given_columns, outside_columns, tree_chunks
from treelet_lm.model.lines import Lines
from treelet_lm.model.parsers import SentenceParser, open_parser
from treelet_lm.model.records import EMPTY, LOG10_OF_E, Record, Totals, checked
from treelet_lm.model.sentences import Sentence, is_parsable, leaves_of_lists, many, text_of, tokens_of
from treelet_lm.model.settings import PARSING_BEAM, Settings, check_k
from treelet_lm.model.sums import own_columns
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.scoring.generation import TreeSampler
from treelet_lm.scoring.labelling import labelled_trees
from treelet_lm.scoring.methods import best_parses
from treelet_lm.scoring.scorer import Scorer
from treelet_lm.support.arrays import starts_of
from treelet_lm.support.files import PathLike, replacing
from treelet_lm.support.parallel import batched, ordered_map
from treelet_lm.support.strings import Strings
from treelet_lm.trees import Trees
from treelet_lm.version import VERSION

if TYPE_CHECKING:
    import nltk

_FORESTS_A_TASK, _LISTS_A_TASK = 32, 8  # only forests gain from being scored together
_OUTSIDE_TREES_A_TASK = 16_000


class Model:
    """A trained model, mapped from its file. It is safe across threads, and pickles as its path.

    Keywords here set the defaults for scoring, and each method takes the same ones: see `Settings`.
    """

    def __init__(self, path: PathLike, **settings: Any) -> None:
        self.contents = open_contents(os.path.expanduser(path))
        self.path = os.path.abspath(self.contents.file.path)
        self.digest = f"{self.contents.file.checksum:08x}"  # stands for every byte of the file
        self.vocabulary = self.contents.contexts.vocabulary
        self.tokenisation: Style = self.contents.training["tokenisation"]
        self.settings = Settings().updated(**settings)
        self.case_check = CaseCheck(self.vocabulary)
        self._scorers: dict[str, Scorer] = {}
        self._parsers: dict[str, SentenceParser] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Model, **asdict(self.settings)), (self.path,)

    def __repr__(self) -> str:
        return f"Model({self.path!r})"

    def __contains__(self, word: str) -> bool:
        """Whether the model knows this token, which it then need not spell out or take as `<unk>`."""
        tokens = self.tokens([word], self.settings.tokenized)
        return bool(tokens and self.vocabulary.ids(Strings.of(tokens))[0] >= self.vocabulary.first_word)

    @cached_property
    def transforms(self) -> str:
        """The HASH of `# treelet-lm transforms=HASH`."""
        return self.contents.pipeline.digest

    def tokens(self, sentence: Sentence, tokenized: bool = False) -> list[str]:
        """In the model's tokenisation. Case is kept: a lower-cased model folds it as it looks words up."""
        return tokens_of(sentence, self.tokenisation, tokenized)

    def save(self, path: PathLike) -> None:
        with replacing(path) as file:
            file.write(self.contents.file.mapping)

    def score(self, sentence: Sentence, **settings: Any) -> float:
        """The log10 probability."""
        return self._one(sentence, settings).log10_prob

    def slor(self, sentence: Sentence, **settings: Any) -> float:
        """The log10 probability, less that under the unigram model, for each word and the sentence's end."""
        return self._one(sentence, settings).slor

    def score_tree(self, tree: "nltk.Tree | str", **settings: Any) -> float:
        """The log10 probability of a tree and its words together. It may be one that `parse` returned."""
        return self.score(tree, **settings | {"method": "given"})

    def perplexity(self, sentences: Iterable[Sentence], *, jobs: int | None = None, **settings: Any) -> float:
        """Per word and sentence end. Blank lines are passed over; any other sentence must have a score."""
        totals = Totals()
        for record in self.score_batch(sentences, jobs=jobs, **settings):
            totals.add(checked(record) if record.status != EMPTY else record)
        return totals.perplexity

    def score_batch(
        self, sentences: Iterable[Sentence], *, jobs: int | None = None, **settings: Any
    ) -> Iterator[Record]:
        """One record for each sentence, in order, computed on all cores as they are asked for."""
        return records_in(self.case_check.watch(self.columns(many(sentences), self.settings.updated(**settings), jobs)))

    def columns(
        self, sentences: Iterable[Sentence], settings: Settings, jobs: int | None = None, first: int = 1
    ) -> Iterator[Columns]:
        """As `score_batch`, a few at a time and numbered from `first`. Under the method given, they are trees."""
        self.prepare(settings)
        if settings.method == "given":
            return given_columns(self, tree_chunks(self, sentences), settings, True, jobs)
        method, size = own_columns, _FORESTS_A_TASK if settings.method == "forest" else _LISTS_A_TASK
        if settings.parser:
            most = self.outside_parser(settings.parser).batch_size
            method, size = outside_columns, max(1, min(most, _OUTSIDE_TREES_A_TASK // settings.k))

        def work(task: tuple[int, list[Sentence]]) -> Columns:
            return method(self, settings, self.lines(task[1], settings))._replace(line=task[0])

        return ordered_map(work, zip(count(first, size), batched(sentences, size)), jobs)

    def lines(self, sentences: list[Sentence], settings: Settings) -> Lines:
        lists = [self.tokens(sentence, settings.tokenized) for sentence in sentences]
        return Lines(self.vocabulary, list(map(text_of, sentences, lists)), [[one] if one else [] for one in lists])

    def parse(
        self,
        sentence: Sentence,
        k: int = 1,
        *,
        mix: str | None = None,
        tokenized: bool | None = None,
        beam: float = PARSING_BEAM,
    ) -> list[tuple["nltk.Tree", float]]:
        """The model's own k best trees, distinct and in its symbols, each with its log10 probability."""
        chosen = self.settings.updated(mix=mix, tokenized=tokenized, beam=beam)
        trees, [scores] = self.parses([self.tokens(sentence, chosen.tokenized)], k, chosen.mix, beam)
        return list(zip(to_nltk(trees), scores, strict=True))

    def parses(
        self, sentences: list[list[str]], k: int = 1, mix: str = DEFAULT_MIX, beam: float = PARSING_BEAM
    ) -> tuple[Trees, list[list[float]]]:
        """For each of one or more sentences: up to k trees in the model's symbols, and their log10 probabilities."""
        check_k(k)
        for tokens in sentences:
            if not is_parsable(tokens):
                raise InputError(f"the sentence has {len(tokens):,} words, and the parser takes 1 to {MAX_WORDS}")
        lines = Lines(self.vocabulary, [""], [sentences])
        found = best_parses(self.scorer(mix), self.contents.parser, lines.of_parsable(lines.encoded.ids), k, beam)
        logs, symbols, ends = zip(*found, strict=True)
        sizes, nodes = list(map(len, logs)), list(map(len, symbols))
        end = np.concatenate(ends) + starts_of(nodes)[:-1].astype(np.int32).repeat(nodes)
        words, leaves = leaves_of_lists(sentences, sizes)
        trees = labelled_trees(self.contents.contexts.alphabet, np.concatenate(symbols), end, words, leaves)
        scores = [((log + lines.totals.spelling[at]) * LOG10_OF_E).tolist() for at, log in enumerate(logs)]
        return trees.in_lists(sizes), scores

    def explain(self, sentence: Sentence, other: Sentence | None = None, **settings: Any) -> Explanation:
        """The best tree, with each production's and word's cost. With `other`, where the scores part."""
        sentences = [sentence] if other is None else [sentence, other]
        analyses = tuple(self._analysis(one, settings, place) for place, one in enumerate(sentences, 1))
        return Explanation(analyses, self.signature(**settings))

    def generate(
        self,
        n: int = 10,
        *,
        seed: int | None = None,
        min_words: int = 1,
        max_words: int | None = None,
        trees: bool = False,
        mix: str | None = None,
    ) -> list[Any]:
        """Samples from the model: tokens joined by spaces or, with `trees`, `nltk.Tree`s in its symbols."""
        sampler = TreeSampler(self.scorer(mix or self.settings.mix), seed, min_words, max_words)
        return [one for batch in sampler.batches(n) for one in (to_nltk(batch) if trees else batch.texts().tolist())]

    def signature(self, **settings: Any) -> str:
        """All that two figures must share, or differ in knowingly, to be compared."""
        chosen = self.settings.updated(**settings)
        parser = self.outside_parser(chosen.parser).identity if chosen.parser else "built-in"
        of_method: dict[str, dict[str, Any]] = {
            "forest": {"beam": chosen.beam},
            "kbest": {"k": chosen.k},
            "sample": {"k": chosen.k, "seed": chosen.seed},
            "given": {},
        }
        parts = {
            "model": self.digest,
            "vocab": self._vocabulary_digest,
            "unknown": "spelled" if self.vocabulary.spelling else "unk",
            "parser": "none" if chosen.method == "given" else parser,
            "method": chosen.method,
            **of_method[chosen.method],
            "mix": chosen.mix,
            "tok": "none" if chosen.tokenized else self.tokenisation,
            "case": "lower" if self.vocabulary.lowercase else "mixed",
            "version": VERSION,
        }
        return "|".join(f"{name}:{value}" for name, value in parts.items())

    def prepare(self, settings: Settings) -> None:
        """Open what these settings need, so that a wrong one fails before any input is read."""
        self.scorer(settings.mix)
        if settings.parser:
            self.outside_parser(settings.parser)

    def scorer(self, mix: str) -> Scorer:
        if mix not in self._scorers:
            if mix not in (mixes := self.contents.contexts.config.mixes):
                raise InputError(f"{self.path}: has no mix {mix!r}; it has {', '.join(mixes)}")
            self._scorers[mix] = self.contents.scorer(mix)
        return self._scorers[mix]

    def outside_parser(self, source: str) -> SentenceParser:
        """Opened once, since benepar takes seconds."""
        if source not in self._parsers:
            parser = open_parser(source, self.tokenisation)
            check_transforms(self, parser)
            self._parsers[source] = parser
        return self._parsers[source]

    @cached_property
    def _vocabulary_digest(self) -> str:
        """The same for the same words, whatever their counts."""
        return f"{zlib.crc32(np.sort(self.vocabulary.words().hashes()).data):08x}"

    def _analysis(self, sentence: Sentence, settings: dict[str, Any], place: int) -> Analysis:
        record, chosen = self._one(sentence, settings, place), self.settings.updated(**settings)
        if chosen.method == "given":
            tree = best_given(self, [sentence], chosen)
        elif chosen.parser:
            [ranked] = self.outside_parser(chosen.parser).ranked([self.tokens(sentence, chosen.tokenized)], chosen.k)
            tree = best_given(self, [bracketed for _, bracketed in ranked], chosen)
        else:
            tree = self.parses([self.tokens(sentence, chosen.tokenized)], 1, chosen.mix, chosen.beam)[0]
        return Analysis(record.sentence, record.log10_prob, record.slor, steps_of(self.scorer(chosen.mix), tree))

    def _one(self, sentence: Sentence, settings: dict[str, Any], place: int = 1) -> Any:
        records = list(records_in(self.columns([sentence], self.settings.updated(**settings), jobs=1, first=place)))
        if len(records) != 1:
            raise InputError(f"this holds {len(records)} trees where one was expected; use score_batch")
        return checked(records[0])
