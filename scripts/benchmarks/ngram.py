"""The perplexity of our n-gram model, beside that of KenLM's lmplz."""

from pathlib import Path

from benchmarks.processes import TREELET_LM, measure
from benchmarks.texts import tokens_in, write_lines


def run(train: Path, test: Path, kenlm_bin: Path, work: Path, order: int = 5) -> dict[str, float]:
    """KenLM's query scores both ARPA files."""
    text, held_out = (write_lines(tokens_in(train), work / "train"), write_lines(tokens_in(test), work / "test"))
    measure([*TREELET_LM, "ngram", text, "--tokenized", "--order", order, "-o", work / "ours.arpa"])
    measure([kenlm_bin / "lmplz", "-o", order, "-S", "1G", "-T", work], text, work / "lmplz.arpa")

    def perplexity(arpa: str) -> float:
        measure([kenlm_bin / "query", "-v", "summary", work / arpa], held_out, work / "summary")
        return float((work / "summary").read_text().splitlines()[0].split()[-1])

    ours, theirs = perplexity("ours.arpa"), perplexity("lmplz.arpa")
    return {"ratio": ours / theirs, "perplexity": ours, "lmplz_perplexity": theirs}
