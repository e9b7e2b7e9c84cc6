"""The divisor of the fluency score: what a line's words would cost a model that knows no grammar.

    fluency = (log10 P(line) - sum of log10 u over its words and sentence ends) / (words + sentences)

SLOR takes the unigram probability for u, so it forgives nonsense for being rare, and rewards a loop for being
predictable. Here u is raised for a word that is implausibly spelled or that repeats the line.
"""

import math

import numpy as np

from treelet_lm.events.vocabulary import SENTENCE_END, Encoded, Vocabulary
from treelet_lm.support.arrays import Array, mix, slot_of
from treelet_lm.support.compiled import kernel
from treelet_lm.support.strings import Strings

_LOG_FLOOR = math.log(1e-9)


def log_divisors(
    vocabulary: Vocabulary,
    words: Strings,
    encoded: Encoded,
    tokens: Array,
    starts: Array,
    sentences: Array | int = 1,
    unigram: Array | None = None,
) -> Array:
    """For each line, the natural log of the product of u over its words and sentence ends.

    `encoded` is `vocabulary.encode(words)`; `words` need not be distinct. Line i is the words
    `tokens[starts[i] : starts[i + 1]]`, at least one, and has `sentences[i]` sentences. `unigram` replaces the
    vocabulary's natural log probability, with the spelling, of each of `words`.
    """
    if unigram is None:
        unigram = vocabulary.log_unigram(encoded.ids) + encoded.spelling
    alone = np.maximum(unigram, _LOG_FLOOR)
    logs = _with_repeats(words.hashes(), alone, tokens.astype(np.int64), starts.astype(np.int64))
    return logs + sentences * vocabulary.log_unigram(np.array([SENTENCE_END]))


@kernel
def _with_repeats(hashes: Array, alone: Array, tokens: Array, starts: Array) -> Array:
    """For each line, the sum over its words of the larger of `alone` and the log share of earlier copies."""
    sums = np.zeros(len(starts) - 1)
    for line in range(len(sums)):
        size = starts[line + 1] - starts[line]
        keys, copies = np.zeros(2 * size, np.uint64), np.zeros(2 * size, np.int64)
        for word in tokens[starts[line] : starts[line + 1]]:
            key = mix(0, hashes[word])
            slot = slot_of(key, len(keys))
            while copies[slot] and keys[slot] != key:
                slot = (slot + 1) % len(keys)
            sums[line] += max(alone[word], np.log(copies[slot] / size)) if copies[slot] else alone[word]
            keys[slot] = key
            copies[slot] += 1
    return sums
