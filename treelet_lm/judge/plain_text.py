"""A line's tokens without its typing habits, by which a judge could tell one writer's file from another's."""

import re

from treelet_lm.language.language import Language
from treelet_lm.language.quotes import APOSTROPHE, CLOSING, OPENING
from treelet_lm.lines.decoder_output import rejoined, whole_words
from treelet_lm.lines.sentences import Sentence, Tokens, sentences_of
from treelet_lm.lines.settings import Settings
from treelet_lm.model.model import Model

_QUOTES = (OPENING, CLOSING, "`", APOSTROPHE)
_FIRST_LETTER = re.compile(r"(?>(?:&#?\w+;|-L[RSC]B-|\W)*)(\w)")


def plain_sentences(model: Model, line: Sentence, settings: Settings) -> list[Tokens]:
    """Each sentence starts in one case, and has no quotation marks. A decoder's marks and spaces are undone."""
    if isinstance(line, str) and not settings.tokenized:
        line = _capitalised(rejoined(whole_words(" ".join(line.split()))), model.vocabulary.language)
    sentences = sentences_of(line, model.tokeniser, settings)
    unquoted = [kept for tokens in sentences if (kept := [token for token in tokens if token not in _QUOTES])]
    return [_in_one_case(model, tokens) for tokens in unquoted or sentences]


def _in_one_case(model: Model, tokens: Tokens) -> Tokens:
    """The first word has a capital, unless the model knows it only without."""
    language = model.vocabulary.language
    at = next((at for at, token in enumerate(tokens) if _FIRST_LETTER.match(token)), 0)
    capital = _capitalised(tokens[at], language)
    small = language.lowered(capital[0]) + capital[1:]
    with_capital, without = model.vocabulary.frequencies([capital, small])
    return [*tokens[:at], small if without and not with_capital else capital, *tokens[at + 1 :]]


def _capitalised(text: str, language: Language) -> str:
    if not (first := _FIRST_LETTER.match(text)):
        return text
    capitals = {small: capital for capital, small in language.words.lower_case.items()}
    return text[: first.start(1)] + capitals.get(first[1], first[1].title()) + text[first.end(1) :]
