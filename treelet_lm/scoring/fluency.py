"""The divisor of the fluency score: what a line's words would cost a model that knows no grammar.

    fluency = (log10 P(line) - sum of log10 u over its words and sentence ends) / (words + sentences) - 3 odd^6

SLOR takes the unigram probability for u, so it forgives typos and nonsense for being rare, and rewards a loop for
being predictable. Here u is raised for typos and loops, and `odd` is how far a line is made of unknown words, symbols
and repeats. docs/model.md gives the terms.
"""

import numpy as np

from treelet_lm.events.vocabulary import SENTENCE_END, UNKNOWN, Encoded, Vocabulary
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import kernel
from treelet_lm.support.strings import Strings

_SPELLING_PAID = 0.03  # so that of two unknown words, the better spelled wins
_ODD_COST = 3 * np.log(10)  # for each token of a line that is all odd
_ODD_POWER = 6  # so that the names, commas and repeats of real prose cost next to nothing
_FURTHEST_COPY = 100  # words


def log_divisors(
    vocabulary: Vocabulary,
    words: Strings,
    encoded: Encoded,
    tokens: Array,
    starts: Array,
    sentences: Array | int = 1,
    unigram: Array | None = None,
) -> Array:
    """For each line, the natural log of the product of u over its words and sentence ends, and its odd cost.

    `encoded` is `vocabulary.encode(words)`; `words` need not be distinct. Line i is the words
    `tokens[starts[i] : starts[i + 1]]`, at least one, and has `sentences[i]` sentences. `unigram` replaces the
    vocabulary's natural log probability, with the spelling, of each of `words`.
    """
    if unigram is None:
        unigram = vocabulary.log_unigram(encoded.ids) + encoded.spelling
    log_rate = np.logaddexp.reduce(vocabulary.log_unigram(np.arange(UNKNOWN, vocabulary.first_word)))
    size, has_letter, is_name = _shapes(vocabulary.cased(words))
    is_unknown = encoded.ids < vocabulary.first_word
    logs = unigram - _SPELLING_PAID * encoded.spelling - log_rate * (is_unknown & has_letter & ~is_name)

    _, identity = words.rewritten(str.lower).distinct()
    is_repeat, is_looped = _repeats(identity[tokens], starts.astype(np.int64))
    is_odd = (is_unknown | ~has_letter)[tokens] | is_repeat
    per_token = size[tokens], size[tokens] * is_odd, logs[tokens] * ~is_looped
    characters, odd, summed = (np.add.reduceat(values, starts[:-1]) for values in per_token)
    odd_cost = _ODD_COST * np.maximum(odd / characters - np.exp(log_rate), 0) ** _ODD_POWER
    ends = sentences * vocabulary.log_unigram(np.array([SENTENCE_END]))
    return summed + ends + odd_cost * (np.diff(starts) + sentences)


def _shapes(words: Strings) -> tuple[Array, Array, Array]:
    """For each word: its characters and one space; whether it has a letter; and whether a capital or a digit."""
    characters = np.frombuffer(words.data.tobytes().decode().encode("utf-32-le"), "<U1")
    starts = np.append(0, np.flatnonzero(characters == "\n") + 1)
    kinds = np.strings.isalpha(characters), np.strings.isupper(characters) | np.strings.isdigit(characters)
    has_letter, is_name = (np.logical_or.reduceat(kind, starts[:-1]) for kind in kinds)
    return np.diff(starts), has_letter, is_name


@kernel
def _repeats(tokens: Array, starts: Array) -> tuple[Array, Array]:
    """For each token: whether it came earlier in its line, and whether in a stretch that follows its own copy."""
    is_repeat, is_looped = np.zeros(len(tokens), np.bool_), np.zeros(len(tokens), np.bool_)
    for line in range(len(starts) - 1):
        begin, end = starts[line], starts[line + 1]
        for period in range(1, min(end - begin, _FURTHEST_COPY + 1)):
            matched = 0
            for at in range(begin + period, end):
                matched = matched + 1 if tokens[at] == tokens[at - period] else 0
                if matched:
                    is_repeat[at] = True
                if matched >= period:
                    is_looped[at - period + 1 : at + 1] = True
    return is_repeat, is_looped
