import gzip
import math
import pickle
import textwrap
from pathlib import Path

import pytest
from benepar_fixture import tiny_benepar  # noqa: F401
from nltk import Tree

import treelet_lm
from treelet_lm.commands.parse_files import parse_files
from treelet_lm.parsers.opening import ModelParser, open_parser, parsed_items
from treelet_lm.support.resumable_file import Journal

CASES = Path(__file__).parent / "cases"
LINES = [f"The {number} owls hunt mice." for number in range(100)]
PARAGRAPH = "The owls hunt mice in the old barn. Dr. Smith feeds the hungry goat. The cat near the barn sleeps."


class Counting(ModelParser):
    """Counts the sentences that it parses, and is interrupted after `limit`."""

    def __init__(self, model, limit=math.inf):
        super().__init__(model.contents)
        self.parsed, self.limit = 0, limit

    def parse(self, sentences, k):
        if self.parsed >= self.limit:
            raise KeyboardInterrupt
        self.parsed += len(sentences)
        return super().parse(sentences, k)


def trees_in(out):
    return [line for line in out.splitlines() if not line.startswith("#")]


def test_one_sentence_a_line_gives_one_item_a_line(command, sample_model):
    ran = command("parse", sample_model.path, CASES / "text" / "lines.txt", "--split", "lines")
    assert ran.out.startswith(f"# treelet-lm transforms={sample_model.transforms}\n")
    assert [tree == "(())" for tree in trees_in(ran.out)] == [False, True, False, True, False, False]
    assert "2 of 6 sentences have no parse" in ran.err


@pytest.mark.parametrize(
    ("text", "flags", "items"),
    [
        (PARAGRAPH, [], 3),
        (textwrap.fill(" ".join([PARAGRAPH] * 3), 60), [], 9),
        (PARAGRAPH, ["--split", "lines"], 1),
        (PARAGRAPH, ["--tokenized"], 1),
        ("\n".join([*LINES[:20], PARAGRAPH, "", " "]), [], 25),
        ("\n".join([*LINES[:20], PARAGRAPH]), ["--split", "sentences"], 23),
        ((CASES / "text" / "gigaword.sgml").read_text(), [], 3),
        ("", [], 0),
    ],
)
def test_only_running_text_is_split(command, sample_model, text, flags, items):
    ran = command("parse", sample_model.path, *flags, stdin=text.encode())
    assert ran.status == 0 and len(trees_in(ran.out)) == items


@pytest.mark.parametrize("k", [1, 4])
def test_lists_read_back_as_their_sum(command, sample_model, k):
    out = command("parse", sample_model.path, "-k", k, stdin=b"The owls (hunt) mice.\n\nCats hoot.\nCats hoot.\n").out
    lists = [block.splitlines() for block in out.partition("\n")[2].split("\n\n")[:-1]]
    assert [len(lines) for lines in lists] == [k, 1, k, k]
    scored = command("score", sample_model.path, "--method", "given", stdin=out.encode()).out
    rows = [line.split("\t") for line in scored.splitlines()[1:]]
    assert [row[1] for row in rows] == ["ok", "no_parse", "ok", "ok"]
    expected = math.log10(sum(10 ** float(line.split("\t")[0]) for line in lists[0]))
    assert float(rows[0][4]) == pytest.approx(expected, abs=1e-3)


def test_the_two_parses_of_a_sentence_lead_its_list():
    trees = [Tree.fromstring(f"(ROOT ({label} (NN owls) (VB hunt)))") for label in ("S", "NP", "S")]
    model = treelet_lm.train(trees * 5, "pcfg")
    parses, scores = zip(*model.parse("owls hunt", k=50), strict=True)
    # Smoothing leaves every other tree a little probability.
    assert list(parses[:2]) == trees[:2] and scores[2] < scores[1] - 0.5
    assert len(set(map(str, parses))) == len(parses) and list(scores) == sorted(scores, reverse=True)
    assert [model.score_tree(tree) for tree in parses] == pytest.approx(scores, abs=1e-4)


def test_parses_train_a_model(command, sample_model, tmp_path):
    parsed = tmp_path / "parsed.mrg.gz"
    assert command("parse", sample_model.path, "-o", parsed, stdin="\n".join(LINES).encode()).status == 0
    assert list(tmp_path.iterdir()) == [parsed] and len(gzip.decompress(parsed.read_bytes()).splitlines()) == 101
    model = treelet_lm.train(parsed)
    assert model.contents.training["sentences"] == 100 and "owls" in model


@pytest.fixture
def interrupted(sample_model, tmp_path):
    """The text, and the output of a run that stopped after 64 of its sentences."""
    text, output = tmp_path / "text.txt", tmp_path / "out.mrg"
    text.write_text("\n".join(["", *LINES]))
    output.write_text("as it was")
    with pytest.raises(KeyboardInterrupt):
        parse_files(Counting(sample_model, 64), text, output, jobs=1)
    assert output.read_text() == "as it was"
    return text, output


@pytest.mark.parametrize(
    ("change", "k", "reused"),
    [
        (lambda text, partial: None, None, 64),
        (lambda text, partial: partial.write_bytes(partial.read_bytes()[:-9]), None, 32),
        (lambda text, partial: partial.write_bytes(partial.read_bytes() + b"(ROOT (torn"), None, 64),
        (lambda text, partial: partial.unlink(), None, 0),
        (lambda text, partial: text.write_text(text.read_text().replace("40 owls", "40 cats")), None, 32),
        (lambda text, partial: None, 2, 0),
    ],
)
def test_a_run_goes_on_from_what_still_holds(sample_model, interrupted, change, k, reused):
    (text, output), parser = interrupted, Counting(sample_model)
    change(text, Path(f"{output}.partial"))
    counts = parse_files(parser, text, output, k=k, jobs=2)
    assert (counts.reused, counts.failures, parser.parsed) == (reused, 1, counts.sentences - reused)
    parse_files(sample_model, text, fresh := output.with_name("fresh"), k=k)
    assert output.read_bytes() == fresh.read_bytes()
    assert sorted(output.parent.iterdir()) == [fresh, output, text]


@pytest.mark.parametrize(("lines", "k"), [(0, None), (0, 2), (10, None), (32, None)])
def test_an_input_that_breaks_off_costs_no_work(sample_model, interrupted, lines, k):
    text, output = interrupted
    (cut := text.with_name("cut.txt")).write_text("".join(text.read_text().splitlines(True)[:lines]))
    with pytest.raises(treelet_lm.InputError, match="the input (is empty|ends before)"):
        parse_files(Counting(sample_model), cut, output, k=k)
    assert output.read_text() == "as it was" and parse_files(Counting(sample_model), text, output).reused == 64


def test_another_parser_starts_anew_and_says_so(trained, interrupted, caplog):
    assert parse_files(trained("paper"), *interrupted).reused == 0
    assert "has changed" in caplog.text


def test_an_output_is_guarded(command, sample_model, tmp_path):
    text = tmp_path / "text.txt"
    text.write_bytes(b"caf\xe9\n")
    assert command("parse", sample_model.path, text, "-o", text).status == 2
    assert command("parse", sample_model.path, text, "-o", tmp_path / "out").status == 1
    assert list(tmp_path.iterdir()) == [text]
    with Journal(tmp_path / "out", ""):
        assert "another run" in command("parse", sample_model.path, "-o", tmp_path / "out").err


def test_a_cluster_gives_the_same_trees(command, sample_model):
    distributed = pytest.importorskip("distributed")
    text = "\n".join(LINES).encode()
    with distributed.LocalCluster(n_workers=1, processes=False, dashboard_address=None) as cluster:
        ran = command("parse", sample_model.path, "--cluster", cluster.scheduler_address, stdin=text)
    assert ran.out == command("parse", sample_model.path, stdin=text).out


def test_another_model_can_be_the_parser(sample_model, trained):
    sentence, paper = "The cat chased a zorp (twice).", trained("paper")
    trees = [tree for tree, _ in paper.parse(sentence, k=5)]
    expected = math.log10(sum(10 ** sample_model.score_tree(tree) for tree in trees))
    assert sample_model.score(sentence, parser=paper.path, k=5) == pytest.approx(expected)
    assert math.isfinite(sample_model.score(sentence, parser=trained("pcfg").path, k=5))
    with pytest.raises(ValueError, match="other transforms"):
        trained("pcfg").score(sentence, parser=paper.path)


def test_benepar_parses_and_scores(command, sample_model, tiny_benepar):  # noqa: F811
    source = f"benepar:{tiny_benepar}"
    lines = ["the owl saw a small mouse .", "", "the well-fed cat saw she .", "owl " * 501, "qzx" * 2000]
    parser = pickle.loads(pickle.dumps(open_parser(source)))
    assert (parser.tokeniser.style, parser.transforms) == ("revised", None)
    trees = command("parse", source, stdin="\n".join(lines).encode()).out.splitlines()
    assert trees == "".join(parsed_items(parser, lines)).splitlines() and "(HYPH -)" in trees[2]

    records = list(sample_model.score_batch(lines, parser=source, k=20))
    assert [record.status for record in records] == ["ok", "empty", "ok", "too_long", "no_parse"]
    assert records[2].log10_unigram == pytest.approx(next(sample_model.score_batch(lines[2])).log10_unigram)
    [ranked] = parser.parse([parser.tokeniser.tokens(lines[0])], 20)
    distinct = {round(sample_model.score_tree(tree), 6) for _, tree in ranked}
    assert records[0].trees == len(distinct) < 20
    assert records[0].log10_prob == pytest.approx(math.log10(sum(10**score for score in distinct)))
