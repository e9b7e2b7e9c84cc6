"""`train` beside KenLM's `lmplz` and `build_binary`: whole commands, on the same words, cores and memory.

    python scripts/benchmarks/training.py TREEBANK... --work DIR [--kenlm BIN] [--memory 2G] [--annotated]

Disk is measured as the file system's loss of free space, so nothing else should be writing to it.
"""

import argparse
import gzip
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path
from typing import NamedTuple

import treelet_lm
from treelet_lm.corpus.treebank import read_trees
from treelet_lm.corpus.writing import format_trees
from treelet_lm.parallel import batched, ordered_map
from treelet_lm.trees import PHRASE, Trees

_TRAIN = [sys.executable, "-m", "treelet_lm", "train", "--quiet"]
_SAMPLE = Path(treelet_lm.__file__).parent / "sample" / "treebank.mrg"
_MEGABYTE = 1 << 20
_SENTENCES_A_STORY = 20
_DEPENDENCIES = ("basic", "collapsed", "collapsed-ccprocessed")
# Linux starts a child's peak memory at its parent's, so a small process stands between.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    memory_megabytes: float
    disk_megabytes: float

    def named(self, prefix: str) -> dict[str, float]:
        return {f"{prefix}_{name}": value for name, value in self._asdict().items()}


def run(
    treebanks: list[Path],
    work: Path,
    kenlm_bin: Path | None,
    presets: Iterable[str] = ("default", "paper"),
    memory: str = "2G",
) -> dict[str, float]:
    """`PRESET_speed` is KenLM's time over ours, and `PRESET_size` our file's size over its probing file's.

    The models stay in `work`, as PRESET.tlm. Without `kenlm_bin`, only we are measured.
    """
    work.mkdir(parents=True, exist_ok=True)
    results = _kenlm(treebanks, work, kenlm_bin, memory) if kenlm_bin else {}
    for preset in presets:
        model = work / f"{preset}.tlm"
        cost = _train(treebanks, model, "--config", preset, "--memory", memory)
        results |= cost.named(preset) | {f"{preset}_file_megabytes": model.stat().st_size / _MEGABYTE}
        results["words"] = treelet_lm.Model(model).contents.training["words"]
        results[f"{preset}_seconds_per_million_words"] = cost.seconds / results["words"] * 1e6
        if kenlm_bin:
            results[f"{preset}_speed"] = results["kenlm_seconds"] / cost.seconds
            results[f"{preset}_size"] = results[f"{preset}_file_megabytes"] / results["kenlm_file_megabytes"]
    return results


def run_annotated(treebanks: list[Path], work: Path, preset: str = "default") -> dict[str, float]:
    """`ratio` is the time to train from one `.xml.gz`, over that to unpack it plus train from trees."""
    work.mkdir(parents=True, exist_ok=True)
    plain, annotated, model = work / "plain.mrg", work / "syn_eng_200001.xml.gz", work / "annotated.tlm"
    with plain.open("w", encoding="utf-8") as file:
        for trees in read_trees(treebanks):
            file.writelines(f"{tree}\n" for tree in format_trees(trees))
    write_annotated(read_trees(plain), annotated)
    unpacking = _measure(["gzip", "-dc", annotated], work).seconds
    from_trees, from_xml = (_train([path], model, "--config", preset).seconds for path in (plain, annotated))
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


def _train(treebanks: list[Path], model: Path, *flags: str) -> Cost:
    subprocess.run([*_TRAIN, _SAMPLE, "-o", model, *flags], check=True)  # compiles, if need be
    model.unlink()
    return _measure([*_TRAIN, *treebanks, "-o", model, *flags], model.parent)


def _kenlm(treebanks: list[Path], work: Path, folder: Path, memory: str) -> dict[str, float]:
    text, arpa, binary = work / "words.txt", work / "5-gram.arpa", work / "5-gram.bin"
    with text.open("w", encoding="utf-8") as file:
        for trees in read_trees(treebanks):
            file.writelines(" ".join(words) + "\n" for words in trees.sentences())
    binary.unlink(missing_ok=True)
    flags = ["-o", "5", "-S", memory, "-T", f"{work}/", "--skip_symbols", "--discount_fallback"]
    estimating = _measure([folder / "lmplz", *flags, "--text", text, "--arpa", arpa], work)
    building = _measure([folder / "build_binary", arpa, binary], work)
    cost = Cost(
        estimating.seconds + building.seconds,
        estimating.cpu_seconds + building.cpu_seconds,
        max(estimating.memory_megabytes, building.memory_megabytes),
        max(estimating.disk_megabytes, arpa.stat().st_size / _MEGABYTE + building.disk_megabytes),
    )
    arpa.unlink()
    return cost.named("kenlm") | {"kenlm_file_megabytes": binary.stat().st_size / _MEGABYTE}


def _measure(command: list[str | Path], work: Path) -> Cost:
    os.sync()  # so that no command pays for writing what the one before it left
    free = least = shutil.disk_usage(work).free
    with (work / "messages.txt").open("w+") as messages:
        process = subprocess.Popen(
            [sys.executable, "-S", "-c", _MEASURE, *command], stdout=subprocess.PIPE, stderr=messages
        )
        while process.poll() is None:
            time.sleep(0.05)
            least = min(least, shutil.disk_usage(work).free)
        if process.returncode:
            messages.seek(0)
            raise RuntimeError(f"{command[0]} failed:\n{messages.read()}")
    seconds, cpu_seconds, peak = map(float, process.communicate()[0].split())
    unit = _MEGABYTE if sys.platform == "darwin" else 1024
    return Cost(seconds, cpu_seconds, peak / unit, (free - least) / _MEGABYTE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("treebanks", nargs="+", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="a folder for the models")
    parser.add_argument("--kenlm", type=Path, help="the folder of lmplz and build_binary")
    parser.add_argument("--presets", nargs="+", default=["default", "paper"])
    parser.add_argument("--memory", default="2G")
    parser.add_argument(
        "--annotated", action="store_true", help="compare Annotated Gigaword with plain trees"
    )
    given = parser.parse_args()
    if given.annotated:
        results = run_annotated(given.treebanks, given.work, given.presets[0])
    else:
        results = run(given.treebanks, given.work, given.kenlm, given.presets, given.memory)
    print(json.dumps({name: round(value, 3) for name, value in results.items()}, indent=2))


if __name__ == "__main__":
    main()
