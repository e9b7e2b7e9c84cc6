"""A KenLM model beside ours, on the same tokens and an equal footing. docs/scoring.md gives the reasons.

SLOR and fluency use our unigram, but for words that it cannot price as KenLM does: one that only KenLM knows, and
`<unk>` if KenLM never trained it. Those take KenLM's own unigram, so that a rare word is neutral under both.
"""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, compress
from typing import Any

import numpy as np

from treelet_lm.events.vocabulary import UNKNOWN_WORD
from treelet_lm.lines.batch import Lines, in_batches
from treelet_lm.lines.case import is_cased
from treelet_lm.lines.records import LOG10_OF_E, Record, checked
from treelet_lm.lines.sentences import Sentence, many, single
from treelet_lm.model.model import Model
from treelet_lm.support.files import PathLike

_LINES_AT_ONCE = 256
_PENN_TOKENS = ("n't", "'s", "``", "''", "-LRB-", ",", ".")
_FREQUENT_WORDS = 1000
_NEGLIGIBLE_SHARE = 1e-4  # so few unknown tokens move a perplexity by about 0.1% at most
_FAIR_COMPARISON = (
    "For a fair comparison, train the n-gram model on the output of `treelet-lm tokenize`, "
    "with `treelet-lm ngram --vocab` and the words of `treelet-lm info --vocab`."
)


class KenlmModel:
    """Scores like `model`, whose tokeniser and unigram it shares. Keywords for parsing are ignored."""

    def __init__(self, path: PathLike, model: Model) -> None:
        self.path, self.model = os.fspath(path), model
        self._ngrams = ngrams = model.methods.ngrams(self.path)
        self.order: int = ngrams.kenlm.order
        self._tokens: Counter[tuple[bool, bool]] = Counter()  # those scored, by whether we and KenLM know them
        self.log10_shares = 0.0  # what has been added to KenLM's own log10 probabilities
        self._words = model.vocabulary.words().tolist()
        # lmplz never sees <unk>, and leaves it less probable than any word.
        rarest = min(map(ngrams.log_unigram, compress(self._words, ngrams.is_shared)), default=0.0)
        self.trained_unknown: bool = ngrams.log_unigram(UNKNOWN_WORD) > rarest

    def __reduce__(self) -> tuple[Any, ...]:
        return KenlmModel, (os.path.abspath(self.path), self.model)

    def score(self, sentence: Sentence, **settings: Any) -> float:
        return self._record(sentence, settings).log10_prob

    def slor(self, sentence: Sentence, **settings: Any) -> float:
        return self._record(sentence, settings).slor

    def fluency(self, sentence: Sentence, **settings: Any) -> float:
        return self._record(sentence, settings).fluency

    def score_batch(
        self, sentences: Iterable[Sentence], *, jobs: int | None = None, **settings: Any
    ) -> Iterator[Record]:
        """As `Model.score_batch`, with the same sentences and statuses. `oovs` counts the words that KenLM lacks."""
        chosen = self.model.settings.updated(**settings)
        batches = in_batches(self.records, self.model.contents, [many(sentences)], chosen, _LINES_AT_ONCE, jobs=1)
        return chain.from_iterable(batches)

    def records(self, lines: Lines) -> list[Record]:
        seen = self._ngrams.seen(lines)
        ours, theirs, is_scored = ~lines.is_unknown, seen.is_known, np.repeat(~lines.is_too_long, np.diff(lines.starts))
        self._tokens.update(zip(ours[is_scored].tolist(), theirs[is_scored].tolist(), strict=True))
        self.log10_shares += LOG10_OF_E * float(seen.shares[is_scored].sum())
        lines.is_unknown = ~theirs
        for at in np.flatnonzero(np.where(theirs, ~ours, not self.trained_unknown)):
            lines.unigram[at] = self._ngrams.log_unigram(seen.words[at]) + seen.shares[at]
        return lines.records(np.array([logs.sum() for logs in self._ngrams.logs(lines, seen)]))

    def mismatches(self) -> list[str]:
        """How the two models' case and tokenisation differ. Any difference spoils every comparison."""
        frequent = self._words[:_FREQUENT_WORDS]
        missing = list(compress(frequent, ~self._ngrams.is_shared))
        capitalised, found = [word for word in frequent if is_cased(word)], []
        if capitalised and not any(word in self._ngrams for word in capitalised):
            found.append("Case differs: KenLM's model is lower-cased and ours is not. Train ours with --lowercase.")
        elif not capitalised and any(word.title() in self._ngrams for word in frequent if word.islower()):
            found.append("Case differs: our model is lower-cased and KenLM's is not.")
        if unseen := [token for token in _PENN_TOKENS if token in missing]:
            found.append(f"Tokenisation differs: KenLM's model does not know {' '.join(unseen)}")
        return found

    def incomparabilities(self) -> list[str]:
        """Why the perplexities of what was scored cannot be compared, if so, and lastly the remedy."""
        found, only_ours, only_theirs = self.mismatches(), self._tokens[True, False], self._tokens[False, True]
        if only_ours or only_theirs:
            found.append(
                f"The vocabularies differ: of these tokens, only KenLM knows {only_theirs:,}, "
                f"and only our model {only_ours:,}."
            )
        unknown = only_ours + self._tokens[False, False]
        if unknown > _NEGLIGIBLE_SHARE * self._tokens.total() and not self.trained_unknown:
            found.append("KenLM's model never saw <unk> in training, so it gives unknown words too little probability.")
        return [*found, _FAIR_COMPARISON] if found else []

    def _record(self, sentence: Sentence, settings: dict[str, Any]) -> Any:
        return checked(next(self.score_batch([single(sentence, self.model)], **settings)))
