"""Training on raw text through spaCy. `SPACY_MODEL` names the real English pipeline, if that is not installed."""

import importlib.util
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import treelet_lm
from treelet_lm.corpus.dependencies import glued
from treelet_lm.corpus.treebank import parse_trees
from treelet_lm.parsers.opening import open_parser, parsed_items
from treelet_lm.parsers.spacy import SpacyParser

ENGLISH = os.environ.get("SPACY_MODEL") or (importlib.util.find_spec("en_core_web_sm") and "en_core_web_sm")
TEXT = 'She said, "The owls don\'t hunt (much)." The mice hide in a well-known barn.\n\nThe owls hunt the mice.\n'

spacy = pytest.importorskip("spacy")


@pytest.fixture(scope="module")
def parser():
    if not ENGLISH:
        pytest.skip("needs spaCy's en_core_web_sm")
    return open_parser(f"spacy:{ENGLISH}")


def test_text_goes_in_and_a_model_comes_out(parser, tmp_path):
    (tmp_path / "text.txt").write_text(TEXT)
    model = treelet_lm.train(tmp_path / "text.txt", parser=parser, min_count=1, jobs=1)
    assert model.contents.training["sentences"] == 3 and "en_core_web_sm" in model.contents.training["parser"]
    assert [record.oovs for record in model.score_batch(TEXT.split("\n\n"))] == [0, 0]
    assert model.score("The owls hunt the mice.") > model.score("hunt The the mice owls.")
    unparsed = Path(__file__).parent / "cases" / "languages" / "unparsed.conllu"
    assert treelet_lm.train(unparsed, "pcfg", parser=parser, jobs=1).contents.training["words"] == 2


def test_parse_writes_conllu_with_one_tree_a_sentence(parser, tmp_path):
    (tmp_path / "text.txt").write_text("Owls hunt . Mice hide .\n")
    treelet_lm.parse_files(parser, tmp_path / "text.txt", tmp_path / "out.conllu", tokenized=True, jobs=1)
    rows = [line.split("\t") for line in (tmp_path / "out.conllu").read_text().split("\n") if line[:1].isdigit()]
    assert [row[1] for row in rows] == ["Owls", "hunt", ".", "Mice", "hide", "."]
    assert [row[6] for row in rows].count("0") == 1
    with pytest.raises(treelet_lm.InputError, match="one tree and no score"):
        treelet_lm.parse_files(parser, tmp_path / "text.txt", tmp_path / "lists.conllu", k=2, jobs=1)


def test_parse_writes_the_words_as_typed_and_they_train_a_model_with_penn_tokens(parser, command, tmp_path):
    (tmp_path / "text.txt").write_text(TEXT)
    treelet_lm.parse_files(parser, tmp_path / "text.txt", tmp_path / "out.conllu", jobs=1)
    first, _, third, end = (tmp_path / "out.conllu").read_text().split("\n\n")
    assert first.startswith('# sent_id = 1\n# text = She said, "The owls don\'t hunt (much)."\n') and not end
    assert third.startswith("# sent_id = ")
    assert (
        " ".join(row.split("\t")[1] for row in first.split("\n")[2:])
        == 'She said , " The owls do n\'t hunt ( much ) . "'
    )
    model = treelet_lm.train(tmp_path / "out.conllu", min_count=1, jobs=1)
    assert model.tokeniser.style == "classic"
    assert not any(record.oovs for record in model.score_batch(TEXT.split("\n")))


def test_a_treebank_is_parsed_as_its_text(parser, tmp_path):
    treelet_lm.parse_files(parser, Path(__file__).parent / "cases/conll/contraction.conllu", tmp_path / "out", jobs=1)
    assert parse_trees((tmp_path / "out").read_text()).texts().tolist() == ["The owls do n't hunt mice ."]


def test_an_endless_line_is_parsed_in_pieces_and_has_one_root(parser, monkeypatch):
    nlp, sizes = parser._pipeline.nlp, []
    pipe = nlp.pipe
    monkeypatch.setattr(nlp, "pipe", lambda docs, **options: pipe(noted(docs), **options))

    def noted(docs):
        for doc in docs:
            sizes.append(len(doc[0]) if isinstance(doc, tuple) else len(doc))
            yield doc

    [item] = parsed_items(parser, ["owls hunt mice " * 400])
    assert max(sizes) == 500 and item.count("\troot\t") == 1 and len(parse_trees(item).leaves()[0]) == 1200


def test_a_second_thread_gets_the_same_trees_from_a_process_of_its_own(parser, tmp_path, monkeypatch):
    (tmp_path / "tokenize.py").write_text("raise SystemExit")  # which is no module of ours
    monkeypatch.chdir(tmp_path)
    batch = TEXT.split("\n"), 1, False
    with parser._pipeline._lock, ThreadPoolExecutor(1) as pool:
        beside = pool.submit(parsed_items, parser, *batch).result()
    assert beside == parsed_items(parser, *batch) and beside[1] == ""


def test_another_language_keeps_spacys_tokens_and_their_spaces(tmp_path):
    nlp = spacy.blank("it")
    nlp.to_disk(tmp_path / "tokeniser")
    with pytest.raises(treelet_lm.InputError, match="no dependency parser"):
        SpacyParser(str(tmp_path / "tokeniser"))
    nlp.add_pipe("parser").add_label("det")
    nlp.initialize()
    nlp.to_disk(tmp_path / "untrained")
    parser = SpacyParser(str(tmp_path / "untrained"))
    trees = parse_trees(parsed_items(parser, ["L'oca  dorme."])[0])
    assert trees.texts().tolist() == ["L' oca dorme ."] and glued(trees).tolist() == [True, False, True, False]


def test_a_missing_pipeline_names_its_download():
    with pytest.raises(treelet_lm.InputError, match="spacy download xx_no_such"):
        open_parser("spacy:xx_no_such")
