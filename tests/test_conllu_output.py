"""The CoNLL-U that `parse` writes, by UD's own validator and scorer, and one treebank's tokens in another's model."""

import io
import lzma
import random
from pathlib import Path

import pytest
from udtools import Validator, udeval

import treelet_lm

CASES = Path(__file__).parent / "cases" / "conll"
TREEBANK = ("--format", "treebank")


def stem(rng):
    return "".join(rng.choice("dgkmprst") + rng.choice("aeiou") for _ in range(3))


def sentence(rng, number):
    """Of a made-up language with a prefix `b`, a clitic `lo` that changes its verb, and `du` for `de le`."""
    subject, verb, place, owner = stem(rng), stem(rng), stem(rng), stem(rng)
    rows = [(1, subject, "NOUN", 2, "nsubj")]
    rows += [("2-3", f"{verb}nélo"), (2, f"{verb}ne", "VERB", 0, "root"), (3, "lo", "PRON", 2, "obj")]
    rows += [("4-5", f"b{place}"), (4, "b", "ADP", 5, "case"), (5, place, "NOUN", 2, "obl:place")]
    rows += [("6-7", "du"), (6, "de", "ADP", 8, "case"), (7, "le", "DET", 8, "det")]
    rows += [(8, owner, "NOUN", 5, "nmod"), (9, ".", "PUNCT", 2, "punct")]
    lines = [f"# sent_id = s{number}", f"# text = {subject} {verb}nélo b{place} du {owner}."]
    for at, form, *rest in rows:
        tag, head, relation = rest or "___"
        lines.append(f"{at}\t{form}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t{'SpaceAfter=No' if at == 8 else '_'}")
    return "\n".join(lines) + "\n\n"


def treebank(path, seed, size):
    rng = random.Random(seed)
    path.write_text("".join(sentence(rng, number) for number in range(size)), "utf-8")
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    return treelet_lm.train(treebank(folder / "train.conllu", 0, 200), output=folder / "model.tlm")


def valid(text):
    complaints = io.StringIO()
    assert Validator(level=2, output=complaints).validate_file_handle(io.StringIO(text)), complaints.getvalue()
    return text


def test_unseen_multiword_tokens_are_split_and_attached_as_the_treebank_would(command, model, tmp_path):
    gold = treebank(tmp_path / "test.conllu", 1, 20)
    expected = gold.read_text("utf-8")
    assert valid(command("parse", model.path, gold, *TREEBANK).out) == expected
    lines = [line.removeprefix("# text = ") for line in expected.split("\n") if line.startswith("# text")]
    raw = command("parse", model.path, *TREEBANK, "--split", "lines", stdin="\n".join(lines).encode()).out
    scores = udeval.evaluate(*(udeval.load_conllu(io.StringIO(text), "", {}) for text in (expected, valid(raw))))
    assert scores["Words"].f1 == scores["LAS"].f1 == 1


def test_a_model_of_an_earlier_release_writes_valid_conllu_too(command, tmp_path):
    released = Path(__file__).parent / "released" / "format-2"
    (tmp_path / "old.tlm").write_bytes(lzma.decompress((released / "dependencies.tlm.xz").read_bytes()))
    assert valid(command("parse", tmp_path / "old.tlm", CASES.parent / "languages" / "small.conllu", *TREEBANK).out)


def test_a_capital_goes_to_the_first_word(model):
    [(parse, _)] = model.parse("Du pakota.", format="treebank")
    assert [row.split("\t")[1] for row in valid(parse).split("\n")[2:5]] == ["Du", "De", "le"]


@pytest.mark.parametrize("options", [(), ("-k", 3), ("--tokenized",)])
def test_any_text_gives_valid_conllu_with_all_its_characters(command, model, options):
    rng = random.Random(0)
    pieces = [*"()\"'.,“”#_|=\u00a0", "du", "bpakota", "pakotanélo", "cafe\u0301", " ", " ", " ", "\t", "10 000"]
    lines = ["du" + "".join(rng.choices(pieces, k=rng.randrange(7))) for _ in range(70)] + ["", "du " * 501]
    ran = command("parse", model.path, *TREEBANK, "--split", "lines", *options, stdin="\n".join(lines).encode())
    best = "".join(f"{one}\n\n" for one in valid(ran.out).split("\n\n")[:-1] if "#" not in one.split("\n")[0][1:])
    typed = "".join("".join(lines).replace("e\u0301", "é").split())
    assert "".join(udeval.load_conllu(io.StringIO(best), "", {}).characters) == typed


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_comments_and_spaces_are_kept(command, model, tmp_path, newline):
    text = "\ufeff# newdoc id = owls\n" + (CASES / "with-id.conllu").read_text("utf-8")
    (tmp_path / "gold.conllu").write_bytes(text.replace("\n", newline).encode())
    lines = valid(command("parse", model.path, tmp_path / "gold.conllu", *TREEBANK).out).split("\n")
    assert lines[:3] == ["# newdoc id = owls", "# sent_id = a1", "# text = Die Eule schläft..."]
    assert [line.split("\t")[9] for line in lines[3:7]] == ["_", "_", "SpaceAfter=No", "_"]


@pytest.mark.parametrize("root", ["ROOT", "Pred"])
def test_the_labels_are_spelled_as_the_treebank_has_them(command, tmp_path, root):
    gold = (CASES / "capitals.conllx").read_text().replace("ROOT", root)
    (tmp_path / "gold.conllx").write_text(gold * 30)
    model = treelet_lm.train(tmp_path / "gold.conllx", output=tmp_path / "model.tlm")
    out = command("parse", model.path, CASES / "capitals.conllx", *TREEBANK).out
    assert out == f"# sent_id = 1\n# text = The owl 's nest fell ( again ) .\n{gold}"


def test_a_treebank_of_other_tokens_is_read_as_its_text(command, sample_model, tmp_path):
    joined = (CASES / "contraction.conllu").read_text()
    apart = joined.replace("3-4\tdon't" + "\t_" * 8 + "\n", "")
    (tmp_path / "joined.conllu").write_text(joined * 30)
    (tmp_path / "apart.conllu").write_text(apart)
    (tmp_path / "penn.mrg").write_text("(S (DT The) (NNS owls) (VBP do) (RB n't) (VB hunt) (NNS mice) (. .))")
    model = treelet_lm.train(tmp_path / "joined.conllu", output=tmp_path / "model.tlm")

    def tokens(model, name, *options):
        return command("tokenize", model.path, tmp_path / name, *options).out.split("\n")[0]

    assert tokens(sample_model, "joined.conllu") == "The owls do n't hunt mice ."
    assert tokens(sample_model, "joined.conllu", "--tokenized") == "The owls don't hunt mice ."
    assert tokens(model, "apart.conllu") == tokens(model, "penn.mrg") == "The owls don't hunt mice ."
