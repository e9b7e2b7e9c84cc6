"""A model as a parser, the parser that a SOURCE names, and what a file holds of each parse."""

import os
from collections.abc import Sequence
from typing import Any

from treelet_lm.corpus.chunks import CONLL
from treelet_lm.corpus.conll_as_written import Typed, Written
from treelet_lm.corpus.conll_writing import NO_PARSE, with_comments
from treelet_lm.corpus.writing import format_trees
from treelet_lm.errors import InputError, SettingError
from treelet_lm.events.config import DEFAULT_MIX
from treelet_lm.language.penn_tokens import Style
from treelet_lm.lines.sentences import Sentence, Tokens, is_parsable, tokens_of
from treelet_lm.lines.settings import Settings
from treelet_lm.lines.treebank_words import as_written
from treelet_lm.modelfile.contents import Contents, open_contents
from treelet_lm.parsers.benepar import BeneparParser
from treelet_lm.parsers.own_parses import own_parses
from treelet_lm.parsers.parser import Ranked, SentenceParser
from treelet_lm.parsers.spacy import SpacyParser
from treelet_lm.parsers.treebank_form import TreebankForm
from treelet_lm.scoring.pruning import PARSING_BEAM
from treelet_lm.trees import Trees

FAILURE = "(())"  # as the Berkeley Parser writes it


class ModelParser(SentenceParser):
    """A model's own parser: its first pass, reranked by the full model. Scores are log10 probabilities."""

    batch_size = 32

    def __init__(self, contents: Contents, beam: float | None = None) -> None:
        self.contents, self.name, self.tokeniser = contents, contents.path, contents.tokeniser
        self.beam = Settings(beam=PARSING_BEAM if beam is None else beam).chosen_beam
        self.transforms = contents.pipeline.digest if contents.pipeline.names else None

    def __reduce__(self) -> tuple[Any, ...]:
        return ModelParser, (self.contents, self.beam)

    @property
    def identity(self) -> str:
        return self.contents.digest + (f"@{self.beam}" if self.beam != PARSING_BEAM else "")

    def parse(self, sentences: list[Tokens], k: int = 1) -> list[Ranked]:
        if not (parsable := list(filter(is_parsable, sentences))):
            return [[] for _ in sentences]
        trees, scores = own_parses(self.contents, parsable, k, DEFAULT_MIX, self.beam)
        lines, lists = iter(format_trees(trees)), iter(scores)
        return [[(score, next(lines)) for score in next(lists)] if is_parsable(tokens) else [] for tokens in sentences]

    def trees(self, sentences: list[Tokens], k: int) -> tuple[Trees, list[int]]:
        trees, scores = own_parses(self.contents, sentences, k, DEFAULT_MIX, self.beam)
        return trees, list(map(len, scores))

    def as_treebank(self, sentences: list[Tokens], written: list[Written], first: int, k: int | None) -> list[str]:
        form = TreebankForm(self.contents)
        lists: list[Ranked] = [[] for _ in sentences]
        if parsable := [at for at, tokens in enumerate(sentences) if is_parsable(tokens)]:
            parses = own_parses(self.contents, [sentences[at] for at in parsable], k or 1, DEFAULT_MIX, self.beam)
            for at, ranked in zip(parsable, form.ranked(*parses, [written[at].forms for at in parsable]), strict=True):
                lists[at] = ranked
        if form.is_conllu:
            return [with_comments(ranked, written[at], first + at, k is not None) for at, ranked in enumerate(lists)]
        return [_bracket_lines(ranked, k is not None) for ranked in lists]


def open_parser(source: Any, tokenisation: Style | None = None, beam: float | None = None) -> SentenceParser:
    """A model or its file, `spacy:NAME_OR_FOLDER`, `benepar:NAME_OR_FOLDER`, or `benepar` for `tokenisation`."""
    if isinstance(source, SentenceParser):
        return source
    if hasattr(source, "contents"):  # a model
        return ModelParser(source.contents, beam)
    name = os.path.expanduser(source)
    kind, _, which = name.partition(":")
    if kind in ("benepar", "spacy"):
        if beam is not None:
            raise SettingError(f"--beam is for a model's own parser, not for {kind}")
        which = os.path.abspath(which) if os.path.isdir(which := os.path.expanduser(which)) else which
        return BeneparParser(which, tokenisation) if kind == "benepar" else SpacyParser(which or "en_core_web_sm")
    if not os.path.isfile(name):
        raise InputError(
            f"{name}: no such model file; a parser is a model file, spacy:NAME_OR_FOLDER, benepar "
            "or benepar:NAME_OR_FOLDER"
        )
    return ModelParser(open_contents(name), beam)


def parsed_items(
    parser: SentenceParser,
    sentences: Sequence[Sentence],
    first: int = 1,
    tokenized: bool = False,
    k: int | None = None,
    as_typed: bool = False,
) -> list[str]:
    """What a file holds of each sentence: a tree, or with `k` a scored list. `first` numbers them.

    The trees are over tokens as a model spells them. With `as_typed`, they are in the form of the parser's treebank.
    """
    tokens = [tokens_of(sentence, parser.tokeniser, tokenized) for sentence in sentences]
    if not as_typed and parser.format != CONLL:
        return [_bracket_lines(ranked, k is not None) for ranked in parser.parse(tokens, k or 1)]
    written = []
    for sentence, own in zip(sentences, tokens, strict=True):
        one = as_written(sentence, own, tokenized, parser.tokeniser.no_punctuation)
        spaces = (typed.is_spaced for typed in one.forms)
        written.append(one if as_typed else Written(list(map(Typed, own, spaces)), []))
    return parser.as_treebank(tokens, written, first, k)


def is_failure(item: str) -> bool:
    """Of an item that `parsed_items` gave."""
    return item.startswith((FAILURE, NO_PARSE))


def _bracket_lines(ranked: Ranked, scored: bool) -> str:
    lines = [f"{score:.4f}\t{tree}" if scored else tree for score, tree in ranked] or [FAILURE]
    return "".join(f"{line}\n" for line in lines) + "\n" * scored
