"""An open model at work on sentences, with its own parser. `Model` builds the public face on this."""

import os
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.events.config import DEFAULT_MIX
from treelet_lm.events.vocabulary import Encoded
from treelet_lm.language.tokenise import Style
from treelet_lm.model.contents import open_contents
from treelet_lm.model.records import EMPTY, LOG10_OF_E, TOO_LONG, Record
from treelet_lm.model.sentences import Sentence, text_of, tokens_of
from treelet_lm.model.settings import PARSING_BEAM, Settings, check_k
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.scoring.given import word_totals
from treelet_lm.scoring.labelling import labelled_trees
from treelet_lm.scoring.methods import Estimate, best_parses, forest_sums, kbest_sum, sampled_sum
from treelet_lm.scoring.scorer import Scorer
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.files import PathLike
from treelet_lm.support.strings import Strings
from treelet_lm.trees import Trees


def is_parsable(tokens: list[str]) -> bool:
    return 0 < len(tokens) <= MAX_WORDS


class ModelCore:
    def __init__(self, path: PathLike) -> None:
        self.contents = open_contents(os.path.expanduser(path))
        self.path = os.path.abspath(self.contents.file.path)
        self.vocabulary = self.contents.contexts.vocabulary
        self.tokenisation: Style = self.contents.training["tokenisation"]
        self._scorers: dict[str, Scorer] = {}

    @property
    def digest(self) -> str:
        """Stands for every byte of the file, whose table of contents holds the checksum of each array."""
        return f"{self.contents.file.checksum:08x}"

    @cached_property
    def transforms(self) -> str:
        """The HASH of `# treelet-lm transforms=HASH`."""
        return self.contents.pipeline.digest

    def scorer(self, mix: str) -> Scorer:
        if mix not in self._scorers:
            if mix not in (mixes := self.contents.contexts.config.mixes):
                raise InputError(f"{self.path}: has no mix {mix!r}; it has {', '.join(mixes)}")
            self._scorers[mix] = self.contents.scorer(mix)
        return self._scorers[mix]

    def tokens(self, sentence: Sentence, tokenized: bool = False) -> list[str]:
        """In the model's tokenisation. Case is kept: a lower-cased model folds it as it looks words up."""
        return tokens_of(sentence, self.tokenisation, tokenized)

    def own_records(self, settings: Settings, numbered: list[tuple[int, Sentence]]) -> list[Record]:
        """Under forest, kbest or sample. Sentences share what work they can, since that holds Python's lock."""
        sentences = [self.tokens(sentence, settings.tokenized) for _, sentence in numbered]
        encoded, starts = self._encoded(list(filter(is_parsable, sentences)))
        totals = word_totals(self.vocabulary, encoded, np.arange(starts[-1]), starts)
        facts = zip(self._sums(_pieces(encoded.ids, starts), settings), *(one.tolist() for one in totals), strict=True)
        records = []
        for (line, sentence), tokens in zip(numbered, sentences, strict=True):
            text = text_of(sentence, tokens)
            if not is_parsable(tokens):
                records.append(self.unscored(line, text, tokens, TOO_LONG))
                continue
            (log, error), words, oovs, spelling, unigram = next(facts)
            records.append(Record.scored(line, text, words, oovs, log + spelling, unigram, error))
        return records

    def _encoded(self, sentences: list[list[str]]) -> tuple[Encoded, Array]:
        """All the tokens, and where each sentence starts."""
        return self.vocabulary.encode(Strings.of(chain.from_iterable(sentences))), starts_of(list(map(len, sentences)))

    def _sums(self, sentences: list[Array], settings: Settings) -> Iterator[Estimate]:
        scorer, parser = self.scorer(settings.mix), self.contents.parser
        if settings.method == "sample":
            return (sampled_sum(scorer, parser, ids, settings.k, settings.seed) for ids in sentences)
        if settings.method == "kbest":
            return (kbest_sum(scorer, parser, ids, settings.k) for ids in sentences)
        return forest_sums(scorer, parser, sentences, settings.beam)

    def unscored(self, line: int, text: str, tokens: list[str], status: str) -> Record:
        """A record with this status, or `empty` if there are no tokens."""
        if not tokens:
            return Record.unscored(line, text, EMPTY)
        oovs = np.count_nonzero(self.vocabulary.ids(Strings.of(tokens)) < self.vocabulary.first_word)
        return Record.unscored(line, text, status, len(tokens), int(oovs))

    def parses(
        self, sentences: list[list[str]], k: int = 1, mix: str = DEFAULT_MIX, beam: float = PARSING_BEAM
    ) -> tuple[Trees, list[list[float]]]:
        """For each of one or more sentences: up to k trees in the model's symbols, and their log10 probabilities."""
        for tokens in sentences:
            if not is_parsable(tokens):
                raise InputError(f"the sentence has {len(tokens):,} words, and the parser takes 1 to {MAX_WORDS}")
        check_k(k)
        encoded, starts = self._encoded(sentences)
        found = best_parses(self.scorer(mix), self.contents.parser, _pieces(encoded.ids, starts), k, beam)
        logs, symbols, ends = zip(*found, strict=True)
        sizes, nodes = list(map(len, logs)), list(map(len, symbols))
        end = np.concatenate(ends) + starts_of(nodes)[:-1].astype(np.int32).repeat(nodes)
        words, leaves = leaves_of_lists(sentences, sizes)
        trees = labelled_trees(self.contents.contexts.alphabet, np.concatenate(symbols), end, words, leaves)
        spellings = np.add.reduceat(encoded.spelling, starts[:-1]).tolist()
        scores = [((log + spelling) * LOG10_OF_E).tolist() for log, spelling in zip(logs, spellings, strict=True)]
        return trees.in_lists(sizes), scores


def leaves_of_lists(sentences: list[list[str]], sizes: list[int]) -> tuple[Strings, Array]:
    """For k-best lists of these sizes: the distinct words, and each leaf's index among them."""
    words, ids = Strings.of(chain.from_iterable(sentences)).distinct()
    pieces = _pieces(ids, starts_of(list(map(len, sentences))))
    return words, np.concatenate([piece for piece, size in zip(pieces, sizes, strict=True) for _ in range(size)])


def _pieces(values: Array, starts: Array) -> list[Array]:
    return [values[begin:end] for begin, end in pairwise(starts.tolist())]
