"""The reader of TSV and CSV."""

import csv
import io

import pytest

from treelet_lm import InputError
from treelet_lm.corpus.sources import find_sources
from treelet_lm.corpus.tables import number_in, read_table

HEADER = ["id", "sentence", "rating"]
ROWS = [["1", "The owls hoot.", "3.5"], ["2", '"Go," she said; we went.', "-2"], ["3", "Yes, they sleep.", ""]]


@pytest.fixture
def read(tmp_path):
    def read(text, *columns):
        (tmp_path / "table").write_bytes(text.encode())
        return read_table(find_sources(tmp_path / "table")[0], columns)

    return read


def quoted(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def raw(rows):
    return "".join("\t".join(row).rstrip() + "\n" for row in rows)


FORMS = [
    raw,
    quoted,
    lambda rows: quoted(rows, delimiter=";"),
    lambda rows: quoted(rows, delimiter="\t"),
    lambda rows: quoted(rows, delimiter="|", quoting=csv.QUOTE_ALL),
    lambda rows: "\ufeff" + raw(rows).replace("\n", "\r\n\r\n"),
    lambda rows: quoted([*rows, ["", "", ""]]),
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("column", ["sentence", " Sentence", "2", 2])
@pytest.mark.parametrize("title", [[], [["Ratings of March", "", ""], []]])
def test_every_form_reads_alike(read, form, column, title):
    table = read(form([*title, HEADER, ROWS[0], HEADER, *ROWS[1:]]), column)
    assert (table.header, table.rows) == (HEADER, ROWS)
    assert table.cells(column) == [row[1] for row in ROWS]


@pytest.mark.parametrize("form", FORMS)
def test_a_first_row_of_data_is_kept(read, form):
    assert read(form(ROWS), 2)[1:3] == ([], ROWS)
    texts = [["a", "The owls hoot."], ["b", "We went."]]
    assert read(form(texts), 2)[1:3] == ([], texts)
    assert read(form([["kind", "stimulus"], *texts]), 2)[1:3] == (["kind", "stimulus"], texts)


def test_one_column_is_not_cut_at_its_commas(read):
    sentences = ["Yes, they sleep.", "We went.", "No, we did not, she said."]
    for text in raw([["sentence"], *zip(sentences)]), quoted([["sentence"], *zip(sentences)]):
        assert read(text, "sentence").cells("sentence") == read(text, 1).cells(1) == sentences


def test_a_column_of_words_keeps_its_quotes_and_its_own_name(read):
    words = ['"One', "word", 'more,"', "she", "said."]
    assert read(raw([["word"], *zip(words)]), "word").cells("word") == words


def test_a_cell_may_span_lines(read):
    table = read(quoted([HEADER, ["1", "The owls\nhoot.", "2"], ROWS[0]]), "sentence")
    assert (table.cells("sentence"), table.lines) == (["The owls\nhoot.", ROWS[0][1]], [2, 4])


@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize("first", ["He left.", 'He said "no".'])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_line_break_in_one_cell_leaves_the_others_alone(read, delimiter, first, end):
    rows = [[first, "4", "ann\nbob"], ["We went.", "5", "ann"]]
    text = quoted([["sentence", "rating", "raters"], *rows], delimiter=delimiter)
    assert read(text.replace("\r\n", end), "sentence").rows == rows


def test_a_quoted_header_or_a_bare_quote_settles_what_a_quotation_over_lines_is(read):
    assert read('"text"\n"We go.\nWe sleep."\n', "text").rows == [["We go.\nWe sleep."]]
    lines = ['"We go.', 'We sleep."', '"Yes."', 'He said "no".']
    assert read(raw([["text"], *zip(lines)]), "text").cells("text") == lines


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("", "text", "holds no rows"),
        ("id,text\n", "text", "holds no rows"),
        (quoted([HEADER, *ROWS]), "text", "no column named 'text'; its first row is: id, sentence, rating"),
        (raw(ROWS), 4, "numbered from 1 to 3"),
        (raw(ROWS), "0", "numbered from 1 to 3"),
        ("text,text\na,b\n", "text", "two columns are named text"),
        ("id,text\n1,We go.\n2,Yes, we go.\n", "text", "line 3: has 3 columns, but the header has 2"),
        ("1,We go.\n2,Yes, we go.\n3,I go.\n", 2, "line 2: has 3 columns, but most have 2"),
        ('text\nHe sat.\n"We go.\nWe sleep."\nHe left.\n', "text", "line 3: a quote opens here"),
        ('text,rt\n"Hello,300\nthere",310\nhe,1\n', "text", "line 2: a quote opens here"),
        ('rt;text\n1;"Hello\n2;you\n3;there"\n', "text", "line 2: a quote opens here"),
        ('{"text": "We go."}\n7\n', "text", "line 2: expected an object"),
        ('id,text\n1,"We go.\n2,I go.\n', "text", "line 2: this is not valid CSV"),
    ],
)
def test_a_table_that_cannot_be_read_names_the_cause(read, text, column, message):
    with pytest.raises(InputError, match=message):
        read(text, column)


def test_numbers_have_a_decimal_point_or_comma():
    assert list(map(number_in, ["3,5", "\u22122", ".5", "1e-3", "nan", "3 4", ""])) == [3.5, -2, 0.5, 1e-3, *[None] * 3]
