"""How one model or parser cuts text into sentences and tokens."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

from treelet_lm.language.language import Cuts, Language, Names, Text, shipped
from treelet_lm.language.learned_tokens import USUALLY_UNSPACED, Cutter
from treelet_lm.language.normalise import normalise
from treelet_lm.language.penn_tokens import Style, penn_tokens
from treelet_lm.language.plain import NO_BREAK_SPACE, plain, split_tokens, with_plain_spaces, without_markers
from treelet_lm.language.punctuation import spoken
from treelet_lm.language.quotes import APOSTROPHE, CLOSING, OPENING, QUOTES, directed
from treelet_lm.language.sentences import split_sentences
from treelet_lm.language.spellings import Spellings
from treelet_lm.support.progress import log

_WORDS_SPELLED = 10_000  # the commonest, which show how a treebank spells its marks
_LINES_JUDGED, _ENOUGH_WORDS = 1000, 50
_LEAST_CLOSED_CLASS = 0.15  # English text has about 0.4 of its words on that list, and French 0.1


class Vocabulary(Protocol):
    """What is asked of a model's vocabulary, with the answers of one that knows no word."""

    @property
    def language(self) -> Language: ...

    def frequencies(self, words: list[str]) -> list[int]:
        return [0] * len(words)

    def commonest(self, count: int) -> dict[str, int]:
        return {}

    def log_unigrams_of(self, words: list[str]) -> list[float]:
        return [-(len(word) ** 2) for word in words]  # so that each letter of a script without spaces is a word


class _English(Vocabulary):
    language = shipped()


class _AnyLanguage(Vocabulary):
    language = Language(cuts=Cuts(unspaced=Names(USUALLY_UNSPACED), opening_quotes=True))


class Tokeniser:
    """Without a vocabulary it is for English, and knows no word."""

    def __init__(
        self, style: Style = "classic", vocabulary: Vocabulary | None = None, no_punctuation: bool = False
    ) -> None:
        self.style, self._vocabulary, self.no_punctuation = style, vocabulary or _English(), no_punctuation
        self.language = self._vocabulary.language

    def sentences(self, paragraph: str) -> list[str]:
        """The sentences of raw or tokenised text, each spelled as it came."""
        return split_sentences(paragraph, self._sentence_rules)

    def tokens(self, line: str, tokenized: bool = False) -> list[str]:
        """Never empty, and without ASCII white space. Text that is `tokenized` is cut at white space only."""
        if tokenized:
            return self.respelled(split_tokens(with_plain_spaces(without_markers(line), self._is_known)))
        if self.language.text.penn_tokens:
            line = self._spellings.of_text(line)
            return self.respelled(penn_tokens(line, self.style == "revised", self._is_known, self.language.text))
        line = self._spellings.of_text(plain(line))
        line = NO_BREAK_SPACE.join(line.split()) if self.language.cuts.spaced_words else line
        return self.respelled(self._cutter.tokens(with_plain_spaces(line, self._is_known)))

    def respelled(self, tokens: list[str]) -> list[str]:
        """The same tokens, spelled as the model's trees have them, and without punctuation if those have none."""
        if not tokens:
            return []
        text = "\n".join(tokens if QUOTES.isdisjoint(tokens) else self.with_directed_quotes(tokens))
        spelled = normalise(self._spellings.of_text(text)).split("\n")
        if self.no_punctuation:
            spelled = spoken(spelled, APOSTROPHE in spelled and self._is_known(APOSTROPHE))
        return list(map(self._spellings.of_token, spelled))

    def with_directed_quotes(self, tokens: list[str]) -> list[str]:
        """As the model's trees have them. Those are spelled by shape, so `»so«` starts with a closing quote there."""
        if CLOSING in self.language.roles.opening_words:
            return directed(tokens, CLOSING, OPENING)
        opens = self.language.text.penn_tokens or self.language.cuts.opening_quotes
        return directed(tokens, OPENING if opens else CLOSING, CLOSING)

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self._vocabulary.commonest(_WORDS_SPELLED), self._vocabulary.frequencies)

    @cached_property
    def _sentence_rules(self) -> Text:
        """A mark ends a sentence if it will be respelled as one that does."""
        rules, plain_stops = self.language.text, {*".?!"}
        others = {mark for mark, usual in self._spellings.usual.items() if usual in rules.stops | plain_stops}
        return rules._replace(stops=rules.stops | others - plain_stops)

    @cached_property
    def _cutter(self) -> Cutter:
        return Cutter(self.language.cuts, self._vocabulary.log_unigrams_of)

    def _is_known(self, word: str) -> bool:
        return self._vocabulary.frequencies([word])[0] > 0


def tokeniser_for(lines: Sequence[object]) -> Tokeniser:
    """For raw text that no model comes with: English, unless its first lines show another language."""
    tokeniser, raw = Tokeniser(), (line for line in lines[:_LINES_JUDGED] if isinstance(line, str))
    words = [token.lower() for line in raw for token in tokeniser.tokens(line) if token[0].isalpha()]
    listed = set(tokeniser.language.words.closed_class)
    can_tell = len(words) >= _ENOUGH_WORDS or 2 * sum(map(str.isascii, words)) < len(words)
    if can_tell and sum(word in listed for word in words) < _LEAST_CLOSED_CLASS * len(words):
        log.info("The text does not seem to be English, so it is cut as most treebanks are.")
        return Tokeniser(vocabulary=_AnyLanguage())
    return tokeniser
