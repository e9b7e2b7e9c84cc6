"""Noticing that a model and its text differ in case, which makes many words unknown or unlikely."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from treelet_lm.events.vocabulary import Vocabulary
from treelet_lm.language.plain import has_capitals
from treelet_lm.language.spellings import as_typed
from treelet_lm.support.progress import log

Item = TypeVar("Item")

_FREQUENT_WORDS = 1000
_LEAST_WORDS = 50  # a smaller vocabulary may lack capitals by chance
_LEAST_SENTENCES, _ENOUGH_SENTENCES = 3, 50
_CASED_TEXT = "The text has capitals, and the model was trained on lower-case words only"
_CASED_MODEL = "The text is all in lower case, and the model was trained with capitals"


def is_cased(text: str) -> bool:
    """Whether it has capitals, other than those of an escaped bracket."""
    return has_capitals(as_typed(text))


class CaseCheck:
    """Warns at most once."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._is_done = vocabulary, vocabulary.lowercase

    def watch(self, items: Iterator[Item], texts_of: Callable[[Item], list[str]]) -> Iterator[Item]:
        """Passes results on, and judges by the first. `texts_of` gives a result's lines that have words."""
        texts: list[str] = []
        for item in items:
            yield item
            texts += texts_of(item)[: _ENOUGH_SENTENCES - len(texts)]
            if self._is_done or len(texts) == _ENOUGH_SENTENCES:
                break
        if texts and not self._is_done:
            self._judge(" ".join(texts), len(texts))
        yield from items

    def _judge(self, text: str, sentences: int) -> None:
        words, text_is_cased = self._vocabulary.commonest(_FREQUENT_WORDS), is_cased(text)
        letters = [letter.upper() != letter.lower() for letter in text if letter.isalpha()]  # whether each has case
        can_tell = len(words) >= _LEAST_WORDS if text_is_cased else sentences >= _LEAST_SENTENCES
        if can_tell and 2 * sum(letters) > len(letters) and text_is_cased != is_cased(" ".join(words)):
            self._is_done = True
            difference = _CASED_TEXT if text_is_cased else _CASED_MODEL
            log.warning("%s, so its scores will be too low. Train with --lowercase to ignore case.", difference)
