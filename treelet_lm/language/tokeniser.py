"""How one model or parser cuts text into sentences and tokens."""

from collections.abc import Callable
from dataclasses import dataclass, field

from treelet_lm.language.language import Language, shipped
from treelet_lm.language.normalise import normalise
from treelet_lm.language.plain import with_plain_spaces, without_markers
from treelet_lm.language.sentences import split_sentences
from treelet_lm.language.tokenise import Style, direct_double_quotes, split_tokens, tokenise

Frequencies = Callable[[list[str]], list[int]]  # how often a model has seen each of some words; 0 if it is unknown


def _no_words(words: list[str]) -> list[int]:
    return [0] * len(words)


@dataclass(frozen=True)
class Tokeniser:
    style: Style = "classic"
    frequencies: Frequencies = _no_words
    language: Language = field(default_factory=shipped)

    def sentences(self, paragraph: str) -> list[str]:
        """The sentences of raw or tokenised text, each spelled as it came."""
        return split_sentences(paragraph, self.language.text)

    def tokens(self, line: str, tokenized: bool = False) -> list[str]:
        """Never empty, and without ASCII white space. Text that is `tokenized` is cut at white space only."""
        if tokenized:
            return self.respelled(split_tokens(with_plain_spaces(without_markers(line), self._is_known)))
        return tokenise(line, self.style, self._is_known, self.language.text)

    def respelled(self, tokens: list[str]) -> list[str]:
        """The same tokens, spelled as the leaves of trees are."""
        if '"' in tokens:
            direct_double_quotes(tokens := list(tokens))
        return normalise("\n".join(tokens)).split("\n") if tokens else []

    def _is_known(self, word: str) -> bool:
        return self.frequencies([word])[0] > 0
