"""How well a model judges sentences, beside a KenLM model of the same words.

Each part returns figures by name; KenLM's have `kenlm_` in front. `limit` takes only so many items, to try a
part out. `options`, such as `jobs` or `mix`, go to the commands. `data` holds:

    blimp/                                       BLiMP's JSON lines
    mt/fr-en, mt/de-en, mt/zh-en                 reference.txt.gz, and NAME.txt.gz for each system
    mt/moses                                     nbest.txt.gz in lower case, and reference.txt
    news/                                        train.mrg.gz, dev.mrg.gz and the tokenised test.txt.gz
    acceptability/context-none-ratings.csv       Lau et al. (2020), in lower case
"""

import csv
import tempfile
from collections.abc import Callable
from itertools import chain, islice
from pathlib import Path
from statistics import correlation, fmean
from typing import Any

from treelet_lm.corpus.sources import find_sources
from treelet_lm.corpus.text import read_sentences
from treelet_lm.evaluation.classify import classify_texts
from treelet_lm.evaluation.judges import OURS, Panel, Report, by_judge
from treelet_lm.evaluation.mt import compare_systems
from treelet_lm.evaluation.nbest_files import read_nbest
from treelet_lm.evaluation.negatives import Kind, negatives_of
from treelet_lm.evaluation.pair_files import read_pairs
from treelet_lm.evaluation.pairs import compare_pairs
from treelet_lm.evaluation.rerank import tune_weight
from treelet_lm.evaluation.segment_files import Text, read_segments

Figures = dict[str, float]

SYSTEMS = {
    "fr-en": {"JHU": "statistical", "uedin-wmt13": "statistical", "rbmt-1": "rule_based"},
    "de-en": {"JHU": "statistical", "uedin-wmt13": "statistical", "uedin-syntax": "statistical"},
    "zh-en": {"Facebook-AI": "neural", "Online-A": "neural"},
}


def run(
    model: Path,
    kenlm: Path,
    data: Path,
    lowercase_model: Path | None = None,
    lowercase_kenlm: Path | None = None,
    limit: int | None = None,
    **options: Any,
) -> Figures:
    """All the parts. Those on lower-cased text run only if a `--lowercase` model is given."""
    figures: Figures = {}
    for part in blimp, mt, negatives:
        figures |= part(model, kenlm, data, limit, **options)
    if lowercase_model:
        for part in acceptability, reranking:
            figures |= part(lowercase_model, lowercase_kenlm, data, limit, **options)
    return figures


def blimp(model: Path, kenlm: Path | None, data: Path, limit: int | None = None, **options: Any) -> Figures:
    pairs = read_pairs(data / "blimp")
    spread = pairs[:: max(len(pairs) // limit, 1)][:limit] if limit else pairs

    def figures(result: Report) -> Figures:
        categories = {f"blimp_{name}": one["accuracy"] for name, one in result["categories"].items()}
        return {"blimp": result["accuracy"], **categories}

    return _named(by_judge(compare_pairs(model, spread, kenlm=kenlm, **options).report), figures)


def mt(model: Path, kenlm: Path | None, data: Path, limit: int | None = None, **options: Any) -> Figures:
    """How often the reference wins: for each system, and on average for each kind."""
    wins: dict[str, dict[tuple[str, str], float]] = {}
    for languages, kinds in SYSTEMS.items():
        files = [data / "mt" / languages / f"{name}.txt.gz" for name in ("reference", *kinds)]
        reference, *systems = (Text(name, lines[:limit]) for name, lines in read_segments(files))
        report = compare_systems(model, reference, systems, kenlm=kenlm, **options).report
        for judge, result in by_judge(report).items():
            for (name, kind), system in zip(kinds.items(), result["systems"], strict=True):
                wins.setdefault(judge, {})[kind, f"{languages}_{name}"] = system["accuracy"]

    def figures(won: dict[tuple[str, str], float]) -> Figures:
        means = {kind: fmean(won[key] for key in won if key[0] == kind) for kind, _ in won}
        return {f"mt_{name}": value for name, value in (means | {key[1]: won[key] for key in won}).items()}

    named = _named(wins, figures)
    return named | ({"mt_gain": named["mt_statistical"] - named["kenlm_mt_statistical"]} if kenlm else {})


def negatives(model: Path, kenlm: Path | None, data: Path, limit: int | None = None, **options: Any) -> Figures:
    """The threshold is tuned on negatives of news/dev. The trigram model is trained on news/train."""
    corpus = list(read_sentences(data / "news/train.mrg.gz"))
    real = [list(islice(read_sentences(data / "news" / name), limit)) for name in ("dev.mrg.gz", "test.txt.gz")]
    reports: dict[str, Figures] = {}
    for kind in Kind:
        dev, test = (
            [Text("real", lines), Text(kind, negatives_of(lines, kind, train=corpus, tokenized=True))] for lines in real
        )
        report = classify_texts(model, dev, test, kenlm=kenlm, tokenized=True, **options)
        for judge, result in by_judge(report).items():
            found = {kind.value: result["accuracy"], f"{kind}_pairwise": result["pairwise_accuracy"]}
            reports.setdefault(judge, {}).update(found)
    return _named(reports, dict)


def acceptability(model: Path, kenlm: Path | None, data: Path, limit: int | None = None, **options: Any) -> Figures:
    """Pearson's correlation of fluency with people's mean ratings. Takes lower-cased models."""
    with (data / "acceptability/context-none-ratings.csv").open(encoding="utf-8", newline="") as file:
        rows = list(islice(csv.DictReader(file), limit))
    ratings = [float(row["mean-ratings"]) for row in rows]
    scores = Panel(model, kenlm, **options).scores([[row["sentence"] for row in rows]])
    return _named(scores, lambda found: {"acceptability": correlation(found[0].fluency.tolist(), ratings)})


def reranking(model: Path, kenlm: Path | None, data: Path, limit: int | None = None, **options: Any) -> Figures:
    """BLEU of the decoder's choice, and after reranking, cross-validated. Takes lower-cased models."""
    nbest, reference = data / "mt/moses/nbest.txt.gz", data / "mt/moses/reference.txt"
    with tempfile.TemporaryDirectory() as work:
        if limit:
            lists = [listed[:limit] for listed in islice(read_nbest(find_sources(nbest)[0]), limit)]
            references = read_segments(reference)[0].lines[:limit]
            nbest, reference = Path(work, "nbest.txt"), Path(work, "reference.txt")
            nbest.write_text("\n".join(one.line for one in chain.from_iterable(lists)), "utf-8")
            reference.write_text("\n".join(references), "utf-8")
        report = tune_weight(model, nbest, reference, kenlm=kenlm, **options).report
    after = _named(by_judge(report), lambda result: {"bleu_after": result["bleu_cross_validated"]})
    return {"bleu_before": report["bleu_before"], **after}


def _named(results: dict[str, Any], figures: Callable[[Any], Figures]) -> Figures:
    return {
        name if judge == OURS else f"{judge}_{name}": value
        for judge, result in results.items()
        for name, value in figures(result).items()
    }
