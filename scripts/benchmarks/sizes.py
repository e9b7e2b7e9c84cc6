"""Perplexity, BLiMP and the MT test as the corpus grows, beside a 5-gram of the same words.

Each of the `treebanks`, which may be a folder, is added to those before it. All models have one vocabulary: the words
seen twice in the first. `data` holds news/test.txt.gz, the folder blimp, and mt/fr-en as for the part `fluency`.
"""

import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import treelet_lm
from benchmarks.fluency import STATISTICAL
from benchmarks.texts import spread, tokens_in
from treelet_lm.evaluation.pair_files import read_pairs
from treelet_lm.evaluation.panel import columns_of
from treelet_lm.evaluation.segment_files import read_segments

PANELS = {"perplexity": "Perplexity of news", "blimp": "BLiMP accuracy", "mt": "The reference beats MT"}
LINES = {"": "default", "pruned_": "with --prune 1", "kenlm_": "5-gram"}  # by the prefix of their figures


def run(
    data: Path,
    kenlm_bin: Path,
    treebanks: list[Path],
    work: Path,
    plot: Path | None = None,
    pairs: int | None = None,
    segments: int | None = None,
    jobs: int | None = None,
) -> dict[str, float]:
    """`pairs` and `segments` take only so many of BLiMP and of the MT test, evenly spread."""
    counts = Counter(word for tokens in tokens_in(treebanks[0]) for word in tokens)
    vocab, rows = [word for word, count in counts.items() if count >= 2], {}
    for last in range(len(treebanks)):
        corpus, row = treebanks[: last + 1], {}
        kenlm = _five_gram(corpus, vocab, kenlm_bin, work, jobs)
        for prune, prefix in (1, "pruned_"), (0, ""):
            model = treelet_lm.train(corpus, vocab=vocab, prune=prune, output=work / "model.tlm", jobs=jobs)
            found = treelet_lm.perplexity(model, data / "news/test.txt.gz", kenlm=kenlm, tokenized=True, jobs=jobs)
            row[f"{prefix}perplexity"], row[f"{prefix}ratio"] = found["perplexity"], found["kenlm"]["ratio"]
            row[f"{prefix}size"] = Path(model.path).stat().st_size / kenlm.stat().st_size
        row["kenlm_perplexity"], row["kenlm_megabytes"] = found["kenlm"]["perplexity"], kenlm.stat().st_size / 2**20
        rows[model.contents.training["words"] / 1e6] = row | _judged(model, kenlm, data, pairs, segments, jobs)
    if plot:
        draw(rows, plot)
    return {f"{millions:.1f}M_{name}": figure for millions, row in rows.items() for name, figure in row.items()}


def _five_gram(corpus: list[Path], vocab: list[str], kenlm_bin: Path, work: Path, jobs: int | None) -> Path:
    arpa, binary = work / "5.arpa", work / "5.bin"
    treelet_lm.write_arpa(treelet_lm.train_ngram(corpus, 5, vocab=vocab, tokenized=True, jobs=jobs), arpa, jobs)
    subprocess.run([kenlm_bin / "build_binary", arpa, binary], check=True, capture_output=True)
    return binary


def _judged(
    model: treelet_lm.Model, kenlm: Path, data: Path, pairs: int | None, segments: int | None, jobs: int | None
) -> dict[str, float]:
    blimp = treelet_lm.compare_pairs(model, spread(read_pairs(data / "blimp"), pairs), kenlm=kenlm, jobs=jobs)
    figures = {name.replace("correct", "blimp"): np.nanmean(column) for name, column in blimp.columns.items()}
    texts = read_segments([data / f"mt/fr-en/{name}.txt.gz" for name in ("reference", *STATISTICAL)])
    reference, *systems = (text._replace(lines=spread(list(text.lines), segments)) for text in texts)
    mt = treelet_lm.compare_systems(model, reference, systems, kenlm=kenlm, jobs=jobs)
    for member, contest in mt.contests.items():
        figures |= columns_of(member, mt=np.mean([contest.take(mt.judged).rival_wins(at) for at in contest.systems]))
    return {name: figure for name, figure in figures.items() if not name.endswith("_score")}


def draw(rows: dict[float, dict[str, float]], path: Path) -> None:
    """`rows` are by millions of words."""
    figure = Figure((9, 3), layout="constrained")
    for axes, (measure, title) in zip(figure.subplots(1, len(PANELS)), PANELS.items(), strict=True):
        for index, (prefix, label) in enumerate(LINES.items()):
            if values := [row[prefix + measure] for row in rows.values() if prefix + measure in row]:
                axes.semilogx(list(rows), values, "o-", color=f"C{index}", label=label)
        axes.set(title=title, xlabel="words of training")
        axes.set_xticks(list(rows), [f"{millions:.1f}M" for millions in rows])
        axes.minorticks_off()
    figure.legend(handles=figure.axes[0].lines, loc="outside lower center", ncols=len(LINES), frameon=False)
    figure.savefig(path, dpi=100)
