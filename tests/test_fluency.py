"""The fluency score's divisor against its equation."""

import math
import random

import numpy as np
import pytest

from treelet_lm.events.vocabulary import SENTENCE_END
from treelet_lm.scoring.fluency import log_divisors
from treelet_lm.support.arrays import starts_of
from treelet_lm.support.strings import Strings

WORDS = ["The", "the", "owls", "hunt", ",", ".", "*", "Zqxv", "совы", "12"]


def by_the_equation(vocabulary, line, sentences):
    encoded = vocabulary.encode(Strings.of(line))
    sizes, folded = np.array([len(word.encode()) + 1 for word in line]), [word.lower() for word in line]
    is_symbol = np.array([not any(map(str.isalnum, word)) for word in line])
    unknown, symbols = (sizes[kind].sum() / sizes.sum() for kind in (encoded.ids < vocabulary.first_word, is_symbol))
    total = sentences * vocabulary.log_unigram(np.array([SENTENCE_END]))[0]
    for at, word in enumerate(folded):
        u = math.exp(vocabulary.log_unigram(encoded.ids)[at]) * math.exp(encoded.spelling[at]) ** (1 - unknown**4)
        u = max(u ** (1 - symbols**4) if is_symbol[at] else u, folded[:at].count(word) / len(line))
        is_loop = any(folded[end - 2 : end + 1] == folded[at - 2 : at + 1] for end in range(max(2, at - 100), at))
        total += 0 if is_loop else math.log(u)
    return total


def test_a_batch_of_lines_follows_the_equation(sample_model):
    rng, vocabulary = random.Random(0), sample_model.vocabulary
    sizes = [*range(1, 30), 400]
    lines = [rng.choices(rng.sample(WORDS, min(size, rng.randint(1, 10))), k=size) for size in sizes]
    lines.append(rng.choices(WORDS, k=400))
    sentences = np.array([rng.randint(1, 3) for _ in lines])
    words, tokens = Strings.of(word for line in lines for word in line).distinct()
    starts = starts_of(list(map(len, lines)))
    found = log_divisors(vocabulary, words, vocabulary.encode(words), tokens, starts, sentences)
    assert found == pytest.approx([by_the_equation(vocabulary, *one) for one in zip(lines, sentences, strict=True)])


def test_a_loop_never_pays_and_a_rare_name_costs_next_to_nothing(sample_model):
    loops = [sample_model.fluency("The owls hunt mice" + " in the barn" * times + ".") for times in range(1, 6)]
    assert loops == sorted(loops, reverse=True)
    named = "The children in the old barn saw Szczepanski at night."
    assert sample_model.fluency(named) == pytest.approx(sample_model.slor(named), abs=0.05)
