"""False sentences to set against real ones, as in the paper's classification experiments."""

import zlib
from collections.abc import Iterable, Sequence
from enum import StrEnum

from treelet_lm.errors import InputError
from treelet_lm.evaluation.ngram_samples import NgramSampler
from treelet_lm.evaluation.noise import Noise
from treelet_lm.language.tokeniser import Tokeniser, tokeniser_for
from treelet_lm.lines.sentences import Sentence, many, tokens_of
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.support.progress import log
from treelet_lm.training.ngram import ngram_of


class Kind(StrEnum):
    TRIGRAM = "trigram"
    NOISY = "noisy"


def negatives_of(
    sentences: Iterable[Sentence],
    kind: str,
    *,
    train: Iterable[Sentence] | None = None,
    seed: int = 0,
    tokenized: bool = False,
) -> list[list[str]]:
    """The tokens of one false sentence for each real one, and none for a blank line.

    The trigram model, or the words of the noise, come from `train`, or else from the sentences themselves.
    """
    kind = Kind(kind)
    given = list(many(sentences))
    tokeniser = Tokeniser() if tokenized else tokeniser_for(given)
    real = [tokens_of(sentence, tokeniser, tokenized) for sentence in given]
    if not any(real):
        raise InputError("the input holds no sentences")
    corpus = real if train is None else (tokens_of(sentence, tokeniser, tokenized) for sentence in train)
    # Otherwise development and test data, made with one seed, would share their samples.
    seed = seed << 32 | zlib.crc32("\n".join(map(" ".join, real)).encode())
    if kind == Kind.NOISY:
        noise = Noise(corpus, seed)
        return [noise.spoil(tokens) if tokens else [] for tokens in real]
    return _trigram_samples(real, corpus, seed)


def _trigram_samples(real: list[list[str]], corpus: Iterable[Sequence[str]], seed: int) -> list[list[str]]:
    """Each as long as its real sentence, so that length tells nothing."""
    if too_long := sum(len(tokens) > MAX_WORDS for tokens in real):
        log.warning("Lines of over %d words, which cannot be scored and get a blank line: %d.", MAX_WORDS, too_long)
    lengths = [len(tokens) if len(tokens) <= MAX_WORDS else 0 for tokens in real]
    sampler = NgramSampler(ngram_of(filter(None, corpus), 3, tokenized=True), seed)
    samples = iter(sampler.sentences(list(filter(None, lengths)), set(map(tuple, real))))
    return [next(samples) if length else [] for length in lengths]
