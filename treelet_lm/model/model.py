"""The public `Model`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from treelet_lm.arrays import starts_of
from treelet_lm.corpus.tokenise import split_tokens, tokenise
from treelet_lm.errors import InputError
from treelet_lm.estimation.vocabulary import Encoded
from treelet_lm.files import PathLike, replacing
from treelet_lm.model.contents import open_contents
from treelet_lm.model.records import EMPTY, LOG10_OF_E, OK, TOO_LONG, Record
from treelet_lm.model.settings import PARSING_BEAM, Settings
from treelet_lm.parallel import batched, ordered_map
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.scoring.given import WordTotals, word_totals
from treelet_lm.scoring.methods import best_parses, forest_sum, kbest_sum, sampled_sum
from treelet_lm.scoring.scorer import Scorer
from treelet_lm.strings import Strings
from treelet_lm.trees import PHRASE, Trees

if TYPE_CHECKING:
    pass

Sentence = str | Sequence[str]  # a line of text, or its tokens

_SENTENCES_A_TASK = 8


class Model:
    """A trained model, mapped from its file. It is safe across threads, and pickles as its path.

    Keywords here set the defaults for scoring, and each method takes the same ones: see `Settings`.
    """

    def __init__(self, path: PathLike, **settings: Any) -> None:
        self.contents = open_contents(path)
        self.path, self.settings = self.contents.file.path, Settings(**settings)
        self.vocabulary = self.contents.contexts.vocabulary
        self._scorers: dict[str, Scorer] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Model, **asdict(self.settings)), (self.path,)

    def __contains__(self, word: str) -> bool:
        return bool(self.vocabulary.ids(Strings.of([word]))[0] >= self.vocabulary.first_word)

    def save(self, path: PathLike) -> None:
        with replacing(path) as file:
            file.write(self.contents.file.mapping)

    def scorer(self, mix: str) -> Scorer:
        if mix not in self._scorers:
            if mix not in (mixes := self.contents.contexts.config.mixes):
                raise InputError(f"{self.path}: has no mix {mix!r}; it has {', '.join(mixes)}")
            self._scorers[mix] = self.contents.scorer(mix)
        return self._scorers[mix]

    def tokens(self, sentence: Sentence, tokenized: bool = False) -> list[str]:
        if not isinstance(sentence, str):
            return list(sentence)
        return (
            split_tokens(sentence)
            if tokenized
            else tokenise(sentence, self.contents.training["tokenisation"])
        )

    def score(self, sentence: Sentence, **settings: Any) -> float:
        """The log10 probability."""
        return _checked(self.record(sentence, replace(self.settings, **settings))).log10_prob

    def slor(self, sentence: Sentence, **settings: Any) -> float:
        return _checked(self.record(sentence, replace(self.settings, **settings))).slor

    def score_batch(
        self, sentences: Iterable[Sentence], *, jobs: int | None = None, **settings: Any
    ) -> Iterator[Record]:
        """One record for each sentence, in order, computed on all cores as they are asked for."""
        chosen = replace(self.settings, **settings)

        def score_some(numbered: list[tuple[int, Sentence]]) -> list[Record]:
            return [self.record(sentence, chosen, line) for line, sentence in numbered]

        return chain.from_iterable(
            ordered_map(score_some, batched(enumerate(sentences, 1), _SENTENCES_A_TASK), jobs)
        )

    def record(self, sentence: Sentence, settings: Settings, line: int = 1) -> Record:
        tokens = self.tokens(sentence, settings.tokenized)
        text = sentence if isinstance(sentence, str) else " ".join(tokens)
        if not tokens:
            return Record.unscored(line, text, EMPTY)
        encoded, totals = self._encoded(Strings.of(tokens))
        words, oovs = len(tokens), int(totals.oovs[0])
        if words > MAX_WORDS:
            return Record.unscored(line, text, TOO_LONG, words, oovs)
        task = self.scorer(settings.mix), self.contents.parser, encoded.ids
        if settings.method == "sample":
            log, error = sampled_sum(*task, settings.k, settings.seed)
        else:
            log, error = (
                kbest_sum(*task, settings.k)
                if settings.method == "kbest"
                else forest_sum(*task, settings.beam)
            )
        return Record.scored(line, text, words, oovs, log + totals.spelling[0], totals.unigram[0], error)

    def _encoded(self, words: Strings) -> tuple[Encoded, WordTotals]:
        encoded = self.vocabulary.encode(words)
        return encoded, word_totals(self.vocabulary, encoded, np.arange(words.size), starts_of([words.size]))

    def parses(
        self, tokens: list[str], k: int, mix: str, beam: float = PARSING_BEAM
    ) -> tuple[Trees, list[float]]:
        """Up to k trees in the model's symbols, best first, and their log10 probabilities."""
        words, token_ids = Strings.of(tokens).distinct()
        encoded, totals = self._encoded(Strings.of(tokens))
        logs, symbol, end = best_parses(self.scorer(mix), self.contents.parser, encoded.ids, k, beam)
        alphabet = self.contents.contexts.alphabet
        word = np.full(len(symbol), PHRASE, np.int32)
        word[alphabet.is_tag[symbol]] = np.tile(token_ids, len(logs))
        used, index = np.unique(symbol, return_inverse=True)
        labels: dict[str, int] = {}
        label = np.array(
            [labels.setdefault(alphabet.labels[one], len(labels)) for one in used.tolist()], np.int32
        )[index]
        roots = np.append(np.flatnonzero(symbol == symbol[0]), len(symbol))
        rank = np.arange(len(logs), dtype=np.int32)
        trees = Trees(
            list(labels),
            words,
            label,
            word,
            end,
            np.zeros(len(word), np.bool_),
            roots,
            np.ones(len(logs), np.int64),
            rank,
        )
        return trees, ((logs + totals.spelling[0]) * LOG10_OF_E).tolist()


def _checked(record: Record) -> Any:
    if record.status != OK:
        raise InputError(f"the sentence has no score: its status is {record.status}")
    return record
