"""Attachment scores of `parse --format treebank`, for a model of dependency trees, by UD's own scorer."""

from pathlib import Path

from benchmarks.texts import spread
from treelet_lm import parse_files
from treelet_lm.corpus.sources import find_sources, read_lines

_TEXT = "# text = "


def run(
    model: Path, treebank: Path, work: Path, sample: int | None = None, jobs: int | None = None
) -> dict[str, float]:
    """Parses the tokens of a CoNLL-U file, and then its raw `# text` lines; or an evenly spread `sample` of them.

    The scores are those of the CoNLL 2018 shared task: F1 over words, punctuation included, with no regard to the
    subtypes of relations. The model splits multiword tokens into words itself. UD's validator checks the parses.
    """
    from udtools import Validator, udeval

    sentences = spread("\n".join(read_lines(*find_sources(treebank))).strip().split("\n\n"), sample)
    gold, text, parsed = work / "gold.conllu", work / "text.txt", work / "parsed.conllu"
    gold.write_text("".join(f"{sentence}\n\n" for sentence in sentences), "utf-8")
    lines = gold.read_text("utf-8").split("\n")
    text.write_text("".join(f"{line.removeprefix(_TEXT)}\n" for line in lines if line.startswith(_TEXT)), "utf-8")
    figures: dict[str, float] = {"sentences": len(sentences)}
    for prefix, source in {"": gold, "raw_": text}.items():
        parse_files(model, source, parsed, format="treebank", split="lines", jobs=jobs)
        scores = udeval.evaluate(udeval.load_conllu_file(str(gold)), udeval.load_conllu_file(str(parsed)))
        figures |= {prefix + name.lower(): scores[name].f1 for name in ("Words", "UPOS", "UAS", "LAS")}
        figures[f"{prefix}valid"] = Validator(level=2).validate_files([str(parsed)]).passed()
    return figures
