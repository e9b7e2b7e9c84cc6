import math
import re
from html.parser import HTMLParser
from types import SimpleNamespace

import pytest

from treelet_lm.errors import InputError
from treelet_lm.events.vocabulary import SENTENCE_END
from treelet_lm.explaining.analysis import Step, notable_differences, token_costs
from treelet_lm.explaining.plot import columns_of
from treelet_lm.explaining.text import branches

GOOD, BAD = "The owls hunt mice.", "The owls hunts mice."


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.parametrize("preset", ["default", "paper", "pcfg", "headlex"])
def test_costs_add_up_to_the_best_trees_score_with_its_spelling(trained, preset):
    model, sentence = trained(preset), "The blorfs saw the owl near the blorfs."
    [analysis] = model.explain(sentence).analyses
    [(tree, score)] = model.parse(sentence, beam=model.settings.beam)
    assert -sum(step.cost for step in analysis.steps) == pytest.approx(score)
    assert score <= analysis.log10_prob == model.score(sentence)
    assert [step.production for step in analysis.steps] == [
        f"{rule.lhs()} → {' '.join(map(str, rule.rhs()))}" for rule in tree.productions()
    ]
    unknown = [step for step in analysis.steps if step.is_unknown]
    assert [step.word for step in unknown] == ["blorfs"] * 2
    assert all(0 < step.spelling < step.cost for step in unknown)


def test_a_cost_stands_at_its_own_node(trained):
    # Under a PCFG, a change of word can move only that word's cost.
    trees = [f"(S (NP (DT The) (NN {noun})) (VP (VBD saw) (NP (DT the) (NN cat))))" for noun in ("owl", "zzq")]
    explanation = trained("pcfg").explain(*trees, method="given")
    assert [one.second.word for one in explanation.differences if one.extra] == ["zzq"]
    assert explanation.analyses[0].tree_log10_prob == pytest.approx(trained("pcfg").score_tree(trees[0]))


@pytest.mark.parametrize("other", [BAD, "Mice.", "The old owls in the barn hunt mice.", GOOD])
def test_differences_use_each_step_once_and_add_up(sample_model, other):
    explanation = sample_model.explain(GOOD, other)
    first, second = explanation.analyses
    for side, analysis in enumerate(explanation.analyses):
        assert sorted(one[side] for one in explanation.differences if one[side]) == sorted(analysis.steps)
    listed, rest = notable_differences(first, second)
    gap = first.tree_log10_prob - second.tree_log10_prob
    assert sum(one.extra for one in listed) + rest == pytest.approx(gap)
    assert ("equally probable" in str(explanation)) == (other == GOOD) == (not listed)


def test_a_words_extra_cost_is_its_surprisal_beyond_its_unigram(sample_model):
    sentence = "The owls don't the hunt mice."
    [analysis] = sample_model.explain(sentence, beam=1e-2).analyses
    assert [one.word for one in analysis.words] == sentence.split()
    rows = sample_model.surprisal(sentence)[:-1]
    extras = [(row.surprisal - row.unigram) * math.log10(2) for row in rows]
    assert [one.extra for one in analysis.words] == pytest.approx(extras)
    assert max(analysis.words, key=lambda one: one.extra).word == "the"
    assert sample_model.explain("The owls in the").analyses[0].words[-1].word == "</s>"


@pytest.mark.parametrize("sentence", ["The owls don't the hunt mice.", "The blorfs left the U.S.", f"{GOOD} {BAD}"])
def test_without_word_by_word_the_trees_cost_is_shared_among_the_words(trained, sentence):
    model = trained("paper")
    [analysis], [record] = model.explain(sentence).analyses, model.score_batch([sentence])
    assert [one.word for one in analysis.words] == sentence.split()
    ends = record.sentences * model.vocabulary.log_unigram(SENTENCE_END) / math.log(10)
    total = record.log10_unigram - ends - analysis.tree_log10_prob
    assert sum(one.extra for one in analysis.words) == pytest.approx(total)


def test_a_productions_cost_goes_to_its_childrens_first_words():
    nodes = [(0, 2, 8), (1, 2, 2), (2, 0, 0.1), (2, 0, 0.2), (1, 0, 0.3)]
    steps = [Step("X", ("X",) * children, "", depth, cost, 0, False) for depth, children, cost in nodes]
    assert token_costs(steps) == pytest.approx([4 + 1 + 0.1, 1 + 0.2, 4 + 0.3])


def test_the_plot_lines_up_shared_words():
    sentences = ["the owls hunt mice.", "The owls that sleep, hunt", "owls sleep hunts mice"]
    columns = columns_of([[SimpleNamespace(token=word) for word in one.split()] for one in sentences])
    rows = [" ".join(column[at].token if at in column else "_" for column in columns) for at in range(3)]
    assert rows == ["the owls _ _ hunt mice.", "The owls that sleep, hunt _", "_ owls _ sleep hunts mice"]


@pytest.mark.parametrize("unit", ["word", "token"])
def test_the_surprisal_page_draws_the_trees_around_the_costliest_word(command, sample_model, arpa, tmp_path, unit):
    text = f"{GOOD}\n\nThe cat sleeps. The owls don't the hunt.\n<i>&amp; 猫\n{'owl ' * 501}\n".encode()
    arguments = "surprisal", sample_model.path, "--unit", unit, "--kenlm", arpa
    assert command(*arguments, "--html", tmp_path / "page", stdin=text).out == command(*arguments, stdin=text).out
    html = (tmp_path / "page").read_text("utf-8")
    assert not {"i", "script", "img", "link"} & Page(html).tags
    assert html.count("<polyline") == 3 * 2 * 2  # for each line, judge and panel
    before, after = (Page(part).texts for part in re.findall("<section>.*?</svg></div>", html, re.DOTALL)[2:4])
    typed = {"The", "cat", "owls", "do", "n't", "the", "hunt"}
    assert [word for word in before if word in typed] == ["the", "The", "owls", "do", "n't"]  # the caption's first
    assert [word for word in after if word in typed] == ["the", "The", "owls", "do", "n't", "the"]


def test_an_outside_parsers_best_tree_is_shown(trained):
    [analysis] = trained("paper").explain(GOOD, parser=trained("default").path, k=1).analyses
    assert analysis.tree_log10_prob == pytest.approx(analysis.log10_prob)


def test_branches_join_each_step_to_its_parent():
    steps = [Step("X", (), "", depth, 0, 0, False) for depth in (0, 1, 2, 3, 2, 1, 2)]
    assert branches(steps) == ["", "├ ", "│ ├ ", "│ │ └ ", "│ └ ", "└ ", "  └ "]


def test_markup_in_words_is_shown_as_text_and_the_page_needs_nothing_else(sample_model):
    words = ["<script>alert(1)</script>", "&amp;", '"><img', "src=x>", "</svg>", "$x$", "猫"]
    explanation = sample_model.explain(words, words[::-1], tokenized=True)
    for text in (explanation.html(), explanation._repr_html_()):
        page = Page(text)
        assert "svg" in page.tags and set(sample_model.tokens(words)) <= set(page.texts)
        assert not {"script", "img", "link"} & page.tags and not {"src", "href"} & page.attributes


@pytest.mark.parametrize("depth", [148, 900])
def test_a_very_deep_tree_is_drawn_or_listed(trained, depth):
    explanation = trained("pcfg").explain(f"{'(PP (IN of) ' * depth}(NN owl){')' * depth}", method="given")
    assert ("<svg" in explanation.html()) == (depth < 900)
    assert str(explanation).count("IN → of") == depth


@pytest.mark.parametrize(("sentence", "cause"), [(" ", "no words"), ("owl " * 501, "more than 500")])
def test_a_sentence_without_a_score_is_an_error(sample_model, sentence, cause):
    with pytest.raises(InputError, match=f"sentence 2 .*{cause}"):
        sample_model.explain(GOOD, sentence)


def test_the_command_prints_both_trees_and_writes_the_page(command, sample_model, tmp_path):
    ran = command("explain", sample_model.path, GOOD, BAD, "--html", tmp_path / "page.html")
    explanation = sample_model.explain(GOOD, BAD)
    assert ran.status == 0 and ran.out == f"{explanation}\n"
    assert "The first sentence is more probable" in ran.out and re.search(r"→ hunt .*→ hunts", ran.out)
    assert (tmp_path / "page.html").read_text("utf-8") == explanation.html()
    assert command("explain", sample_model.path, GOOD, "--html", sample_model.path).status == 2
