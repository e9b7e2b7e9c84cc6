"""The readers of minimal pairs, MT output and n-best lists."""

import csv
import io
import json

import pytest

from treelet_lm import InputError
from treelet_lm.corpus.sources import find_sources
from treelet_lm.evaluation.nbest_files import read_nbest
from treelet_lm.evaluation.pair_files import read_pairs
from treelet_lm.evaluation.segment_files import Text, aligned, read_segments
from treelet_lm.lines.decoder_output import whole_words

PAIRS = [
    ("The owls hoot.", "The owls hoots."),
    ('"Go," she said; we went.', '"Go," she say; we went.'),
    ("Yes, they sleep.", "Yes, they sleeps."),
]
BLIMP = [{"sentence_good": good, "sentence_bad": bad, "pairID": 1} for good, bad in PAIRS]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="input"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def raw_tsv(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        raw_tsv(PAIRS),
        raw_tsv([("good", "bad"), *PAIRS]),
        "\ufeff" + raw_tsv([("Good Sentence ", "Bad Sentence"), *PAIRS]).replace("\n", "\r\n\r\n"),
        raw_tsv([("id", "ungrammatical", "grammatical"), *(("7", bad, good) for good, bad in PAIRS)]),
        raw_tsv([("Agreement, March",), ("",), ("good", "bad"), PAIRS[0], ("good", "bad"), *PAIRS[1:]]),
        table(PAIRS),
        table(PAIRS, delimiter=";"),
        table(PAIRS, delimiter="\t"),
        table([("good", "bad"), *PAIRS], quoting=csv.QUOTE_ALL),
        table([("sentence_good", "sentence_bad", ""), *((*pair, "") for pair in PAIRS), ("", "", "")], delimiter=";"),
        "\n".join(map(json.dumps, BLIMP)),
        json.dumps(BLIMP, indent=2),
        raw_tsv(row for pair in PAIRS for row in zip(("True", "False"), pair, strict=True)),
        table([("label", "text"), *(row for pair in PAIRS for row in zip(("TRUE", "FALSE"), pair, strict=True))]),
        raw_tsv([("sen", "grammatical_feature", "wrong_sen"), *((good, "PL", bad) for good, bad in PAIRS)]),
        table([("sentence", "corrected sentence"), *(pair[::-1] for pair in PAIRS)]),
    ],
)
def test_every_form_of_pairs_reads_alike(saved, text):
    assert [pair[:2] for pair in read_pairs(saved(text))] == PAIRS


@pytest.mark.parametrize(
    "header",
    [
        ("Incorrect version", "Correct version"),
        ("ill-formed", "well-formed"),
        ("Not acceptable", "Acceptable"),
        ("badText", "goodText"),
        ("Wrong (starred)", "Right"),
    ],
)
def test_a_header_in_other_words_still_says_which_column_is_good(saved, header):
    assert [pair[:2] for pair in read_pairs(saved(raw_tsv([header, *(pair[::-1] for pair in PAIRS)])))] == PAIRS


def test_any_columns_can_be_named_and_pairs_that_differ_in_an_unknown_word_are_counted(saved, command, sample_model):
    rows = [("x", "Zorp hunt.", "Zorp hunts."), ("y", "The owls zorps.", "The owls hunt.")]
    path = saved(table([("group", "starred", "plain"), *rows]))
    assert [pair[:3] for pair in read_pairs(path, good="plain", bad=2)] == [row[::-1] for row in rows]
    ran = command("pairs", sample_model.path, path, "--good", "plain", "--bad", "starred", "--json")
    assert json.loads(ran.out)["differ_in_unknown_word"] == 1
    assert "--good" in command("pairs", sample_model.path, path).err
    assert command("pairs", sample_model.path, path, "--good", "plain").status == 2


def test_sentences_about_right_and_wrong_are_no_header(saved):
    rows = [("It is wrong", "It are right"), ("Bad dogs bite.", "Good dogs bites."), ("We go", "We goes")]
    assert [pair[:2] for pair in read_pairs(saved(raw_tsv(rows)))] == rows


def test_a_quote_that_never_closes_belongs_to_its_sentence(saved):
    rows = [('"We go.', '"We goes.'), ('They left."', 'They lefts."')]
    assert [pair[:2] for pair in read_pairs(saved(raw_tsv(rows)))] == rows


def test_pairs_are_grouped_by_their_field_or_else_their_file(saved):
    blimp = saved(json.dumps({**BLIMP[0], "UID": "plural", "linguistics_term": "agreement"}), "a.jsonl")
    grouped, plain = saved("good,bad,group\nI go,I goes,verbs\n", "b.csv"), saved("I go\tI goes\n", "c.tsv")
    assert [pair[2:4] for pair in read_pairs([blimp, grouped, plain])] == [
        ("plural", "agreement"),
        ("verbs", ""),
        (str(plain), ""),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no pairs"),
        ("good\tbad\n", "holds no pairs"),
        ("We go.\tWe goes.\nThey go.\n", "line 2: expected a good and a bad"),
        ("1\tWe go.\tWe goes.\n", "line 1: has 3 columns"),
        ("1\tWe go.\n2\tWe goes.\n", "column 1 holds no sentences"),
        ("True\tWe go.\nTrue\tI go.\nFalse\tI goes.\n", "line 1: has no partner"),
        ("False\tWe goes.\nTrue\tWe go.\n", "line 1: has no partner"),
        ("first\tsecond\nWe go.\tWe goes.\n", "line 1: this looks like a header"),
        ("With an error\tWithout an error\nWe goes.\tWe go.\n", "line 1: this looks like a header"),
        ("Edited text\tOriginal text\nwe go\twe goes\n", "line 1: this looks like a header"),
        ("good,bad\nWe go.,We goes.\nYes, we go.,Yes, we goes.\n", "line 3: has 4 columns"),
        ('good,bad\n"We go.,We goes.\nI go.,I goes.\n', "line 2: this is not valid CSV"),
        ("good,bad,bad\na,b,c\n", "two columns are named bad"),
        (json.dumps(BLIMP[0]) + '\n\n{"sentence_good": "We', "line 3: this is not valid JSON"),
        (json.dumps(BLIMP[0]) + '\n{"sentence_good": "We go.", "sentence_bad": null}', "line 2: expected an object"),
        ("# agreement\n" + json.dumps(BLIMP[0]), "line 1: this is not valid JSON"),
        ('{"good": "\\ud83d", "bad": "x"}', "half a character"),
    ],
)
def test_broken_pairs_name_the_place_and_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_pairs(saved(text))


def test_only_blank_lines_at_the_end_may_differ_in_number():
    reference = Text("ref", ["a", "b", ""])
    assert [text.lines for text in aligned(reference, [Text("x", ["a", ""])])] == [["a", "b"], ["a", ""]]
    for lines in ["a"], ["", "", "a", "b"]:
        with pytest.raises(InputError, match=f"x: has {len(lines)} lines, but ref has 3"):
            aligned(reference, [Text("x", lines)])


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "is empty"), ('<refset setid="x">\n', "SGML"), ("0 ||| a ||| LM0= 1 ||| 1\n", "n-best list")],
)
def test_other_files_are_not_taken_for_segments(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_segments(saved(text))


@pytest.mark.parametrize("line", ["Home|About", "Home | About", "a|b or c", "Write to me @@ home, or #1 ## 2."])
def test_plain_text_is_not_taken_for_factors_or_subwords(line):
    assert whole_words(line) == line


def lists_in(path):
    return list(read_nbest(find_sources(path)[0]))


@pytest.mark.parametrize(
    "line",
    [
        "0 ||| owls hoot ||| LM0= -9.1 TM0= 1 2{: Treelet0= 0.250000} ||| -3.5",
        "0||| owls hoot  ||| d: 0 lm: -9.1{: treelet: 0.250000} ||| -3.5",
        "0 ||| owls |0-0| hoot|UNK|UNK|UNK |1-2| ||| LM0= -9{: Treelet0= 0.250000}  ||| -3.5 ||| 0-0 1-1 ",
        "0 ||| owls hoot ||| Treelet0= 1{: Treelet1= 0.250000} ||| -35e-1",
        "0 ||| owls hoot ||| Glue=1 LM=-9.1{: Treelet0=0.250000} ||| -3.5",
        "0 ||| ow@@ ls hoot ||| 0-0 1-1 2-1 ||| WordScores= -1 -2 -.5 ||| F0= -3.5{: Treelet0= 0.250000} ||| -3.5",
        "0 ||| owls|N|pl hoot|UNK|UNK |1-2| ||| F0= -3.5{: Treelet0= 0.250000} ||| -3.5",
        "0 ||| ow ##ls hoot ||| F0= -3.5{: Treelet0= 0.250000} ||| -3.5",
        "0|||owls hoot|||-9.1 2{: 0.250000}|||-3.5",
    ],
)
def test_a_feature_is_added_in_the_lists_own_style_and_nothing_else_changes(saved, line):
    head, rest = line.split("{:")
    feature, tail = rest.split("}")
    [[hypothesis]] = lists_in(saved(head + tail))
    assert hypothesis[:3] == (0, "owls hoot", -3.5)
    assert hypothesis.with_feature("Treelet", 0.25).line == head + feature + tail


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "holds no hypotheses"),
        ("owls hoot\n", "line 1: expected a Moses n-best line"),
        ("0 ||| a ||| f ||| 1\n0 ||| a ||| f\n", "line 2: expected a Moses n-best line"),
        ("0 ||| a ||| f ||| -1,5\n", "line 1: the features must be followed by the total.* '-1,5'"),
        ("0 ||| a ||| f ||| nan\n", "line 1: the features must be followed by the total"),
        ("1 ||| a ||| f ||| 1\n0 ||| a ||| f ||| 1\n", "line 2: id 0 comes after id 1"),
    ],
)
def test_broken_nbest_lists_name_the_place_and_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        lists_in(saved(text))
