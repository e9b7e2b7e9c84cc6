from collections import Counter
from itertools import product

import numpy as np
import pytest
from conftest import SAMPLE
from nltk import edit_distance

from treelet_lm import InputError
from treelet_lm.corpus.text import read_sentences
from treelet_lm.estimation.trie import ABSENT
from treelet_lm.evaluation.negatives import negatives_of
from treelet_lm.evaluation.ngram_samples import NgramSampler
from treelet_lm.events.vocabulary import SENTENCE_END, SENTENCE_START
from treelet_lm.training.ngram import ngram_of

TOY = ["a b c", "a b", "b a b c", "c", "a a b", "a b c", "c b a b"]


@pytest.fixture(scope="module")
def real():
    return list(read_sentences(SAMPLE))[:300]


@pytest.mark.parametrize("context", [(SENTENCE_START, ABSENT), (4, SENTENCE_START), (4, 5), (5, 4), (6, 6)])
def test_words_are_drawn_with_the_models_probabilities(context):
    model, draws = ngram_of(TOY, 3), 20_000
    words = NgramSampler(model, 0).next_words(np.array([context] * draws, np.uint32).T)
    events = np.array([(*context, word) for word in range(SENTENCE_END, len(model.vocabulary))], np.uint32)
    shares = np.bincount(words, minlength=len(model.vocabulary))[SENTENCE_END:] / draws
    assert shares == pytest.approx(model.probabilities(events.T.copy()), abs=0.01)


def test_sentences_follow_the_model_given_their_length():
    model, draws = ngram_of(TOY, 3), 10_000
    counts = Counter(map(tuple, NgramSampler(model, 0).sentences([3] * draws)))
    sentences = list(product("abc", repeat=3))
    weights = np.array([10 ** model.score(list(words)) for words in sentences])
    assert [counts[words] / draws for words in sentences] == pytest.approx(weights / weights.sum(), abs=0.015)


def test_trigram_samples_match_in_length_and_are_not_real(real):
    sentences = [*real, [], ["owls"] * 400]
    false = negatives_of(sentences, "trigram", train=real)
    assert list(map(len, false)) == list(map(len, sentences))
    assert not any(tokens in real for tokens in false)
    assert {word for tokens in false for word in tokens} <= {word for tokens in real for word in tokens}


def test_other_sentences_get_other_samples_from_the_same_seed(real):
    first, second = (negatives_of([[word] * 12], "trigram", train=real) for word in ("owls", "mice"))
    assert first != second


def test_a_length_with_no_new_sentence_is_an_error():
    with pytest.raises(InputError, match="no new sentence of length 1"):
        negatives_of(["owls"], "trigram")


def test_noise_inserts_deletes_or_misspells_one_word(real):
    vocabulary, kinds = {word for tokens in real for word in tokens}, Counter()
    for good, bad in zip(real, negatives_of(real, "noisy"), strict=True):
        assert edit_distance(good, bad) == 1
        kinds[len(bad) - len(good)] += 1
        if len(good) == len(bad):
            [(word, slip)] = [pair for pair in zip(good, bad, strict=True) if pair[0] != pair[1]]
            assert edit_distance(word.lower(), slip.lower(), transpositions=True) == 1
            kinds["real word"] += slip in vocabulary
    assert all(70 < kinds[change] < 130 for change in (-1, 0, 1))
    assert kinds["real word"] > 0.8 * kinds[0]


@pytest.mark.parametrize("line", ["I", "42", "!", "ß", "猫", "x" * 200])
def test_noise_changes_any_sentence_and_leaves_something(line):
    assert all(tokens not in ([], [line]) for tokens in negatives_of([line] * 20, "noisy"))


@pytest.mark.parametrize("kind", ["trigram", "noisy"])
def test_the_command_keeps_lines_aligned_and_repeats_with_its_seed(command, kind):
    def run(seed, text=b"The owls don't hoot at night.\n\nThe cat sleeps in the old barn.\n"):
        return command("negatives", "--kind", kind, "--seed", seed, "--train", SAMPLE, stdin=text).out

    first = run(1)
    assert [bool(line) for line in first.splitlines()] == [True, False, True]
    assert first == run(1, b"The owls do n't hoot at night .\r\n\r\nThe cat sleeps in the old barn .")
    assert first != run(2)


@pytest.mark.parametrize(
    "line, tokens",
    [
        ("The owls don't hoot, Mr. Fox.", "The owls do n't hoot , Mr. Fox ."),
        ("Wie geht's? Eulen jagen 3,5 Tage (gonna).", "Wie geht's ? Eulen jagen 3,5 Tage -LRB- gonna -RRB- ."),
        ("猫头鹰在2020年捕食。", "猫 头 鹰 在 2020 年 捕 食 。"),
        ("Сова́ ловит «мышей».", "Сова́ ловит `` мышей '' ."),
    ],
)
def test_raw_text_is_cut_as_english_only_if_it_is_english(line, tokens):
    assert set(ngram_of([line] * 20, 2).vocabulary.words().tolist()) == set(tokens.split())
    sizes = {len(spoiled) - len(tokens.split()) for spoiled in negatives_of([line] * 20, "noisy")}
    assert sizes == {-1, 0, 1}


def test_a_misspelling_stays_in_the_script_of_the_text():
    spoiled = negatives_of(["сова ловит мышей ночью"] * 30, "noisy")
    assert not any(letter.isascii() for tokens in spoiled for letter in "".join(tokens))
