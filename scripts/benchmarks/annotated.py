"""Training from Annotated Gigaword's markup, beside unpacking it and training from plain trees."""

import gzip
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path

from benchmarks.processes import measure
from benchmarks.training import timed_training
from treelet_lm.corpus.treebank import read_trees
from treelet_lm.corpus.writing import format_trees
from treelet_lm.support.parallel import batched, ordered_map
from treelet_lm.trees import PHRASE, Trees

_SENTENCES_A_STORY = 20
_DEPENDENCIES = ("basic", "collapsed", "collapsed-ccprocessed")


def run(treebanks: list[Path], work: Path, preset: str = "default") -> dict[str, float]:
    """`ratio` is the time to train from one `.xml.gz`, over that to unpack it plus train from trees."""
    plain, annotated, model = work / "plain.mrg", work / "syn_eng_200001.xml.gz", work / "annotated.tlm"
    with plain.open("w", encoding="utf-8") as file:
        for trees in read_trees(treebanks):
            file.writelines(f"{tree}\n" for tree in format_trees(trees))
    write_annotated(read_trees(plain), annotated)
    unpacking = measure(["gzip", "-dc", annotated]).seconds
    from_trees, from_xml = (timed_training([path], model, "--config", preset)[0].seconds for path in (plain, annotated))
    return {
        "ratio": from_xml / (unpacking + from_trees),
        "xml_seconds": from_xml,
        "unpacking_seconds": unpacking,
        "trees_seconds": from_trees,
    }


def write_annotated(batches: Iterable[Trees], path: Path) -> None:
    """The trees in Annotated Gigaword's layout, with made-up lemmas, offsets and dependencies of its bulk."""
    sentences = (sentence for trees in batches for sentence in _tagged(trees))
    stories = (_story(*numbered) for numbered in enumerate(batched(sentences, _SENTENCES_A_STORY)))
    blocks = ("".join(some).encode() for some in batched(stories, 50))
    with path.open("wb") as file:
        file.write(gzip.compress(b'<?xml version="1.0" encoding="UTF-8"?>\n<FILE id="syn_eng_200001">\n'))
        file.writelines(ordered_map(lambda block: gzip.compress(block, 6), blocks, None))
        file.write(gzip.compress(b"</FILE>\n"))


Tagged = tuple[str, list[tuple[str, str]]]  # a tree, and its words with their tags


def _tagged(trees: Trees) -> Iterator[Tagged]:
    tags = iter(trees.label[trees.word != PHRASE].tolist())
    for tree, words in zip(format_trees(trees), trees.sentences(), strict=True):
        yield escape(tree, False), [(escape(word, False), trees.labels[next(tags)]) for word in words]


def _story(number: int, sentences: list[Tagged]) -> str:
    parts = [f'<DOC id="SYN_ENG_20000101.{number:04}" type="story" >\n<TEXT>\n']
    parts += [f"<P>\n{tree}\n</P>\n" for tree, _ in sentences]
    parts.append("</TEXT>\n<sentences>\n")
    offset = 0
    for place, (tree, tokens) in enumerate(sentences, 1):
        parts.append(f'  <sentence id="{place}">\n    <tokens>\n')
        for index, (word, tag) in enumerate(tokens, 1):
            parts.append(
                f'      <token id="{index}">\n        <word>{word}</word>\n'
                f"        <lemma>{word.lower()}</lemma>\n"
                f"        <CharacterOffsetBegin>{offset}</CharacterOffsetBegin>\n"
                f"        <CharacterOffsetEnd>{offset + len(word)}</CharacterOffsetEnd>\n"
                f"        <POS>{tag}</POS>\n        <NER>O</NER>\n      </token>\n"
            )
            offset += len(word) + 1
        parts.append(f"    </tokens>\n    <parse>{tree}</parse>\n")
        arcs = "".join(
            f'      <dep type="{tag.lower()}">\n        <governor>{max(index - len(word), 0)}</governor>\n'
            f"        <dependent>{index}</dependent>\n      </dep>\n"
            for index, (word, tag) in enumerate(tokens, 1)
        )
        parts += [f"    <{kind}-dependencies>\n{arcs}    </{kind}-dependencies>\n" for kind in _DEPENDENCIES]
        parts.append("  </sentence>\n")
    parts.append("</sentences>\n<coreferences><coreference><mention><sentence>1</sentence></mention>")
    return "".join([*parts, "</coreference></coreferences>\n</DOC>\n"])
