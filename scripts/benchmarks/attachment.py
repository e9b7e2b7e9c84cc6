"""Attachment scores of `parse --format treebank`, for a model of dependency trees."""

import io
from pathlib import Path
from typing import NamedTuple

from benchmarks.texts import spread
from treelet_lm import parse_files
from treelet_lm.corpus.sources import find_sources, read_lines


class Word(NamedTuple):
    token: int | None  # its place among the tokens, from 1; None within a multiword token
    tag: str
    head: int
    relation: str  # without its subtype


def run(
    model: Path, treebank: Path, work: Path, sample: int | None = None, jobs: int | None = None
) -> dict[str, float]:
    """Parses the tokens of a CoNLL-U file, or of an evenly spread `sample` of its sentences.

    The scores are those of the CoNLL 2018 shared task: F1 over words, punctuation included, with no regard to the
    subtypes of relations. A multiword token is parsed whole, so its words count as wrong.
    """
    [source] = find_sources(treebank)
    sentences, output = spread("\n".join(read_lines(source)).strip().split("\n\n"), sample), io.BytesIO()
    (work / "gold.conllu").write_text("".join(f"{sentence}\n\n" for sentence in sentences), "utf-8")
    parse_files(model, work / "gold.conllu", output, format="treebank", tokenized=True, jobs=jobs)
    words = tagged = attached = labelled = 0
    for right, guess in zip(sentences, output.getvalue().decode().strip().split("\n\n"), strict=True):
        gold, guessed = _words(right), _words(guess)
        words += len(gold) + len(guessed)
        for word in (word for word in gold if word.token):
            ours = guessed[word.token - 1]
            has_head = ours.head == (gold[word.head - 1].token if word.head else 0)
            tagged += ours.tag == word.tag
            attached += has_head
            labelled += has_head and ours.relation == word.relation
    return {
        "sentences": len(sentences),
        "upos": 2 * tagged / words,
        "uas": 2 * attached / words,
        "las": 2 * labelled / words,
    }


def _words(sentence: str) -> list[Word]:
    words, tokens, joined_until = [], 0, 0
    for place, _, _, tag, _, _, head, relation, *_ in (
        row.split("\t") for row in sentence.split("\n") if row[0] != "#"
    ):
        if "-" in place:
            tokens, joined_until = tokens + 1, int(place.partition("-")[2])
        elif "." not in place:
            tokens += (is_token := int(place) > joined_until)
            words.append(Word(tokens if is_token else None, tag, int(head), relation.partition(":")[0]))
    return words
