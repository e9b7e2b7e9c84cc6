import gzip
import pickle
from itertools import pairwise
from pathlib import Path

import pytest

from treelet_lm.corpus import sources
from treelet_lm.corpus.chunk_trees import parse_chunk
from treelet_lm.corpus.chunks import read_chunks
from treelet_lm.corpus.nltk_trees import chunks_of_nltk
from treelet_lm.corpus.sources import find_sources
from treelet_lm.corpus.treebank import parse_chunks, parse_trees, read_trees
from treelet_lm.corpus.writing import format_trees, to_nltk
from treelet_lm.errors import InputError

CASES = Path(__file__).parent / "cases"
CLEAN = (CASES / "same" / "clean.mrg").read_text(encoding="utf-8").splitlines()

OWLS = "(ROOT (S (NP (NNS owls)) (VP (VBP hunt))))"
OWLS_AGAIN = "(ROOT (NP (NNS owls) (NN hunt)))"
MICE = "(ROOT (S (NP (NNS mice)) (VP (VBP hide))))"


def lines_of(inputs, **options):
    return [line for trees in read_trees(inputs, **options) for line in format_trees(trees)]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="trees.mrg"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def sentences_of(path, chunk_bytes=1 << 20):
    """For each sentence, its trees or the line of its failure."""
    found = []
    for chunk in read_chunks(find_sources(path), chunk_bytes):
        parsed = parse_chunk(chunk, kbest=True)
        lines = format_trees(parsed.trees)
        starts = [at for at, rank in enumerate(parsed.trees.rank) if rank == 0]
        lists = [(begin, lines[begin:end]) for begin, end in pairwise([*starts, len(lines)])]
        lost = [(before, skip.line) for before, skip in parsed.lost]
        found += [sentence for _, sentence in sorted(lost + lists, key=lambda placed: placed[0])]
    return found


@pytest.mark.parametrize("path", sorted((CASES / "same").iterdir()), ids=lambda path: path.name)
def test_every_form_gives_the_clean_trees(path, caplog):
    assert lines_of(path, strict=True) == CLEAN
    skips = path.stem in ("annotated-gigaword", "berkeley-failure", "wordless-tree", "historical")
    report = "Skipped 2 of 5 trees" if path.stem == "speaker-turns" else "Skipped 1 of 4 trees" if skips else None
    assert (report in caplog.text) if report else ("kipped" not in caplog.text)


@pytest.mark.parametrize("path", sorted((CASES / "same").glob("*.*")), ids=lambda path: path.name)
@pytest.mark.parametrize("newline", ["\r\n", "\r", " \n"], ids=["windows", "mac", "trailing"])
def test_every_form_as_editors_save_it(path, newline, saved):
    text = "\ufeff" + newline.join(path.read_text(encoding="utf-8-sig").splitlines())
    assert lines_of(saved(text, path.name), strict=True) == CLEAN


@pytest.mark.parametrize("name", ["unclosed.mrg", "extra-bracket.mrg"])
def test_a_broken_tree_is_skipped_and_named(name, caplog):
    assert lines_of(CASES / "odd" / name) == [CLEAN[0], CLEAN[2]]
    assert f"{name}, line 2: " in caplog.text
    with pytest.raises(InputError, match="line 2: .*--strict"):
        lines_of(CASES / "odd" / name, strict=True)


def test_odd_leaves_stay_whole_and_read_back():
    [trees] = read_trees(CASES / "odd" / "leaves.mrg")
    words = [["2\u00a01/2", "miles"], ["Port\u00a0Ellen", "ferry"], ["\\", "key"], ["owls", "."]]
    assert list(trees.sentences()) == words == [tree.leaves() for tree in to_nltk(trees)]
    assert list(parse_trees("\n".join(format_trees(trees))).sentences()) == words


def test_a_tag_may_hold_a_bracket():
    [trees] = read_trees(CASES / "odd" / "bracket-tags.mrg", strict=True)
    assert list(trees.sentences()) == [["Wir", "warten", "-", "hier", "."], ["Eulen", "jagen", "''", "."]]


def test_lemmas_are_dropped_and_split_words_joined(saved):
    owls, waited = lines_of(CASES / "odd" / "lemmas.psd", strict=True)
    assert owls == "(ROOT (IP (NP (NS_D Uglurnar)) (VBPI veiða) (NP (NS mýs)) (. .)))"
    assert to_nltk(parse_trees(waited))[0].leaves() == ["Við", "biðum", "í", "Vestur-Skaftafellssýslu", "."]
    parts = "( (IP (A a$-a) (NP (B $b$-b)) (C $c-c) (, ---) (N d--d) (N e$-e) (. <dash/>)) (ID X,1))\n( (N $f-f))"
    assert lines_of(saved(parts)) == ["(ROOT (IP (A_B_C abc) (, -) (N d-) (N e) (. --)))", "(ROOT (N f))"]


def test_notes_in_a_folder_of_treebanks_are_left_out_and_named(saved, tmp_path, caplog):
    saved("Changes since the last release (two files).\n", "changes.txt")
    with pytest.raises(InputError, match="plain text"):
        lines_of(tmp_path)
    saved(OWLS, "a.mrg"), saved(MICE, "b.txt"), saved("<?xml version='1.0'?><size>2</size>", "stats.xml")
    assert lines_of(tmp_path) == [OWLS, MICE]
    assert "changes.txt: left out" in caplog.text and "stats.xml: left out" in caplog.text
    saved("No trees here.\n", "c.mrg")
    with pytest.raises(InputError, match="c.mrg.*plain text"):
        lines_of(tmp_path)


def test_corenlp_files_without_sentences_or_without_a_parse(saved, tmp_path, caplog):
    saved("<root><document><sentences/></document></root>", "a.xml")
    parses = "".join(f"<sentence id='1'><parse>{tree}</parse></sentence>" for tree in ("(X (A a) (A b) (A c))", OWLS))
    saved(f"<root><document><sentences>{parses}</sentences></document></root>", "b.xml")
    assert lines_of(tmp_path, strict=True) == [OWLS]
    assert "a.xml holds no sentences" in caplog.text and "the sentence has no parse: 1" in caplog.text


def test_latin1_needs_the_flag():
    with pytest.raises(InputError, match="line 3: .*--encoding"):
        lines_of(CASES / "odd" / "latin1.mrg")
    assert lines_of(CASES / "odd" / "latin1.mrg", encoding="latin-1") == CLEAN


@pytest.mark.parametrize(
    "text, tree",
    [
        ("(NN owl)", "(NN owl)"),
        ("( (TOP (NP (NN owl))) )", "(NP (NN owl))"),
        ("( ( (NP (NN owl)) ) )", "(NP (NN owl))"),
        ("(ROOT\n(NP\n(NN owl)\n(NN\nbarn)))", "(NP (NN owl) (NN barn))"),
        ("(NP\n(NN owl)\n(NN barn))", "(NP (NN owl) (NN barn))"),
        ("( (NP\n# checked (twice)\n  (# #) ))", "(NP (# #))"),
        ("s12\t(NP (NN owl))\t-3.5e-2  # sure", "(NP (NN owl))"),
        ("(ADVP|PRT-1 (RB|IN up) (^NN a) (NP^S+VP=2 (+ b)))", "(ADVP (RB up) (NN a) (NP (SYM b)))"),
        ("(PRN (-LRB- () (NN a\\/b) (-RRB- )))", "(PRN (-LRB- -LRB-) (NN a/b) (-RRB- -RRB-))"),
        ("(NP#12 (###lem=#|c=S## #) (; ;) (NP;*SBJ* (-LRB-##a=b## [)))", "(NP (# #) (; ;) (NP (-LRB- -LSB-)))"),
        ("(S ($( () ($-LRB- -) ($( )) ($ $))", "(S ($LRB -LRB-) ($LRB -) ($LRB -RRB-) ($ $))"),
        ("(S (SYM /.) (. /?) (. /.))", "(S (SYM /.) (. ?) (. .))"),
        ("<DATE> 1 (May) </DATE>\n<S ID=1>(NP (SYM <b>))</S>\n</P>", "(NP (SYM <b>))"),
        ("(S (C 0) (NP-1 *T*-1) (CD 0) (NN *) (UH *sigh*) (ID card))", "(S (CD 0) (NN *) (UH *sigh*) (ID card))"),
        ("( (IP (TO *) (P 0) (P *ni*) (NUM 0) (SYM *) (META (N a))) (ID 1))", "(IP (NUM 0) (SYM *))"),
        ("( (X (NN a) (NN b) (NN c)) )", "(X (NN a) (NN b) (NN c))"),
        ("(X (NN a) (NN b) (NP (NN c)))", "(X (NN a) (NN b) (NP (NN c)))"),
        ("(S (`` \") (-LRB- [) (NN cafe\u0301) ('' \"))", "(S (`` ``) (-LRB- -LSB-) (NN café) ('' ''))"),
    ],
)
def test_spellings_of_a_tree(text, tree):
    assert format_trees(parse_trees(text)) == [f"(ROOT {tree})"]


def test_temporal_phrases_and_lines_are_noted():
    trees = parse_trees("\n(NP (NN a))\n\n(S (NP-SBJ (-NONE- *))\n  (NP-TMP-CLR=2 (NN today)))")
    assert trees.temporal.nonzero()[0].tolist() == [5] and trees.labels[trees.label[5]] == "NP"
    assert trees.line.tolist() == [2, 4]


@pytest.mark.parametrize(
    "broken, cause",
    [
        ("(ROOT (S (NP (NN a", "bracket is missing"),
        ("(S (NP (NN a)) (VP (VB b))", "bracket is missing"),
        ("(S (NP", "bracket is missing"),
        ("(", "bracket is missing"),
        ("(ROOT (S (NP (NN a)))) (VP (VB b)) (. .)))", "bracket too many"),
        ("( (S (NP (NN a))))\n    (VP (VB b))\n    (. .)))", "bracket too many"),
        ("ROOT (S (NP (NN a)) (VP (VB b))))", "text outside"),
        ("(ROOT (NP the (NN a)))", "no tag of its own"),
        ("(ROOT (NP (NN owl(s))))", "no tag of its own"),
        ("(ROOT owl)", "no tag of its own"),
        ("(ROOT (NP ((NN a))))", "no label"),
        ("(ROOT (NP (NN) (NN a)))", "holds no word"),
    ],
)
@pytest.mark.parametrize("after", [MICE, MICE[6:-1]], ids=["rooted", "rootless"])
def test_a_broken_tree_swallows_no_other(saved, broken, cause, after):
    [chunk] = read_chunks(find_sources(saved(f"{OWLS}\n{broken}\n{after}\n{OWLS}\n")))
    parsed = parse_chunk(chunk)
    assert format_trees(parsed.trees) == [OWLS, MICE, OWLS]
    [skip] = parsed.skipped
    assert skip.line == 2 and cause in skip.cause


def test_two_faults_do_not_cancel_out(saved):
    for owls, mice in (OWLS, MICE), (OWLS[6:-1], MICE[6:-1]):
        assert sentences_of(saved(f"{owls[:-1]}\n{mice}\n{owls})\n")) == [1, [MICE], 3]
    assert sentences_of(saved(f"{OWLS[:-1]} {MICE}")) == [1, [MICE]]


def test_many_broken_trees_stop_the_reading(saved):
    assert len(lines_of(saved(f"{OWLS}\n" * 100 + f"{MICE[:-1]}\n" * 30))) == 100
    with pytest.raises(InputError, match="(?s)line 101: .*40 of 140 trees broken"):
        lines_of(saved(f"{OWLS}\n" * 100 + f"{MICE[:-1]}\n" * 40))
    with pytest.raises(InputError, match="1 of 1 trees broken"):
        lines_of(saved(MICE[:-1]))


@pytest.mark.parametrize(
    "text, seems",
    [
        ("1\tOwls\towl\towl\tNNS\tNNS\t_\t_\t2\t2\tSBJ\tSBJ\t_\t_\n", "CoNLL"),
        ("doc 0 0 Owls NNS (TOP(S(NP*) - -\ndoc 0 1 hunt VBP (VP*))) - -\n", "CoNLL"),
        ("#BOS 1\nEulen\tNN\t--\tSB\t500\n#500\tS\t--\t--\t0\n#EOS 1\n", "Negra"),
        ("(S (VP (VB 0=is) (JJ 2=rich)) (NP 1=Ada))\n", "discontinuous"),
        ("Owls hunt (at night).\n(Mice hide.)\n", "plain text"),
        ("<s> owls hunt </s>\n", "plain text"),
        ("(S (NP the owls) (VP hunt))\n", "without part-of-speech tags"),
        ((CASES / "transforms.out.mrg").read_text(), "output of transform"),
        ((CASES / "text" / "gigaword.sgml").read_text(), "raw Gigaword"),
        ((CASES / "odd" / "sentiment.txt").read_text(), "labels are numbers, not syntax"),
        ("0 ||| owls hunt ||| LM0= -9.1 ||| -3\n", "Moses"),
        ('{"parse": "(S (NP (NN owl)))"}\n', "JSON"),
    ],
)
def test_other_formats_are_named(saved, text, seems):
    with pytest.raises(InputError, match=f"not a bracketed treebank; it seems to be .*{seems}"):
        lines_of(saved(text))


@pytest.mark.parametrize(
    "text, sentences",
    [
        (f"{OWLS}\n{OWLS_AGAIN}\n\n(())\n\n{MICE}\n\n", [[OWLS, OWLS_AGAIN], 4, [MICE]]),
        (f"{MICE}\r\n\r\n{OWLS}\r\n{OWLS_AGAIN}", [[MICE], [OWLS, OWLS_AGAIN]]),
        (f"-1.5\t{OWLS}\n-Infinity\t(())\n\n-2\t{OWLS}\n-3\t{OWLS}\n\n", [[OWLS], [OWLS, OWLS]]),
        (f"-1.5\t{OWLS}\n-2\t{OWLS_AGAIN}\n", [[OWLS, OWLS_AGAIN]]),
        (f"2\t1\n3.1 -61\n{OWLS}\n2 -70\n{OWLS_AGAIN}\n\n0\t2\n\n1 3\n-5\n{OWLS}\n", [[OWLS, OWLS_AGAIN], 7, [OWLS]]),
        (f"{OWLS[:-1]}\n{OWLS}\n{OWLS_AGAIN[:-1]}\n{OWLS_AGAIN}\n\n(())\n", [[OWLS, OWLS_AGAIN], 6]),
        # These are no lists.
        (f"{OWLS}\n{OWLS}\n\n{OWLS}\n\n", [[OWLS]] * 3),
        (f"{OWLS}\n{OWLS_AGAIN}\n", [[OWLS], [OWLS_AGAIN]]),
        (f"{OWLS}\n{OWLS_AGAIN}\n{MICE}\n\n", [[OWLS], [OWLS_AGAIN], [MICE]]),
        (f"-1\t{OWLS}\n-2\t{MICE}\n(())\n", [[OWLS], [MICE], 3]),
    ],
)
def test_kbest_lists(saved, text, sentences):
    assert sentences_of(saved(text)) == sentences
    assert lines_of(saved(text)) == [trees[0] for trees in sentences if isinstance(trees, list)]


def test_labels_under_a_transforms_header_are_kept(saved):
    transformed = (CASES / "transforms.out.mrg").read_text()
    path = saved(f"# treelet-lm transforms=1a2b\n{transformed}" * 2)
    assert {chunk.transforms for chunk in read_chunks(find_sources(path), 300)} == {"1a2b"}
    assert lines_of(path) == transformed.splitlines() * 2
    assert format_trees(parse_trees(transformed, transformed=True)) == transformed.splitlines()
    for before in "", "# treelet-lm transforms=ffff\n":
        with pytest.raises(InputError, match="other transforms"):
            lines_of(saved(f"{before}{OWLS}\n" * 200 + "# treelet-lm transforms=1a2b\n" + transformed))


def test_small_files_share_a_chunk_but_not_their_faults(saved, tmp_path):
    saved(f"\n{OWLS}\n{MICE[:-1]}", "a.mrg"), saved("", "b.mrg"), saved(f"{MICE}\n{OWLS})", "c.mrg")
    saved(f"# treelet-lm transforms=1a2b\n{OWLS}", "d.mrg")
    chunk, transformed = read_chunks(find_sources(tmp_path))
    parsed = parse_chunk(pickle.loads(pickle.dumps(chunk)))
    assert format_trees(parsed.trees) == [OWLS, MICE] and parsed.trees.line.tolist() == [2, 1]
    assert [(Path(skip.source).name, skip.line) for skip in parsed.skipped] == [("a.mrg", 3), ("c.mrg", 2)]
    assert (chunk.transforms, transformed.transforms) == (None, "1a2b")


def test_limits_of_one_tree():
    def deep(levels):
        return "(ROOT " + "(NP " * levels + "(NN a)" + ")" * (levels + 1)

    def wide(nodes):
        return "(ROOT (NP" + " (NN a)" * (nodes - 1) + "))"

    for tree in deep(1000), wide(10_000):
        [parsed] = parse_chunks(chunks_of_nltk(iter(to_nltk(parse_trees(tree)))))
        assert format_trees(parsed.trees) == [tree]
    with pytest.raises(InputError, match="more than 1,000 levels"):
        parse_trees(deep(1001))
    with pytest.raises(InputError, match="more than 10,000 nodes"):
        parse_trees(wide(10_001))


def test_an_endless_tree_is_refused_but_not_an_endless_line_of_trees(saved, monkeypatch):
    monkeypatch.setattr("treelet_lm.corpus.bracket_files.MAX_LINE_BYTES", 2000)
    assert sentences_of(saved(OWLS[6:-1] * 500), 100) == [[OWLS]] * 500
    with pytest.raises(InputError, match="line 1: no tree ends"):
        sentences_of(saved("(ROOT (NP" + " (NN a)" * 500), 100)


def test_nltk_trees_and_strings():
    from nltk import Tree

    odd = Tree("S", [Tree("NNP", ["Port Ellen"]), Tree("SYM", [":-)"]), ("owl", "NN")])
    [parsed] = parse_chunks(chunks_of_nltk(item for item in [Tree.fromstring(OWLS), "", MICE, odd]))
    expected = "(ROOT (S (NNP Port\u00a0Ellen) (SYM :--RRB-) (NN owl)))"
    assert format_trees(parsed.trees) == [OWLS, MICE, expected]
    assert parsed.trees.line.tolist() == [1, 3, 4] and parsed.skipped[0].line == 2
    with pytest.raises(InputError, match="item 1 is a list"):
        list(chunks_of_nltk([["owls", "hunt"]]))


def gigaword(*documents):
    return "<FILE id='x'>\n" + "".join(documents) + "</FILE>\n"


def document(kind, *parses):
    tokens = "<tokens><token><word>&lt;parse&gt;</word></token></tokens>"
    sentences = "".join(f'<sentence id="1">\n{tokens}{parse}</sentence>\n' for parse in parses)
    return f'<DOC id="d" type="{kind}" >\n<TEXT>{MICE}</TEXT><sentences>\n{sentences}</sentences></DOC>\n'


@pytest.mark.parametrize("block_bytes", [1, 7, 1 << 20])
def test_xml_gives_each_story_sentence_once(saved, monkeypatch, block_bytes):
    monkeypatch.setattr(sources, "_BLOCK_BYTES", block_bytes)
    monkeypatch.setattr("treelet_lm.corpus.chunks.HEAD_BYTES", 20)
    owls = f"<parse>{OWLS}</parse>"
    escaped = "<parse>(NP&#xD;\n (SYM &lt;) (NN AT&amp;T))</parse>"
    stories = document("story", owls, "", "<parse/>", escaped, f"<parse><![CDATA[{MICE}]]></parse>", "")
    path = saved(gigaword(document("advis", owls, ""), stories, document("multi", owls)))
    assert sentences_of(path, 50) == [[OWLS], 13, 15, ["(ROOT (NP (SYM <) (NN AT&T)))"], [MICE], 22]


def test_xml_that_is_truncated_or_unparsed_is_an_error(saved):
    whole = gigaword(document("story", f"<parse>{OWLS}</parse>", f"<parse>{OWLS}</parse>"))
    for end in range(len("<FILE"), len(whole) - 1):
        with pytest.raises(InputError, match="truncated"):
            lines_of(saved(whole[:end]), jobs=1)
    with pytest.raises(InputError, match="holds no <parse>"):
        lines_of(saved(gigaword(document("story", ""))))


def test_a_truncated_archive_is_never_a_shorter_corpus(tmp_path):
    (tmp_path / "trees.mrg.gz").write_bytes(gzip.compress(f"{OWLS}\n".encode() * 100)[:-4])
    with pytest.raises(InputError, match="truncated"):
        lines_of(tmp_path / "trees.mrg.gz")


def test_files_joined_with_their_byte_order_marks(saved):
    assert lines_of(saved(f"\ufeff{OWLS}\r\n\ufeff{MICE}\r\n"), strict=True) == [OWLS, MICE]
