"""The parsers that a SOURCE can name, behind one face."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from treelet_lm.corpus.conll_writing import NO_PARSE
from treelet_lm.corpus.treebank import parse_trees
from treelet_lm.corpus.writing import format_trees
from treelet_lm.errors import InputError, SettingError
from treelet_lm.events.config import DEFAULT_MIX
from treelet_lm.language.tokenise import Style
from treelet_lm.language.tokeniser import Tokeniser
from treelet_lm.model.parses import own_parses
from treelet_lm.model.sentences import Sentence, is_parsable, leaves_of_lists, tokens_of
from treelet_lm.model.settings import PARSING_BEAM, Settings
from treelet_lm.model.treebank_form import TreebankForm, conllu_item
from treelet_lm.model.treebank_words import as_written
from treelet_lm.support.files import PathLike
from treelet_lm.trees import PHRASE, Trees

if TYPE_CHECKING:
    from treelet_lm.model.model import Model

FAILURE = "(())"  # as the Berkeley Parser writes it

Ranked = list[tuple[float, str]]  # scores and bracketed trees, best first


class SentenceParser(ABC):
    """Safe across threads, and picklable by name."""

    name: str
    identity: str  # for signatures: the same wherever the parser is stored
    tokeniser: Tokeniser
    transforms: str | None = None  # the hash of the transforms that its trees have been through
    format = "brackets"  # in which it writes trees
    batch_size: int  # sentences that are worth handing over at once

    @property
    def tokenisation(self) -> Style:
        return self.tokeniser.style

    def __reduce__(self) -> tuple[Any, ...]:
        return open_parser, (self.name,)

    def tokens(self, sentence: Sentence, tokenized: bool = False) -> list[str]:
        return tokens_of(sentence, self.tokeniser, tokenized)

    @abstractmethod
    def ranked(self, sentences: list[list[str]], k: int) -> list[Ranked]:
        """Up to k distinct trees for each sentence. An empty or too long one has none."""

    def trees(self, sentences: list[list[str]], k: int) -> tuple[Trees, list[int]]:
        """The lists of parsable sentences, and their sizes. An outside parser's trees must be read like a treebank."""
        lists = self.ranked(sentences, k)
        trees, sizes = parse_trees("\n".join(tree for ranked in lists for _, tree in ranked)), list(map(len, lists))
        words, leaves = leaves_of_lists(sentences, sizes) if any(sizes) else (trees.words, 0)
        word = trees.word.copy()
        word[word != PHRASE] = leaves  # reading respelled them
        return replace(trees, words=words, word=word).in_lists(sizes), sizes

    def items(self, sentences: Sequence[Sentence], first: int, tokenized: bool, k: int | None = None) -> list[str]:
        """What a file holds of each sentence: a tree, or with `k` lines of `score<TAB>tree`. `first` numbers them."""
        lists = self.ranked([self.tokens(sentence, tokenized) for sentence in sentences], k or 1)
        return [_item(ranked, k is not None) for ranked in lists]

    def treebank_items(self, sentences: Sequence[Sentence], first: int, tokenized: bool, k: int | None) -> list[str]:
        """As `items`, but in the form of the parser's treebank, and over the words as they were typed."""
        raise SettingError(f"--format treebank undoes a model's transforms, and {self.name} has none; leave it out")


class ModelParser(SentenceParser):
    """A model's own parser: its first pass, reranked by the full model. Scores are log10 probabilities."""

    batch_size = 32

    def __init__(self, model: "Model", beam: float | None = None) -> None:
        self.model, self.name = model, model.path
        self.beam = Settings(beam=PARSING_BEAM if beam is None else beam).chosen_beam
        self.identity = model.digest + (f"@{beam}" if self.beam != PARSING_BEAM else "")
        self.tokeniser = model.tokeniser
        self.transforms = model.transforms if model.contents.pipeline.names else None

    def __reduce__(self) -> tuple[Any, ...]:
        return ModelParser, (self.model, self.beam)

    def ranked(self, sentences: list[list[str]], k: int) -> list[Ranked]:
        if not (parsable := list(filter(is_parsable, sentences))):
            return [[] for _ in sentences]
        trees, scores = own_parses(self.model, parsable, k, DEFAULT_MIX, self.beam)
        lines, lists = iter(format_trees(trees)), iter(scores)
        return [[(score, next(lines)) for score in next(lists)] if is_parsable(tokens) else [] for tokens in sentences]

    def trees(self, sentences: list[list[str]], k: int) -> tuple[Trees, list[int]]:
        trees, scores = own_parses(self.model, sentences, k, DEFAULT_MIX, self.beam)
        return trees, list(map(len, scores))

    def treebank_items(self, sentences: Sequence[Sentence], first: int, tokenized: bool, k: int | None) -> list[str]:
        form, tokens = TreebankForm(self.model), [self.tokens(sentence, tokenized) for sentence in sentences]
        written = [
            as_written(sentence, own, tokenized, self.tokeniser.no_punctuation)
            for sentence, own in zip(sentences, tokens, strict=True)
        ]
        lists: list[Ranked] = [[] for _ in sentences]
        if parsable := [place for place, own in enumerate(tokens) if is_parsable(own)]:
            parses = own_parses(self.model, [tokens[place] for place in parsable], k or 1, DEFAULT_MIX, self.beam)
            forms = [written[place].forms for place in parsable]
            for place, ranked in zip(parsable, form.ranked(*parses, forms), strict=True):
                lists[place] = ranked
        if form.is_conllu:
            return [conllu_item(ranked, written[at], first + at, k is not None) for at, ranked in enumerate(lists)]
        return [_item(ranked, k is not None) for ranked in lists]


class NeuralParser(SentenceParser):
    """benepar. Scores are sums of span margins."""

    batch_size = 128

    def __init__(self, name_or_folder: str | None, tokenisation: str | None = None) -> None:
        from treelet_lm.parsing.benepar import BeneparParser

        if name_or_folder and os.path.isdir(name_or_folder):
            name_or_folder = os.path.abspath(name_or_folder)
        self._benepar = BeneparParser(name_or_folder, tokenisation)
        self.name = f"benepar:{self._benepar.name}"
        self.identity = os.path.basename(self._benepar.name)
        if os.path.isfile(weights := os.path.join(self._benepar.name, "benepar_model.bin")):
            with open(weights, "rb") as file:
                self.identity += f"-{hashlib.file_digest(file, 'sha256').hexdigest()[:8]}"
        self.tokeniser = Tokeniser("revised" if self._benepar.tokenisation == "revised" else "classic")

    def ranked(self, sentences: list[list[str]], k: int) -> list[Ranked]:
        return self._benepar.parse([tokens if is_parsable(tokens) else [] for tokens in sentences], k)


def open_parser(
    source: "PathLike | Model | SentenceParser", tokenisation: str | None = None, beam: float | None = None
) -> SentenceParser:
    """A model or its file, `spacy:NAME_OR_FOLDER`, `benepar:NAME_OR_FOLDER`, or `benepar` for `tokenisation`."""
    from treelet_lm.model.model import Model  # which opens its outside parsers here
    from treelet_lm.model.spacy_parser import SpacyParser

    if isinstance(source, SentenceParser):
        return source
    if isinstance(source, Model):
        return ModelParser(source, beam)
    name = os.path.expanduser(source)
    kind, _, which = name.partition(":")
    if kind in ("benepar", "spacy") and beam is not None:
        raise SettingError(f"--beam is for a model's own parser, not for {kind}")
    if kind == "benepar":
        return NeuralParser(which or None, tokenisation)
    if kind == "spacy":
        return SpacyParser(which or "en_core_web_sm")
    if not os.path.isfile(name):
        raise InputError(
            f"{name}: no such model file; a parser is a model file, spacy:NAME_OR_FOLDER, benepar "
            "or benepar:NAME_OR_FOLDER"
        )
    return ModelParser(Model(name), beam)


def _item(ranked: Ranked, scored: bool) -> str:
    lines = [f"{score:.4f}\t{tree}" if scored else tree for score, tree in ranked] or [FAILURE]
    return "".join(f"{line}\n" for line in lines) + "\n" * scored


def is_failure(item: str) -> bool:
    """Of an item that `items` or `treebank_items` gave."""
    return item.startswith((FAILURE, NO_PARSE))
