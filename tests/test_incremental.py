"""The word-by-word chart against a list of every tree, and the promises that hold under pruning."""

import functools
import itertools
import random

import numpy as np
import pytest
from toys import allowed_fields, config_with, forest_of, ids_of, random_tree, toy_model

from treelet_lm.errors import InputError
from treelet_lm.events.alphabet import ROOT_SYMBOL, STOP, UNKNOWN_TAG
from treelet_lm.events.expansion import INSTANCE
from treelet_lm.events.steps import PHRASE_EVENT
from treelet_lm.events.vocabulary import SENTENCE_END, UNKNOWN
from treelet_lm.incremental import prefix_parser
from treelet_lm.incremental.prefix_parser import RESERVE, PrefixParser
from treelet_lm.parsing.tagging import candidates_for

SHAPE = {"phrases": ("S", "VP"), "lexicon": {"NN": ("owl", "who"), "WP": ("who",), "VB": ("not", "owl")}}
TREES = [random_tree(random.Random(seed), 4, **SHAPE) for seed in range(150)]
BELOW = {"ROOT": ("S", "VP"), "S": ("VP",), "VP": ()}  # so no tree is more than three phrases deep
SENTENCES = ["The owls hunt mice in the barn .", "The farmer who saw the goats blorfs .", "of of . the", "Owls"]


def chart_of(model, mix="perplexity", **beam):
    return PrefixParser(model.scorer(mix), model.contents.parser, **beam)


def logs_of(chart, words):
    prefixes = itertools.accumulate([*words, SENTENCE_END], chart.read, initial=chart.start())
    return [(prefix.syntactic, prefix.lexical) for prefix in prefixes][1:]


def bounded_chart(model, below):
    """One that prunes nothing but what `below` forbids, and those phrases by category."""
    chart, alphabet = chart_of(model, beam=0.0), model.contents.contexts.alphabet
    grammar, moves = chart.lookahead.grammar, chart.lookahead.grammar.fine.copy()
    category = {int(symbol): alphabet.categories[alphabet.category[symbol]] for symbol in grammar.phrases}
    for parent, child in itertools.product(category, repeat=2):
        moves[grammar.kind[parent], :, :, grammar.kind[child]] *= category[child] in below[category[parent]]
    moves.flags.writeable = False
    chart.lookahead = chart.lookahead._replace(grammar=grammar._replace(fine=moves))
    return chart, {
        one: [other for other in category if category[other] in below[name]] for one, name in category.items()
    }


def bounded_trees(model, phrases_below, words):
    tags = candidates_for(model.contents.parser.tagger, words)

    @functools.cache
    def sequences(parent, begin, end):
        def children(split):
            slots = range(tags.size[begin] if split == begin + 1 else 0)
            yield from ((int(tags.symbol[begin, slot]), int(words[begin])) for slot in slots)
            yield from ((one, below) for one in phrases_below[parent] for below in sequences(one, begin, split))

        splits = range(begin + 1, end + 1)
        return [(one, *rest) for at in splits for one in children(at) for rest in sequences(parent, at, end)] or [()]

    return [(ROOT_SYMBOL, below) for below in sequences(ROOT_SYMBOL, 0, len(words))]


def sums_over(scorer, trees):
    """The trees' probability; and that without the stops after the last word, which is the prefix's."""
    scored = scorer.score(forest_of(trees), shared=False)
    phrases, _, uses = scored.expansion
    wholes, last_stops = scored.sums(), np.zeros(len(trees))
    for tree, instance in enumerate(uses.roots):
        while instance >= 0:
            last_child, stop = uses.terms[: uses.first_term[uses.first_use[instance] + 1]][-2:]
            assert stop & 3 == PHRASE_EVENT and phrases.written[-1, stop >> 2] == STOP
            last_stops[tree] += scored.phrase_logs[stop >> 2]
            instance = last_child >> 2 if last_child & 3 == INSTANCE else -1
    return np.exp(wholes).sum(), np.exp(wholes - last_stops).sum()


def check_against_brute_force(model, sentence, below=BELOW):
    words, scorer = ids_of(model, sentence.split()), model.scorer("perplexity")
    chart, phrases_below = bounded_chart(model, below)
    lengths = range(1, len(words) + 1)
    sums = [sums_over(scorer, bounded_trees(model, phrases_below, words[:length])) for length in lengths]
    prefixes = np.array([1, *(prefix for _, prefix in sums), sums[-1][0]])
    reserved = RESERVE * np.exp(model.vocabulary.log_unigram(np.append(words, SENTENCE_END)))
    expected = (1 - RESERVE) * prefixes[1:] / prefixes[:-1] + reserved
    assert np.exp(np.sum(logs_of(chart, words), axis=1)) == pytest.approx(expected, rel=1e-6)


WORD_FIELDS, PHRASE_FIELDS = allowed_fields("depth-first")


@pytest.mark.parametrize(
    ("words", "phrases"), [*((name, "P") for name in WORD_FIELDS), *(("P", name) for name in PHRASE_FIELDS)]
)
def test_prefix_probabilities_equal_brute_force(tmp_path, words, phrases):
    # A field alone, since another could keep apart the items that it needs apart.
    model = toy_model(tmp_path, TREES, config_with("depth-first", [words], [phrases]), [])
    check_against_brute_force(model, "who not owl")


def test_so_they_do_with_head_marks_and_fitted_weights(tmp_path):
    shape = {"phrases": ("VP",), "lexicon": {"NN": ("owl", "saw"), "VB": ("saw", "ran")}}
    model = toy_model(
        tmp_path, [random_tree(random.Random(seed), **shape) for seed in range(4000)], "default", ["heads"]
    )
    assert model.contents.gates("perplexity")
    check_against_brute_force(model, "saw owl ran saw", {"ROOT": ("VP",), "VP": ()})


def test_with_left_recursion_a_wide_beam_finds_all_that_the_forest_does(tmp_path):
    model = toy_model(tmp_path, TREES, "default", ["delete_unaries"])
    words = ["who", "not", "owl", "owl"]
    whole = np.sum(logs_of(chart_of(model, beam=1e-9), ids_of(model, words))) / np.log(10)
    assert model.score(words, beam=1e-8) - 1e-3 < whole < model.score(words, beam=1e-8) + 0.3


@pytest.mark.parametrize("beam", [0.3, 1e-2, prefix_parser.WORD_BEAM])
@pytest.mark.parametrize("mix", ["perplexity", "judging"])
def test_the_next_words_have_at_most_all_the_probability(tmp_path, mix, beam):
    model, rng = toy_model(tmp_path, TREES, "default", vocab=["owl", "who", "not"]), random.Random(0)
    chart, every = chart_of(model, mix, beam=beam), [SENTENCE_END, *range(UNKNOWN, len(model.vocabulary))]
    prefix = chart.start()
    for _ in range(12):
        after = chart.read_all([prefix] * len(every), every)
        assert all(one.syntactic <= 1e-6 and one.lexical <= 0 for one in after)
        total = sum(np.exp(one.syntactic + one.lexical) for one in after)
        assert (0.5 if beam < 1e-3 else 0) < total <= 1 + 1e-6
        prefix = rng.choice(after[1:])


def test_a_word_depends_on_no_later_word_and_on_no_other_sentence(sample_model):
    chart, sentences = chart_of(sample_model), [ids_of(sample_model, one.split()) for one in SENTENCES]
    together = chart.read_sentences([*sentences, sentences[0][:4], *sentences * 10])
    for words, parts in zip(sentences, together, strict=False):
        assert np.array_equal(parts, logs_of(chart, words))
    assert np.array_equal(together[len(sentences)][:4], together[0][:4])


def test_reading_leaves_a_prefix_as_it_was(sample_model):
    chart, (the, owls, hunt, goats) = chart_of(sample_model), ids_of(sample_model, ["The", "owls", "hunt", "goats"])
    prefix = chart.read(chart.read(chart.start(), the), owls)
    first = chart.read(prefix, hunt)
    chart.read_all([chart.read(prefix, goats)] * 50, [hunt] * 50)
    again = chart.read(prefix, hunt)
    assert (again.syntactic, again.lexical) == (first.syntactic, first.lexical)


def test_a_word_that_nothing_can_read_costs_the_reserve_and_is_passed_over(sample_model):
    chart, words = chart_of(sample_model), ids_of(sample_model, ["The", "owls", "hunt", "mice"])
    prefix, lookahead = chart.read(chart.start(), words[0]), chart.lookahead
    chart.lookahead = lookahead._replace(corners=0 * lookahead.corners)
    lost = chart.read(prefix, words[1])
    assert lost.syntactic + lost.lexical == pytest.approx(
        np.log(RESERVE) + sample_model.vocabulary.log_unigram(words[1])
    )
    chart.lookahead = lookahead
    assert chart.read(lost, words[1]).syntactic > np.log(RESERVE)


def test_a_column_that_would_not_fit_narrows_its_beam(sample_model, monkeypatch):
    monkeypatch.setattr(prefix_parser, "_MOST_ROOM", 1)
    [parts] = chart_of(sample_model, beam=1e-30).read_sentences([ids_of(sample_model, SENTENCES[0].split())])
    assert parts.sum() / np.log(10) == pytest.approx(sample_model.score(SENTENCES[0]), abs=0.1)


@pytest.mark.parametrize("phrase", ["the", "of the owl", "The owls hunt mice .", "xq9 ,"])
def test_what_is_kept_for_a_word_does_not_grow_with_the_sentence(sample_model, phrase):
    chart, words = chart_of(sample_model), ids_of(sample_model, (phrase.split() * 200)[:200])
    prefixes = list(itertools.accumulate(words, chart.read, initial=chart.start()))[1:]
    sizes = [len(prefix.columns[0]) for prefix in prefixes]
    assert all(np.isfinite(prefix.syntactic + prefix.lexical) for prefix in prefixes)
    assert np.mean(sizes[150:]) < 1.3 * np.mean(sizes[50:100])


@pytest.mark.parametrize("sentence", SENTENCES)
def test_a_partial_tree_is_a_tree_of_the_words_so_far(sample_model, sentence):
    chart, alphabet = chart_of(sample_model), sample_model.contents.contexts.alphabet
    prefixes = itertools.accumulate(ids_of(sample_model, sentence.split()), chart.read, initial=chart.start())
    for length, prefix in enumerate(prefixes):
        symbols, depths = chart.best_partial_tree(prefix)
        assert symbols[0] == ROOT_SYMBOL and alphabet.is_tag[symbols].sum() == length and UNKNOWN_TAG not in symbols
        assert np.array_equal(np.diff(depths) == 1, ~alphabet.is_tag[symbols[:-1]]) and (depths[1:] > 0).all()
    if sentence == SENTENCES[0]:
        [(tree, _)] = sample_model.parse(sentence)
        assert [alphabet.labels[one] for one in symbols] == [node.label() for node in tree.subtrees()]


def test_the_likeliest_words_are_those_that_reading_every_word_finds(sample_model):
    chart, vocabulary = chart_of(sample_model), sample_model.vocabulary
    prefix = functools.reduce(chart.read, ids_of(sample_model, ["The", "owls", "hunt"]), chart.start())
    every = np.array([SENTENCE_END, *range(vocabulary.first_word, len(vocabulary))])
    logs = np.array([one.syntactic + one.lexical for one in chart.read_all([prefix] * len(every), every)])
    words, found = chart.likeliest_words(prefix, 5)
    assert words.tolist() == every[np.argsort(-logs)[:5]].tolist() and found.tolist() == sorted(logs)[:-6:-1]


@pytest.mark.parametrize("preset", ["paper", "pcfg"])
def test_a_model_that_is_not_depth_first_says_why_it_cannot(trained, preset):
    with pytest.raises(InputError, match="from left to right.*depth-first"):
        chart_of(trained(preset))
