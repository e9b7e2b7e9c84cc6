"""A KenLM model beside ours, on the same tokens and an equal footing. docs/perplexity.md gives the reasons.

KenLM's `<unk>` stands for all the words that it does not know, while a model of ours says which word it was.
So each such word also costs its share of them under our unigram, which includes its spelling.

SLOR uses our unigram, but for words that it cannot price as KenLM does: one that only KenLM knows, and
`<unk>` if KenLM never trained it. Those take KenLM's own unigram, so that a rare word is neutral under both.
"""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.events.vocabulary import SENTENCE_END, UNKNOWN, UNKNOWN_WORD
from treelet_lm.model.case import is_cased
from treelet_lm.model.model import Model
from treelet_lm.model.records import EMPTY, LOG10_OF_E, OK, TOO_LONG, Record, checked, slor_of
from treelet_lm.model.sentences import Sentence, many, text_of
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike
from treelet_lm.support.strings import Strings

_MARKERS = ("<s>", "</s>")  # ordinary words to us
_PENN_TOKENS = ("n't", "'s", "``", "''", "-LRB-", ",", ".")
_FREQUENT_WORDS = 1000
_NEGLIGIBLE_SHARE = 1e-4  # so few unknown tokens move a perplexity by about 0.1% at most
_FAIR_COMPARISON = (
    "For a fair comparison, train the n-gram model on the output of `treelet-lm tokenize`, "
    "with `treelet-lm ngram --vocab` and the words of `treelet-lm info --vocab`."
)


@dataclass
class Disagreements:
    """Sums over the sentences scored so far."""

    only_ours: int = 0  # tokens that only our model knows
    only_theirs: int = 0
    unknown: int = 0  # tokens that KenLM does not know
    tokens: int = 0
    log10_shares: float = 0.0  # what was added to KenLM's own log10 probabilities


class KenlmModel:
    """Scores like `model`, whose tokeniser and unigram it shares. Keywords for parsing are ignored."""

    def __init__(self, path: PathLike, model: Model) -> None:
        self.path, self.model = os.fspath(path), model
        self._kenlm = _load(self.path)
        self.order: int = self._kenlm.order
        self.disagreements = Disagreements()
        vocabulary = model.vocabulary
        self._words = vocabulary.words().tolist()
        self._is_shared = np.array([word in self for word in self._words], np.bool_)
        unknown = [np.arange(UNKNOWN, vocabulary.first_word), vocabulary.first_word + np.flatnonzero(~self._is_shared)]
        self._log10_unknown = LOG10_OF_E * np.logaddexp.reduce(vocabulary.log_unigram(np.concatenate(unknown)))
        # lmplz never sees <unk>, and leaves it less probable than any word.
        rarest = min(map(self._unigram, compress(self._words, self._is_shared)), default=0.0)
        self.trained_unknown: bool = self._unigram(UNKNOWN_WORD) > rarest

    def __reduce__(self) -> tuple[Any, ...]:
        return KenlmModel, (os.path.abspath(self.path), self.model)

    def __contains__(self, word: str) -> bool:
        return word not in _MARKERS and "\0" not in word and word in self._kenlm

    def score(self, sentence: Sentence, **settings: Any) -> float | None:
        return checked(next(self.score_batch([sentence], **settings))).log10_prob

    def slor(self, sentence: Sentence, **settings: Any) -> float | None:
        return checked(next(self.score_batch([sentence], **settings))).slor

    def score_batch(
        self, sentences: Iterable[Sentence], *, jobs: int | None = None, **settings: Any
    ) -> Iterator[Record]:
        """As `Model.score_batch`, with the same statuses. `oovs` counts the words that KenLM lacks."""
        chosen = self.model.settings.updated(**settings)
        for line, sentence in enumerate(many(sentences), 1):
            tokens = self.model.tokens(sentence, chosen.tokenized)
            text = text_of(sentence, tokens)
            if tokens and (len(tokens) <= MAX_WORDS or chosen.method == "given"):
                yield self.record(tokens, text, line)
            else:
                oovs = sum(token not in self.model for token in tokens)
                yield Record(line, TOO_LONG if tokens else EMPTY, len(tokens), oovs, None, None, None, text)

    def record(self, tokens: list[str], text: str = "", line: int = 1) -> Record:
        """For one or more tokens, as `Model.tokens` gives them."""
        vocabulary = self.model.vocabulary
        words = vocabulary.cased(Strings.of(tokens))
        encoded = vocabulary.encode(words)
        unigram = LOG10_OF_E * vocabulary.log_unigram(np.append(encoded.ids, SENTENCE_END))
        unigram[:-1] += LOG10_OF_E * encoded.spelling
        seen = [word if word in self else UNKNOWN_WORD for word in words.tolist()]
        theirs: Array = np.array([word != UNKNOWN_WORD for word in seen])
        ours = encoded.ids >= vocabulary.first_word
        shares = np.where(theirs, 0.0, unigram[:-1] - self._log10_unknown)
        for at in np.flatnonzero(np.where(theirs, ~ours, not self.trained_unknown)):
            unigram[at] = self._unigram(seen[at]) + shares[at]
        self.disagreements.only_ours += int((ours & ~theirs).sum())
        self.disagreements.only_theirs += int((theirs & ~ours).sum())
        self.disagreements.unknown += int((~theirs).sum())
        self.disagreements.tokens += len(tokens)
        self.disagreements.log10_shares += float(shares.sum())
        # Summed here, since KenLM's own sum is in single precision.
        prob = sum(score for score, _, _ in self._kenlm.full_scores(" ".join(seen))) + float(shares.sum())
        baseline, oovs = float(unigram.sum()), int((~theirs).sum())
        return Record(line, OK, len(tokens), oovs, prob, baseline, slor_of(prob, baseline, len(tokens) + 1), text)

    def mismatches(self) -> list[str]:
        """How the two models' case and tokenisation differ. Any difference spoils every comparison."""
        frequent = self._words[:_FREQUENT_WORDS]
        missing = list(compress(frequent, ~self._is_shared))
        capitalised, found = [word for word in frequent if is_cased(word)], []
        if capitalised and not any(word in self for word in capitalised):
            found.append("Case differs: KenLM's model is lower-cased and ours is not. Train ours with --lowercase.")
        elif not capitalised and any(word.title() in self for word in frequent if word.isalpha() and word.islower()):
            found.append("Case differs: our model is lower-cased and KenLM's is not.")
        if unseen := [token for token in _PENN_TOKENS if token in missing]:
            found.append(f"Tokenisation differs: KenLM's model does not know {' '.join(unseen)}")
        return found

    def _unigram(self, word: str) -> float:
        return self._kenlm.score(word, bos=False, eos=False)


def incomparabilities(kenlm: KenlmModel) -> list[str]:
    """Why the perplexities of what was scored cannot be compared, if so, and lastly the remedy."""
    found, seen = kenlm.mismatches(), kenlm.disagreements
    if seen.only_ours or seen.only_theirs:
        found.append(
            f"The vocabularies differ: of these tokens, only KenLM knows {seen.only_theirs:,}, "
            f"and only our model {seen.only_ours:,}."
        )
    if seen.unknown > _NEGLIGIBLE_SHARE * seen.tokens and not kenlm.trained_unknown:
        found.append("KenLM's model never saw <unk> in training, so it gives unknown words too little probability.")
    return [*found, _FAIR_COMPARISON] if found else []


def _load(path: str) -> Any:
    try:
        import kenlm
    except ImportError:
        raise InputError(
            '--kenlm needs the kenlm extra; in your clone of treelet-lm, run: pip install ".[kenlm]"'
        ) from None
    if not os.path.isfile(path):
        raise InputError(f"{path}: no such file; give an ARPA or binary KenLM model")
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    try:
        return kenlm.Model(path, config)
    except (OSError, UnicodeDecodeError) as error:
        cause = str(error.__cause__ or "").strip().rpartition("\n")[2][:300]
        raise InputError(f"{path}: KenLM cannot read this as an ARPA or binary model. {cause}".strip()) from None
