"""Noticing that a model and its text differ in case, which makes many words unknown or unlikely."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar

import numpy as np

from treelet_lm.events.vocabulary import Vocabulary
from treelet_lm.language.normalise import BRACKETS
from treelet_lm.language.tokenise import has_capitals
from treelet_lm.support.reporting import log

Item = TypeVar("Item")

_FREQUENT_WORDS = 1000
_LEAST_WORDS = 50  # a smaller vocabulary may lack capitals by chance
_LEAST_SENTENCES, _ENOUGH_SENTENCES = 3, 50


def is_cased(text: str) -> bool:
    """Whether it has capitals, other than those of an escaped bracket."""
    for escape in BRACKETS.values():
        text = text.replace(escape, "")
    return has_capitals(text)


class CaseCheck:
    """Warns at most once."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._is_done = vocabulary, vocabulary.lowercase

    @cached_property
    def model_is_cased(self) -> bool:
        vocabulary = self._vocabulary
        frequent = np.arange(vocabulary.first_word, len(vocabulary))[:_FREQUENT_WORDS]
        return is_cased(" ".join(vocabulary.lexicon.strings.take(frequent).tolist()))

    def watch(self, items: Iterator[Item], texts_of: Callable[[Item, int], list[str]]) -> Iterator[Item]:
        """Passes results on, and judges by the first. `texts_of` gives up to so many of a result's lines."""
        texts: list[str] = []
        for item in items:
            yield item
            texts += texts_of(item, _ENOUGH_SENTENCES - len(texts))
            if self._is_done or len(texts) == _ENOUGH_SENTENCES:
                break
        if texts and not self._is_done:
            self._judge(" ".join(texts), len(texts))
        yield from items

    def _judge(self, text: str, sentences: int) -> None:
        letters = [letter.upper() != letter.lower() for letter in text if letter.isalpha()]  # whether each has case
        if is_cased(text) == self.model_is_cased or 2 * sum(letters) <= len(letters):
            return
        if not self.model_is_cased:
            if len(self._vocabulary) - self._vocabulary.first_word < _LEAST_WORDS:
                return
            difference = "The text has capitals, and the model was trained on lower-case words only"
        elif sentences >= _LEAST_SENTENCES:
            difference = "The text is all in lower case, and the model was trained with capitals"
        else:
            return
        self._is_done = True
        log.warning("%s, so its scores will be too low. Train with --lowercase to ignore case.", difference)
