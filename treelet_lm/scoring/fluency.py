"""The divisor of the fluency score: what a line's words would cost a model that knows no grammar.

    fluency = (log10 P(line) - sum of log10 u over its words and sentence ends) / (words + sentences)

SLOR takes the unigram probability for u, so it forgives nonsense for being rare, and rewards a loop for being
predictable. Here u is raised, and the score lowered, as far as a line is made of unknown words, symbols or repeats.
docs/model.md gives the equation.
"""

import numpy as np

from treelet_lm.events.vocabulary import SENTENCE_END, UNKNOWN, Encoded, Vocabulary
from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import inline, kernel
from treelet_lm.support.strings import Strings

# A share of a line counts to this power, so that a rare name or a few commas cost next to nothing.
_POWER = 4
_LONGEST_LOOP = 100  # words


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
    folded, identity = words.rewritten(str.lower).distinct()
    identity[encoded.ids == UNKNOWN] = folded.size  # a closed vocabulary cannot tell its unknown words apart
    lines = tokens.astype(np.int32, copy=False), starts.astype(np.int64, copy=False)
    logs = _log_divisors(words, identity, unigram.astype(np.float64), encoded.spelling, *lines)
    return logs + sentences * vocabulary.log_unigram(np.array([SENTENCE_END]))


@inline
def _is_symbol(words: Strings, word: int) -> bool:
    """Whether it has no letter or digit. Bytes outside ASCII count as letters."""
    for byte in words.data[words.starts[word] : words.starts[word + 1] - 1]:
        if byte >= 128 or ord("0") <= byte <= ord("9") or ord("a") <= byte | 32 <= ord("z"):
            return False
    return True


@inline
def _repeats_trigram(line: Array, earlier: Array, at: int) -> bool:
    """Whether the three words that end here also ended within the last _LONGEST_LOOP words."""
    copy = earlier[at]
    while copy >= max(2, at - _LONGEST_LOOP):
        if line[copy - 1] == line[at - 1] and line[copy - 2] == line[at - 2]:
            return True
        copy = earlier[copy]
    return False


@kernel
def _log_divisors(
    words: Strings, identity: Array, unigram: Array, spelling: Array, tokens: Array, starts: Array
) -> Array:
    """For each line, the sum of log u over its words. `identity`, `unigram` and `spelling` have an entry for each word.

    Words that count as copies of each other share an identity, which is at most the number of words.
    """
    is_symbol = np.empty(len(identity), np.bool_)
    for word in range(len(identity)):
        is_symbol[word] = _is_symbol(words, word)
    copies, latest = np.zeros(len(identity) + 1, np.int32), np.full(len(identity) + 1, -1, np.int32)
    line, earlier = np.empty(len(tokens), np.int32), np.empty(len(tokens), np.int32)  # identities; the copy before
    sums = np.zeros(len(starts) - 1)
    for index in range(len(sums)):
        own = tokens[starts[index] : starts[index + 1]]
        size = spelled = symbols = 0
        for word in own:
            length = words.starts[word + 1] - words.starts[word]  # in bytes, with a space
            size += length
            spelled += length * (spelling[word] < 0)
            symbols += length * is_symbol[word]
        of_spelling, of_symbols = (spelled / size) ** _POWER, (symbols / size) ** _POWER
        for at, word in enumerate(own):
            line[at] = same = identity[word]
            earlier[at] = latest[same]
            log = (unigram[word] - of_spelling * spelling[word]) * (1 - of_symbols * is_symbol[word])
            if copies[same]:
                log = 0.0 if _repeats_trigram(line, earlier, at) else max(log, np.log(copies[same] / len(own)))
            sums[index] += min(log, 0.0)
            copies[same], latest[same] = copies[same] + 1, at
        for same in line[: len(own)]:
            copies[same], latest[same] = 0, -1
    return sums
