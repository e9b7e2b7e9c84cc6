"""SyntaxGym's formulas and files, and the command suites."""

import csv
import json
import random

import pytest

from treelet_lm import InputError
from treelet_lm.evaluation.suite_files import read_suites
from treelet_lm.evaluation.suite_formulas import Formula, Region
from treelet_lm.evaluation.suites import evaluate_suites, region_surprisals

VALUES = {Region("a", 1): 1.0, Region("a", 2): 2.0, Region("no-gap", 1): 4.0, Region("a", None): 3.0}


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("(2;%a%) > (1;%a%)", True),
        ("(1;%a%) < (1;%a%)", False),
        ("(1;%no-gap%)-(2;%a%)-(1;%a%)=1", True),
        ("(1;%no-gap%)-[(2;%a%)-(1;%a%)]=3", True),
        (" ((*;%a%) + -.5e1) < ( 1 ; %a% ) ", True),
        ("(1;%a%) = 1.0009", True),
        ("(1;%a%) = 1.002", False),
        ("1 < 2 | 2 < 1", True),
        ("1 < 2 | 2 < 1 & 2 < 1", False),  # from left to right
        ("1 < 2 | [2 < 1 & 2 < 1]", True),
        pytest.param("[" * 5000 + "1 < 2" + "]" * 5000, True, id="deep"),
    ],
)
def test_a_formula_means_what_it_does_in_syntaxgym(text, holds):
    assert Formula(text).holds(VALUES.__getitem__) == holds


def test_random_sums_against_their_values():
    rng = random.Random(0)

    def drawn(depth):
        if not depth or rng.random() < 0.3:
            return str(number := rng.randint(-9, 9)), number
        (left, first), (right, second), sign = drawn(depth - 1), drawn(depth - 1), rng.choice((1, -1))
        return f"{left}{'+' if sign > 0 else '-'}[{right}]", first + sign * second

    for text, value in (drawn(4) for _ in range(200)):
        assert Formula(f"{text} = {value} & {text} < {value + 1}").holds(VALUES.__getitem__)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "expected a number"),
        ("(1;%a%) >", "expected a number .* at character 10"),
        ("(1;%a%) >= 2", "expected a number"),
        ("(1;a) > 2", "expected one of"),
        ("print(1) > 0", "expected a number"),
        ("2 * 2 > 1", "expected one of"),
        ("[1 < 2", "never closed"),
        ("[1 < 2)", "closes none"),
        ("1 < 2 < 3", "< needs a number"),
        ("1 & 2", "& needs a comparison"),
        ("(1;%a%) - 2", "compares nothing"),
    ],
)
def test_a_broken_formula_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        Formula(text)


def suite(items, formulas=("(2;%bad%) > (2;%good%)",), **meta):
    def condition(name, regions):
        numbered = [{"region_number": at, "content": text} for at, text in enumerate(regions, 1)]
        return {"condition_name": name, "regions": numbered}

    return {
        "meta": {"name": "agreement", "metric": "sum", **meta},
        "predictions": [{"type": "formula", "formula": formula} for formula in formulas],
        "items": [
            {"item_number": at, "conditions": [condition("good", good), condition("bad", bad)]}
            for at, (good, bad) in enumerate(items, 1)
        ],
    }


OWLS = ("The owls", "hunt", "mice."), ("The owls", "hunts", "mice.")
CAT = ("The cat ", "doesn't chase", "", "a mouse"), ("The cat ", "the chase", "", "a mouse")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="suite.json"):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8-sig")
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n"meta": ', "line 2: this is not valid JSON"),
        ([], 'a test suite needs "items"'),
        (suite([]), 'needs "items", a list that is not empty'),
        (suite([OWLS], []), 'needs "predictions"'),
        (suite([OWLS], ["(2;%worse%) > 0"]), "names the condition worse, which item 1 lacks"),
        (suite([CAT, OWLS], ["(4;%bad%) > 0"]), "names region 4 of bad, which item 2 lacks"),
        (suite([OWLS], ["(2;%bad%) >"]), "suite.json: the formula"),
        (suite([OWLS], metric="mode"), "no metric 'mode'"),
        (suite([(("We", None), ("We", "go"))]), 'each region of good in item 1 needs "content", a string'),
    ],
)
def test_a_broken_suite_names_the_place_and_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_suites(saved(content))


@pytest.mark.parametrize(
    ("metric", "value"), [("sum", 9), ("mean", 3), ("median", 2), ("range", 5), ("max", 6), ("min", 1)]
)
def test_a_region_takes_its_own_tokens_by_the_suites_metric(saved, metric, value):
    suites = read_suites(saved(suite([(("a", "b c d", "", "e"),) * 2], metric=metric)))
    [[found]] = region_surprisals(suites, {"a b c d e": [(0, 50), (2, 1), (4, 6), (6, 2), (8, 70)]})
    assert found[Region("good", 2)] == value
    assert found[Region("good", None)] == value + (0 if metric == "range" else 120)


def test_numbers_may_be_written_as_text(saved):
    text = json.dumps(suite([OWLS]))
    exported = text.replace('number": 1,', 'number": "1",').replace('number": 2,', 'number": 2.0,')
    assert read_suites(saved(exported))[0].items == read_suites(saved(text))[0].items


def test_regions_sum_the_words_surprisals_under_the_judging_mix(saved, sample_model):
    rows = list(evaluate_suites(sample_model, saved(suite([CAT]))).regions())
    words = [row.surprisal for row in sample_model.surprisal("The cat doesn't chase a mouse", mix="judging")]
    assert [row["surprisal"] for row in rows[:4]] == pytest.approx(
        [sum(words[:2]), sum(words[2:4]), 0, sum(words[4:6])]
    )


def test_accuracy_is_a_mean_over_suites(command, saved, sample_model, arpa, tmp_path):
    too_long = ("owls " * 501, "hunt"), ("owls", "hunts")
    first = saved(suite([OWLS, OWLS, OWLS[::-1], too_long], ["(2;%bad%) > (2;%good%)", "(1;%bad%) = (1;%good%)"]))
    second = saved(suite([OWLS], ["(*;%bad%) > (*;%good%)", "(1;%bad%) > (1;%good%)"], name="other"), "other.json")
    arguments = "suites", sample_model.path, first, second, "--kenlm", arpa
    _, out, err = command(*arguments, "--json", "--scores", tmp_path / "regions.tsv")
    assert "Skipped 1 of 5 items (1 too_long), the first at agreement, item 4" in err
    for report in json.loads(out), json.loads(out)["kenlm"]:
        assert [report["accuracy"], report["first_accuracy"]] == pytest.approx([1 / 3, 5 / 6])
        assert [(one["items"], one["predictions"]) for one in report["suites"].values()] == [
            (3, [2 / 3, 1]),
            (1, [1, 0]),
        ]
    with (tmp_path / "regions.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, dialect=csv.excel_tab))
    assert len(rows) == 24 and float(rows[4]["kenlm_surprisal"]) > float(rows[1]["kenlm_surprisal"])
    assert ["agreement", "3", *["66.7%"] * 4] in [line.split() for line in command(*arguments).out.splitlines()]
