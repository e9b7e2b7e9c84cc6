"""mt, rerank, pairs and classify, against the scores of single sentences."""

import csv
import html
import json
import runpy
from html.parser import HTMLParser
from pathlib import Path
from statistics import correlation, fmean

import numpy as np
import pytest
import sacrebleu
from conftest import SAMPLE

from treelet_lm import Model, Text, compare_systems
from treelet_lm.evaluation.kenlm_model import KenlmModel
from treelet_lm.evaluation.mt import Contest
from treelet_lm.evaluation.mt_page import worst_segments
from treelet_lm.evaluation.pairs import compare_pairs
from treelet_lm.evaluation.panel import Measure, Panel, Scores, segment_panel

GOOD = ["The owls hunt mice.", "The cat chases a mouse.", "The children will climb the tall tree."]
BAD = ["Hunt the mice owls the.", "A the chases mouse cat.", "Tree the will tall the children climb."]
CASES = Path(__file__).parent / "cases" / "judging"
TOO_LONG = "owls " * 501


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(name, lines):
        Path(name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        return name

    return save


@pytest.fixture
def ran(command, sample_model):
    def run(name, *arguments, **keywords):
        return command(name, sample_model.path, *arguments, **keywords)

    return run


def rows_of(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, dialect=csv.excel_tab))


def test_a_segment_is_split_and_summed_for_both_members(sample_model, arpa):
    scores = segment_panel(sample_model, kenlm=arpa).scores([[f"{GOOD[0]} {GOOD[1]}"]])
    for member, model in ("treelet", sample_model), ("kenlm", KenlmModel(arpa, sample_model)):
        records = list(model.score_batch(GOOD[:2], mix="judging"))
        prob, unigram = sum(one.log10_prob for one in records), sum(one.log10_unigram for one in records)
        assert scores[member][0].log10_prob[0] == pytest.approx(prob)
        assert scores[member][0].slor[0] == pytest.approx((prob - unigram) / (5 + 6 + 2))


def test_each_distinct_line_is_scored_once(sample_model):
    panel, asked = Panel(sample_model), []
    ours = panel.members["treelet"]
    panel.members["treelet"] = lambda some: asked.extend(some) or ours(some)
    first, second = panel.scores([[GOOD[0], GOOD[1], GOOD[0]], [GOOD[1], ""]])["treelet"]
    assert asked == [*GOOD[:2], ""]
    assert first.fluency[0] == first.fluency[2] != first.fluency[1] == second.fluency[0]


def test_the_judging_mix_is_the_default_where_there_is_one(sample_model, trained):
    def signature(model, **settings):
        return compare_pairs(model, [(GOOD[0], BAD[0])], **settings).report["signature"]

    assert "mix:judging" in signature(sample_model)
    assert "mix:perplexity" in signature(sample_model, mix="perplexity")
    assert "mix:perplexity" in signature(trained("pcfg"))
    assert "mix:perplexity" in signature(Model(sample_model.path, mix="perplexity"))


def test_mt_judges_all_systems_on_the_same_segments(ran, saved, arpa):
    reference = saved("ref", [*GOOD, "", TOO_LONG, BAD[0]])
    first = saved("a:1", [BAD[0], "", "The children will climb the tall tree .", BAD[0], BAD[0], GOOD[0]])
    second = saved("b", [*BAD, BAD[0], TOO_LONG, BAD[0]])
    status, out, err = ran("mt", reference, "-i", first, second, "--json", "--kenlm", arpa, "--scores", "tsv")
    assert status == 0
    assert "Skipped 2 of 6 segments (1 empty, 1 too_long), the first at ref, line 4" in err
    for report in json.loads(out), json.loads(out)["kenlm"]:
        assert report["skipped"] == 2
        # The first: a win, a blank, a tie and a loss. The second: three wins and a tie.
        keys = "name", "segments", "ties", "blank", "accuracy"
        assert [[system[key] for key in keys] for system in report["systems"]] == [
            ["a:1", 4, 1, 1, 2.5 / 4],
            ["b", 4, 1, 0, 3.5 / 4],
        ]
        assert all(one["interval"][0] < one["accuracy"] <= one["interval"][1] for one in report["systems"])
        assert report["comparisons"][0]["difference"] == -0.25
    rows = [row for row in rows_of("tsv") if row["name"] == "a:1"]
    assert [row["reference_wins"] for row in rows] == ["1.0", "1.0", "0.5", "", "", "0.0"]
    for score in "slor", "fluency":
        mean = sum(float(rows[at][score]) for at in (0, 2, 5)) / 3
        assert json.loads(out)["systems"][0][f"mean_{score}"] == pytest.approx(mean, abs=1e-5)


def test_mt_judges_by_fluency_so_that_nonsense_loses(ran, saved, sample_model, arpa):
    junk = (CASES / "junk.txt").read_text("utf-8").splitlines()
    files = saved("ref", [GOOD[1]] * len(junk)), "-i", CASES / "junk.txt"
    report = json.loads(ran("mt", *files, "--json", "--kenlm", arpa).out)
    assert (report["by"], report["systems"][0]["accuracy"], report["kenlm"]["systems"][0]["accuracy"]) == (
        "fluency",
        1,
        1,
    )
    wins = [sample_model.score(GOOD[1], mix="judging") > sample_model.score(line, mix="judging") for line in junk]
    assert json.loads(ran("mt", *files, "--json", "--by", "log-prob").out)["systems"][0]["accuracy"] == fmean(wins)


def test_output_of_the_wrong_length_loses_however_fluent(ran, saved):
    outputs = ["Owls hunt.", f"{GOOD[2]} {GOOD[1]}", TOO_LONG, "", "The owls hunt.", f"{GOOD[2]} {GOOD[0]}"]
    files = saved("ref", [BAD[2]] + [BAD[0]] * 3 + [BAD[2]] * 2), "-i", saved("a", outputs)
    report = json.loads(ran("mt", *files, "--json", "--scores", "tsv").out)
    [system], rows = report["systems"], rows_of("tsv")[1::2]
    assert (system["wrong_length"], system["blank"], report["skipped"]) == (3, 1, 0)
    assert [float(row["reference_wins"]) for row in rows] == [1, 1, 1, 1, 0, 0]
    assert system["mean_fluency"] == pytest.approx(fmean(float(row["fluency"]) for row in rows[4:]), abs=1e-5)


@pytest.mark.parametrize(("line", "tokeniser"), [("猫头鹰在夜里捕捉老鼠。", "zh"), ("梟は夜に鼠を捕まえる。", "char")])
def test_perfect_output_without_spaces_has_a_bleu_of_100(ran, saved, line, tokeniser):
    reference = saved("ref", [line])
    mt = json.loads(ran("mt", reference, "-i", reference, "--json").out)
    tuned = json.loads(ran("rerank", saved("nbest", nbest((0, line, -1))), "--tune", reference, "--json").out)
    assert [mt["systems"][0]["bleu"], tuned["bleu_before"]] == pytest.approx([100, 100])
    assert all(f"tok:{tokeniser}" in report["bleu_signature"] for report in (mt, tuned))


def test_mt_gives_sacrebleus_figures_for_whole_files(ran, saved):
    reference, output = [*GOOD, "Tom &amp; Jo's cat / dog."], [GOOD[0], "", BAD[2], "Tom & Jo's cat/dog!"]
    [system] = json.loads(ran("mt", saved("ref", reference), "-i", saved("a", output), "--json").out)["systems"]
    assert system["bleu"] == sacrebleu.corpus_bleu(output, [reference]).score > 0
    assert system["chrf"] == sacrebleu.corpus_chrf(output, [reference]).score


def test_mt_never_takes_a_system_for_the_reference(ran, saved):
    a, b, reference = saved("a", BAD), saved("b", BAD), saved("ref", GOOD)
    for arguments in ("-i", a, b, reference), ("--input", a, b), ("-i", a, b, "--json", reference):
        report = json.loads(ran("mt", *arguments, "--json").out)
        assert report["reference"] is None
        assert [system["name"] for system in report["systems"]] == [one for one in arguments if one[0] != "-"]


PLAIN = [
    "\"The owls don't hunt,\" she said. The cat's tired.",
    'It left at 8:00, for Acme Co. and/or "the barn"...in the \'90s.',
    "A well-known owl of Yan'an [sic] hoots.",
]
MOSES = [
    "&quot; The owls don &apos;t hunt , &quot; she said . The cat &apos;s tired .",
    "It left at 8 : 00 , for Acme Co. and / or &quot; the barn &quot; ... in the &apos; 90s .",
    "A well @-@ known owl of Yan &apos;an &#91; sic &#93; hoots .",
]


@pytest.mark.parametrize(
    "copy",
    [
        MOSES,
        [html.unescape(line) for line in MOSES],
        [line.replace("owl", "ow@@ l") for line in MOSES],
        [" ".join(f"{token}|X" for token in line.split()) for line in MOSES],
        ["\u2581" + line.replace(" ", " \u2581").replace("owl", "ow l") for line in PLAIN],
    ],
)
def test_a_tokenised_copy_ties_with_its_original(ran, saved, copy):
    for reference, output in (PLAIN, copy), (copy, PLAIN):
        [system] = json.loads(ran("mt", saved("ref", reference), "-i", saved("a", output), "--json").out)["systems"]
        assert (system["ties"], system["chrf"]) == (3, 100)


def test_words_that_are_cut_elsewhere_do_not_tie(ran, saved):
    report = json.loads(ran("mt", saved("ref", GOOD[:1]), "-i", saved("a", ["The owl shunt mice."]), "--json").out)
    assert report["systems"][0]["accuracy"] == 1


def test_mt_keeps_words_text_in_the_page_and_the_table(ran, saved):
    hostile = "=SUM(1) <script>the</script> the &amp; $plot of the\tof"
    _, out, _ = ran("mt", saved("ref", GOOD[:1]), "-i", saved("<b>", [hostile]), "--html", "page", "--scores", "tsv")
    assert "fluency, not adequacy" in out
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed(Path("page").read_text("utf-8"))
    assert {*hostile.split(), *GOOD[0].split(), "<b>"} <= set(texts)
    assert "span" in tags
    assert "circle" in tags
    assert not {"script", "b", "link", "img"} & set(tags)
    assert rows_of("tsv")[1]["segment"] == "'" + hostile.replace("\t", " ")


def test_mt_refuses_what_it_cannot_compare(ran, saved):
    reference, short = saved("ref", GOOD), saved("short", BAD[:2])
    assert ran("mt", reference, "-i", short)[::2] == (
        1,
        "error: short: has 2 lines, but ref has 3; give one line for each segment, blank where there is no output\n",
    )
    assert "none of the segments" in ran("mt", saved("blank", [""] * 3), "-i", reference).err
    assert "needs trees" in ran("mt", reference, "-i", reference, "--method", "given").err
    assert ran("mt", reference, "-i", reference, "--html", reference).status == 2


def test_a_mismatch_in_case_is_named(ran, saved):
    lower = [line.lower() for line in GOOD * 2]
    assert "Only lower is in lower case" in ran("mt", saved("ref", GOOD * 2), "-i", saved("lower", lower)).err
    lists = saved("nbest", nbest(*((0, text, -1) for text in lower)))
    assert "Train with --lowercase" in ran("rerank", lists).err


def nbest(*rows):
    return [f"{segment} ||| {text} ||| LM0= -9.1 ||| {total}" for segment, text, total in rows]


LISTS = nbest((0, BAD[0], -1), (0, GOOD[0], -1.1), (0, BAD[0], -2), (2, BAD[2], -3), (2, GOOD[2], -3.1))


@pytest.mark.parametrize(("by", "method"), [("fluency", "fluency"), ("slor", "slor"), ("log-prob", "score")])
def test_rerank_adds_each_members_score(ran, saved, sample_model, arpa, by, method):
    out = ran("rerank", saved("nbest", LISTS), "--by", by, "--kenlm", arpa).out
    members = sample_model, KenlmModel(arpa, sample_model)
    for line, before in zip(out.splitlines(), LISTS, strict=True):
        ours, theirs = (getattr(one, method)(before.split(" ||| ")[1], mix="judging") for one in members)
        assert line == before.replace("-9.1", f"-9.1 Treelet0= {ours:.6f} KenLM0= {theirs:.6f}")


@pytest.mark.parametrize("name", ["plain", "aligned", "bpe", "factors", "pieces"])
def test_every_form_of_a_list_gets_the_same_features(ran, sample_model, name):
    texts = "the council approved the plan .", "the council the plan approved ."
    path, expected = CASES / f"{name}.nbest", []
    for line, text in zip(path.read_text("utf-8").splitlines(), texts, strict=True):
        head, total = line.rsplit(" ||| ", 1)
        expected.append(f"{head} Treelet0= {sample_model.score(text, mix='judging'):.6f} ||| {total}")
    assert ran("rerank", path).out.splitlines() == expected
    assert ran("rerank", path, "--best", "--weight", 0).out.replace(" .", ".") == "the council the plan approved.\n"


def test_pairs_finds_the_good_column_under_a_header_in_other_words(ran):
    report = json.loads(ran("pairs", CASES / "odd-header.tsv", "--json").out)
    assert (report["pairs"], report["accuracy"]) == (2, 1)


def test_rerank_prints_a_best_line_for_every_id(ran, saved):
    lists = saved("nbest", LISTS)
    assert ran("rerank", lists, "--best", "--weight", 0).out.splitlines() == [BAD[0], "", BAD[2]]
    assert ran("rerank", lists, "--best").out.splitlines() == [GOOD[0], "", GOOD[2]]


def test_a_weight_joins_the_totals_and_sorts_the_list(ran, saved, sample_model):
    fields = [line.split(" ||| ") for line in ran("rerank", saved("nbest", LISTS), "--weight", 2).out.splitlines()]
    assert [row[1] for row in fields] == [GOOD[0], BAD[0], BAD[0], GOOD[2], BAD[2]]
    assert float(fields[0][3]) == pytest.approx(-1.1 + 2 * sample_model.score(GOOD[0], mix="judging"), abs=1e-5)


def test_a_word_penalty_is_tuned_so_that_short_output_does_not_win(ran, saved, sample_model):
    texts = "The owls hunt.", GOOD[2], BAD[2]
    lists, reference = saved("nbest", nbest(*((0, text, -1) for text in texts))), saved("ref", GOOD[2:])
    assert ran("rerank", lists, "--best", "--weight", 1).out == f"{texts[0]}\n"
    assert ran("rerank", lists, "--best").out == f"{GOOD[2]}\n"  # untuned, the short one gains nothing by its length
    report = json.loads(ran("rerank", lists, "--tune", reference, "--json").out)
    flags = "--weight", report["weight"], "--word-penalty", report["word_penalty"]
    assert ran("rerank", lists, "--best", *flags).out == ran("rerank", lists, "--best", "--tune", reference).out
    assert ran("rerank", lists, "--best", *flags).out == f"{GOOD[2]}\n"
    total = float(ran("rerank", lists, "--word-penalty", 9).out.splitlines()[0].split()[-1])
    assert total == pytest.approx(-1 + sample_model.score(GOOD[2], mix="judging") + 9 * 7, abs=1e-5)
    looping = saved("looping", nbest((0, TOO_LONG, -2), (0, GOOD[0], -1)))
    assert ran("rerank", looping, "--best", "--word-penalty", 9).out == f"{GOOD[0]}\n"
    assert ran("rerank", lists, "--tune", reference, "--word-penalty", 1).status == 2


def test_a_hypothesis_without_a_score_takes_the_lowest_of_its_list(ran, saved):
    lists = nbest((0, "", -1), (0, GOOD[0], -1), (0, BAD[0], -1), (0, TOO_LONG, -1), (1, "", -1))
    _, out, err = ran("rerank", saved("nbest", lists))
    blank, good, bad, too_long, alone = (float(line.split()[-3]) for line in out.splitlines())
    assert (blank, too_long, alone) == (bad, bad, 0)
    assert good > bad
    assert "lowest of their list: 3" in err


def test_rerank_tunes_a_weight_that_gives_its_bleu(ran, saved):
    rows = [(at, text, -0.1 * rank) for at in range(3) for rank, text in enumerate((BAD[at], GOOD[at]))]
    lists, reference = saved("nbest", nbest(*rows)), saved("ref", GOOD)
    report = json.loads(ran("rerank", lists, "--tune", reference, "--json").out)
    assert report["bleu_before"] < 50
    assert report["bleu_tuned"] == pytest.approx(100)
    assert (
        ran(
            "rerank", lists, "--best", "--weight", report["weight"], "--word-penalty", report["word_penalty"]
        ).out.splitlines()
        == GOOD
    )
    assert ran("rerank", lists, "--best", "--tune", reference).out.splitlines() == GOOD
    assert "one reference line for each id" in ran("rerank", lists, "--tune", saved("short", GOOD[:2])).err
    lower = saved("lower", [line.lower() for line in nbest(*rows)])
    assert "case:lc" in json.loads(ran("rerank", lower, "--tune", reference, "--json").out)["bleu_signature"]


def test_pairs_counts_a_tie_as_half_and_reports_by_group(ran, saved, arpa):
    rows = [(GOOD[0], BAD[0], "a"), (GOOD[1], GOOD[1], "a"), (BAD[2], GOOD[2], "b"), (GOOD[0], "", "b")]
    pairs = saved("pairs", ["good\tbad\tgroup", *map("\t".join, rows)])
    _, out, err = ran("pairs", pairs, "--json", "--kenlm", arpa, "--scores", "tsv")
    for report in json.loads(out), json.loads(out)["kenlm"]:
        assert [report[key] for key in ("accuracy", "pairs", "ties", "skipped")] == [0.5, 3, 1, 1]
        assert report["groups"] == {
            "a": {"accuracy": 0.75, "pairs": 2, "ties": 1},
            "b": {"accuracy": 0.0, "pairs": 1, "ties": 0},
        }
    assert "pairs, line 5" in err
    assert [row["correct"] for row in rows_of("tsv")] == ["1.0", "0.5", "0.0", ""]
    assert ["a", "2", "75.0%", "1"] in [line.split() for line in ran("pairs", pairs).out.splitlines()]


def test_pairs_compares_log_probability_unless_asked_for_slor(sample_model):
    long_and_short = [("The children in the old barn will climb the tall tree at night.", "The the.")]
    assert compare_pairs(sample_model, long_and_short).report["accuracy"] == 0
    assert compare_pairs(sample_model, long_and_short, by="slor").report["accuracy"] == 1


def test_classify_tunes_on_dev_only(ran, saved, sample_model, arpa):
    dev = "--dev", saved("good", GOOD[:1]), saved("bad", BAD[:1])
    good, bad = saved("a", [GOOD[0], BAD[0], "", GOOD[0]]), saved("b", [BAD[0], BAD[0], BAD[0], GOOD[0], ""])
    report = json.loads(ran("classify", *dev, "--test", good, bad, "--json", "--kenlm", arpa).out)
    middle = sum(sample_model.fluency(text, mix="judging") for text in (GOOD[0], BAD[0])) / 2
    assert report["threshold"] == pytest.approx(middle)
    for result in report, report["kenlm"]:
        # Right: two of three good and three of four bad. In pairs: a win and two ties.
        assert [result[key] for key in ("accuracy", "pairwise_accuracy", "skipped")] == [5 / 7, 2 / 3, 1]
        assert [result["baseline"], result["mcc"]] == pytest.approx([4 / 7, (2 * 3 - 1 * 1) / 12])
    _, out, err = ran("classify", *dev, "--test", "good", bad, "--json")
    assert json.loads(out)["pairwise_accuracy"] is None
    assert "differ in length" in err


def test_ratings_correlates_each_members_scores(ran, saved, sample_model, arpa):
    sentences, ratings = [*GOOD, *BAD], [4, 3.5, 3, 1, 2, 2]
    rows = [f"{text};{str(rating).replace('.', ',')}" for text, rating in zip(sentences, ratings, strict=True)]
    table = saved("table", ["Text;Mean rating", *rows, f"{GOOD[0]};NA", ";3"])
    _, out, err = ran("ratings", table, "--column", "text", "--rating", 2, "--json", "--kenlm", arpa)
    assert "Skipped 2 of 8 sentences (1 unrated, 1 empty), the first at table, line 8" in err
    report = json.loads(out)
    for result, member in (report, sample_model), (report["kenlm"], KenlmModel(arpa, sample_model)):
        scores = [member.fluency(text, mix="judging") for text in sentences]
        assert result["pearson"] == pytest.approx(correlation(scores, ratings))
        order = [sorted(scores).index(score) for score in scores]
        assert result["spearman"] == pytest.approx(correlation(order, [6, 5, 4, 1, 2.5, 2.5]))
        assert result["interval"][0] < result["pearson"] < result["interval"][1]
        assert (result["sentences"], result["skipped"], "auc" in result) == (6, 2, False)


def test_two_ratings_also_give_auc_and_mcc(ran, saved):
    rows = [*(f"yes\t{text}" for text in [*GOOD, BAD[0]]), *(f"no\t{text}" for text in [BAD[0]] * 2)]
    arguments = "ratings", saved("table", rows), "--column", 2, "--rating", 1
    report = json.loads(ran(*arguments, "--json").out)
    assert [report["auc"], report["mcc_tuned"]] == pytest.approx([7 / 8, 6 / 72**0.5])
    assert 0 < report["mcc"] <= report["mcc_tuned"]
    assert ran(*arguments).out.split("\n")[1].split()[-3:-1] == ["0.875", "0.707"]


def test_ratings_refuses_what_cannot_be_correlated(ran, saved):
    flags = "--column", "text", "--rating", "mark"
    assert (
        "line 3: the rating 'B+' is not a number"
        in ran("ratings", saved("a", ["text,mark", "Go.,1", "Be.,B+"]), *flags).err
    )
    assert "one rating" in ran("ratings", saved("b", ["text,mark", "Go.,1", "Be.,1"]), *flags).err


def test_the_script_of_tables_puts_a_preset_beside_a_five_gram(saved, capsys):
    pytest.importorskip("kenlm")
    main = runpy.run_path(str(Path(__file__).parents[1] / "scripts/classification_tables.py"))["main"]
    good, bad = saved("good", GOOD), saved("bad", BAD)
    judges = ["--examples", str(SAMPLE), "--count", "8"]
    main(["--train", str(SAMPLE), "--dev", good, "--test", good, "--mt", good, bad, "--presets", "paper", *judges])
    *negatives, mt, _ = capsys.readouterr().out.split("\n\n")
    assert [table.splitlines()[0] for table in negatives] == ["Trigram samples", "Noisy sentences"]
    assert [line.split()[1] for line in negatives[0].splitlines()[-4:]] == ["treelet", "rerank", "tsg", "lsvm"]
    assert [line.split() for line in mt.splitlines()[2:]] == [["5-gram", "100.0%"], ["paper", "100.0%"]]


def verdict(model, reference, **systems):
    texts = [Text(name, lines) for name, lines in systems.items()]
    return compare_systems(model, reference and Text("ref", reference), texts).report["verdict"]


def test_mt_says_which_system_is_more_fluent(sample_model):
    good, bad = GOOD * 4, BAD * 4
    nearly = [bad[0], *good[1:]]
    assert verdict(sample_model, good, a=bad, b=good) == (
        "b is more fluent than a, and the difference is significant (p = 0.001)."
    )
    assert verdict(sample_model, good, a=bad).startswith("ref is more fluent than a, and the difference is significant")
    assert verdict(sample_model, None, a=bad, b=nearly, c=good).startswith(
        "c is the most fluent, but its lead over b is not significant"
    )
    assert verdict(sample_model, None, a=good, b=good) == "a and b are equally fluent."
    assert verdict(sample_model, None, a=GOOD, b=BAD).endswith("is not significant with so few segments.")


def test_mt_compares_systems_with_no_reference(ran, saved, arpa):
    first = saved("a", [GOOD[0], GOOD[1], "", "Owls hunt.", "owls " * 40, BAD[0]])
    second = saved("b", [BAD[0], GOOD[1], BAD[2], GOOD[2], GOOD[0], GOOD[0]])
    report = json.loads(ran("mt", "-i", first, second, "--json", "--scores", "tsv", "--html", "page").out)
    assert [float(row["others_win"]) for row in rows_of("tsv")[::2]] == [0, 0.5, 1, 1, 1, 1]
    assert [(one["name"], one["accuracy"], one["wrong_length"]) for one in report["systems"]] == [
        ("a", 0.75, 2),
        ("b", 0.25, 0),
    ]
    assert report["reference"] is None and report["verdict"] in Path("page").read_text("utf-8")
    assert ran("mt", "-i", first, "-i", second, "--kenlm", arpa).out.startswith(report["verdict"])
    assert "two systems or more" in " ".join(ran("mt", "-i", first).err.split())


def test_the_worst_segments_are_not_just_the_short_ones():
    words, gaps = np.array([3, 35, 35]), np.array([0.5, 0.3, 0.1])
    scores = [Scores(None, words, None, None, None, fluency, None) for fluency in (gaps, 0 * gaps)]
    contest = Contest(scores, Measure.FLUENCY, np.zeros((2, 3), bool), has_reference=True)
    assert worst_segments(contest, 1, np.ones(3, bool)) == [(1, 0), (0, 0), (2, 0)]
