"""The fluency score's divisor against its equation."""

import math
import random

import numpy as np
import pytest
from conftest import SAMPLE

import treelet_lm
from treelet_lm.events.vocabulary import SENTENCE_END, UNKNOWN
from treelet_lm.scoring.fluency import log_divisors
from treelet_lm.support.arrays import starts_of
from treelet_lm.support.strings import Strings

WORDS = ["The", "the", "owls", "hunt", ",", ".", "*", "Zqxv", "zqxv", "совы", "12", "a8", "。", "„", "猫"]


def is_looped(line, at):
    """Whether it lies in a stretch that follows straight on its own copy."""
    return any(
        line[start - size : start] == line[start : start + size]
        for size in range(1, 101)
        for start in range(max(size, at - size + 1), at + 1)
    )


def by_the_equation(vocabulary, line, sentences):
    encoded, folded = vocabulary.encode(Strings.of(line)), [word.lower() for word in line]
    rate = np.exp(vocabulary.log_unigram(np.arange(UNKNOWN, vocabulary.first_word))).sum()
    odd = total = 0
    for at, word in enumerate(line):
        is_unknown, has_letter = encoded.ids[at] < vocabulary.first_word, any(map(str.isalpha, word))
        odd += (len(word) + 1) * (is_unknown or not has_letter or folded[at] in folded[max(at - 100, 0) : at])
        p = math.exp(vocabulary.log_unigram(encoded.ids)[at] + 0.97 * encoded.spelling[at])
        if is_unknown and has_letter and not any(mark.isupper() or mark.isdigit() for mark in word):
            p /= rate
        total += 0 if is_looped(folded, at) else math.log(p)
    share = max(odd / (len(" ".join(line)) + 1) - rate, 0)
    total += math.log(10) * 3 * share**6 * (len(line) + sentences)
    return total + sentences * vocabulary.log_unigram(np.array([SENTENCE_END]))[0]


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
    assert sample_model.fluency(named) == pytest.approx(sample_model.slor(named), abs=0.1)


def test_a_phrase_that_comes_again_later_is_no_loop(sample_model):
    line = "The owls in the old barn saw the children in the old barn."
    assert sample_model.fluency(line) == pytest.approx(sample_model.slor(line), abs=0.05)


@pytest.mark.parametrize("options", [{}, {"lowercase": True}, {"vocab": "the The owls saw children ."}])
def test_a_typo_costs_under_any_vocabulary(tmp_path, options):
    if "vocab" in options:
        (path := tmp_path / "vocab").write_text(options["vocab"].replace(" ", "\n"))
        options = {"vocab": path}
    model = treelet_lm.train(SAMPLE, config="pcfg", jobs=1, **options)
    good, bad = "The owls saw the children.", "The owls saw the chidlren."
    assert model.fluency(bad) < min(model.fluency(good), model.slor(bad))
    if model.vocabulary.lowercase:
        assert model.fluency(bad.title()) == model.fluency(bad)


def test_one_short_odd_line_cannot_swamp_a_mean(sample_model):
    line = "Szczepanski Xochimilco."
    assert sample_model.slor(line) - 4 < sample_model.fluency(line) < sample_model.slor(line) - 1


def test_the_marks_of_any_script_are_no_letters(sample_model):
    assert sample_model.fluency("。 „ 、 « ★ …", tokenized=True) < -1
