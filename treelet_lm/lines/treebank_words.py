"""A treebank's sentences as input to a model or a parser, whose own treebank may have cut text into other tokens."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain

from treelet_lm.corpus.chunk_trees import ParsedChunk
from treelet_lm.corpus.conll_as_written import Typed, Written, shows_spacing, written_sentences
from treelet_lm.corpus.conll_scan import Rows
from treelet_lm.language.hyphens import Reconciler
from treelet_lm.language.learning_text import guessed_glue
from treelet_lm.language.tokeniser import Tokeniser
from treelet_lm.lines.sentences import Sentence, Tokens
from treelet_lm.lines.typed_words import typed_forms

_SENTENCES_JUDGED = 1000
_FEW_GAINS = 0.03  # of the sentences; in a model's own treebank, under 0.01 have commoner words when cut anew


class WrittenTokens(list[str]):
    """Tokens that know how their sentence was written."""

    def __init__(self, tokens: Tokens, written: Written, is_cut_anew: bool) -> None:
        super().__init__(tokens)
        self.written, self.is_cut_anew = written, is_cut_anew


class TreebankWords:
    """With no tokeniser, every treebank keeps its tokens. `frequencies` are those of a model's words."""

    def __init__(self, tokeniser: Tokeniser | None, frequencies: Callable[[Tokens], list[int]] | None = None) -> None:
        self._tokeniser, self._frequencies = tokeniser, frequencies
        self._hyphens = Reconciler(tokeniser.style if tokeniser else None)

    def sentences(self, parsed: ParsedChunk) -> Iterable[Tokens]:
        """The treebank's tokens where they are like the tokeniser's, and else its text, cut anew."""
        tokeniser, rows, own = self._tokeniser, parsed.rows, list(parsed.trees.sentences())
        written = written_sentences(rows) if rows else []
        if tokeniser and self._cuts_otherwise(tokeniser, rows, own, written):
            return (WrittenTokens(tokeniser.tokens(one.text), one, True) for one in written or _guessed(own))
        reconciled = list(self._hyphens.sentences(parsed.trees))
        if not rows or reconciled != own:
            return reconciled
        return (WrittenTokens(tokens, one, False) for tokens, one in zip(own, written, strict=True))

    def _cuts_otherwise(
        self, tokeniser: Tokeniser, rows: Rows | None, own: list[Tokens], written: list[Written]
    ) -> bool:
        if tokeniser.style != "learned":  # Penn's tokens, which brackets and CoNLL-X have too, but for hyphens
            return rows is not None and shows_spacing(rows)
        if bool(tokeniser.language.dependencies) != bool(rows):
            return True
        # Without spaces, the tokeniser's cuts are made to give common words, so that would prove nothing.
        if not self._frequencies or tokeniser.language.cuts.unspaced:
            return False
        gains, judged = 0, written[:_SENTENCES_JUDGED]
        for tokens, one in zip(own, judged, strict=False):
            theirs, ours = set(tokeniser.respelled(tokens)), set(tokeniser.tokens(one.text))
            if theirs - ours and ours - theirs:
                gains += min(self._frequencies([*ours - theirs])) > min(self._frequencies([*theirs - ours]))
        return gains > _FEW_GAINS * len(judged)


def _guessed(sentences: list[Tokens]) -> list[Written]:
    """Bracketed trees do not say where their text had spaces."""
    glue = iter(guessed_glue(sentences, Counter(chain.from_iterable(sentences))))
    return [Written([Typed(token, not next(glue)) for token in tokens], []) for tokens in sentences]


def as_written(sentence: Sentence, tokens: Tokens, tokenized: bool, no_punctuation: bool = False) -> Written:
    """With a form for each of the tokens that the sentence was cut into."""
    if not isinstance(sentence, WrittenTokens):
        return Written(typed_forms(sentence, tokens, tokenized, no_punctuation), [])
    written = sentence.written
    if sentence.is_cut_anew or no_punctuation:
        return written._replace(forms=typed_forms(written.text, tokens, False, no_punctuation))
    return written
