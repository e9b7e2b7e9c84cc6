"""The paper's classification tables on your own data: every preset, beside a 5-gram of the same words.

With --examples, also a judge for each set of features, which learns from those and from false sentences made of them.

Needs the kenlm extra. See docs/judging.md.
"""

import argparse
import importlib.util
import json
import logging
import sys
import tempfile
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import treelet_lm
from treelet_lm.corpus.text import read_sentences
from treelet_lm.evaluation.classify import classify_texts
from treelet_lm.evaluation.mt import compare_systems
from treelet_lm.evaluation.negatives import Kind, negatives_of
from treelet_lm.evaluation.panel import KENLM, Report
from treelet_lm.evaluation.report_tables import Table
from treelet_lm.evaluation.segment_files import Text, aligned, read_segments
from treelet_lm.events.config import preset_names
from treelet_lm.judge.judge import FEATURE_SETS
from treelet_lm.support.progress import log
from treelet_lm.training.arpa import write_arpa
from treelet_lm.training.ngram import train_ngram

NGRAM = "5-gram"


class Tasks(NamedTuple):
    negatives: dict[str, tuple[list[Text], list[Text]]]  # by kind: dev and test, each good and then bad
    translations: list[list[Text]]  # each a reference and then its systems


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def measure(options: argparse.Namespace, work: Path) -> dict[str, dict[str, Any]]:
    """For the 5-gram and each preset, the reports of `classify` by kind of negative, and those of `mt`."""
    real = [Text(path, list(read_sentences(path))[: options.limit]) for path in (options.dev, options.test)]
    translations = [_translations(paths, options.limit) for paths in options.mt]

    def trained(preset: str) -> treelet_lm.Model:
        log.info("Training and testing %s.", preset)
        return treelet_lm.train(options.train, preset, output=work / f"{preset}.tlm", jobs=options.jobs)

    first, *others = options.presets
    model = trained(first)  # all presets have its words and tokens
    tasks = Tasks({kind: _with_negatives(model, real, kind, options) for kind in Kind}, translations)
    words = model.vocabulary.words().tolist()
    write_arpa(train_ngram(options.train, 5, vocab=words, jobs=options.jobs), work / "5.arpa", options.jobs)
    ours = _judged(model, tasks, options, kenlm=work / "5.arpa")
    ngram = {kind: ours[kind].pop(KENLM) for kind in Kind} | {"mt": [one.pop(KENLM) for one in ours["mt"]]}
    results = {NGRAM: ngram, first: ours} | {name: _judged(trained(name), tasks, options) for name in others}
    if options.examples:
        results |= _learned(treelet_lm.Model(options.model) if options.model else model, tasks, options)
    return results


def _learned(model: treelet_lm.Model, tasks: Tasks, options: argparse.Namespace) -> dict[str, dict[str, Any]]:
    """Each judge is learned for one kind of negative, so it has no figure for MT."""
    good = [model.tokens(line, False) for line in islice(read_sentences(options.examples), options.count)]
    results: dict[str, dict[str, Any]] = {}
    for kind, (_, test) in tasks.negatives.items():
        bad = negatives_of(good, kind, train=read_sentences(options.train), seed=options.seed, tokenized=True)
        for features in FEATURE_SETS:
            log.info("Learning the judge %s against %s negatives.", features, kind)
            judge = treelet_lm.learn_judge(model, good, bad, features, jobs=options.jobs)
            report = classify_texts(model, [], test, judge=judge, jobs=options.jobs)
            results.setdefault(f"judge {features}", {})[kind] = report
    return results


def _translations(paths: list[str], limit: int | None) -> list[Text]:
    reference, *systems = read_segments(paths)
    return [Text(name, lines[:limit]) for name, lines in aligned(reference, systems)]


def _with_negatives(
    model: treelet_lm.Model, real: list[Text], kind: Kind, options: argparse.Namespace
) -> tuple[list[Text], list[Text]]:
    dev, test = (Text(name, [model.tokens(line, False) for line in lines]) for name, lines in real)
    corpus = read_sentences(options.train)
    false = negatives_of([*dev.lines, *test.lines], kind, train=corpus, seed=options.seed, tokenized=True)
    size = len(dev.lines)
    return [dev, Text(f"{kind} {dev.name}", false[:size])], [test, Text(f"{kind} {test.name}", false[size:])]


def _judged(
    model: treelet_lm.Model, tasks: Tasks, options: argparse.Namespace, kenlm: Path | None = None
) -> dict[str, Any]:
    settings = {"kenlm": kenlm, "jobs": options.jobs, "method": options.method, "k": options.k}
    reports = {kind: classify_texts(model, *texts, **settings) for kind, texts in tasks.negatives.items()}
    mt = [compare_systems(model, first, rest, **settings).report for first, *rest in tasks.translations]
    return {**reports, "mt": mt}


def tables(results: dict[str, dict[str, Any]]) -> str:
    keys = "accuracy", "pairwise_accuracy"
    parts = []
    for kind, title in (Kind.TRIGRAM, "Trigram samples"), (Kind.NOISY, "Noisy sentences"):
        rows = [[name, *(percent(result[kind][key]) for key in keys)] for name, result in results.items()]
        parts.append(f"{title}\n{Table(['model', 'by threshold', 'pairwise'], rows).text()}")
    for at, first in enumerate(results[NGRAM]["mt"]):
        header = ["model", *(system["name"] for system in first["systems"])]
        rows = [[name, *_wins(result["mt"][at])] for name, result in results.items() if "mt" in result]
        parts.append(f"How often {first['reference']['name']} wins\n{Table(header, rows).text()}")
    signatures = [f"{name}: {result[Kind.NOISY]['signature']}" for name, result in results.items()]
    return "\n\n".join([*parts, "\n".join(signatures)])


def _wins(report: Report) -> list[str]:
    return [percent(system["accuracy"]) for system in report["systems"]]


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--train", nargs="+", required=True, metavar="TREES", help="treebank files or folders")
    add("--dev", required=True, metavar="FILE", help="real sentences, or trees, to tune the threshold on")
    add("--test", required=True, metavar="FILE", help="real sentences, or trees, to test on")
    add("--mt", nargs="+", action="append", default=[], metavar="FILE", help="a reference, then MT output")
    add("--presets", nargs="+", choices=preset_names(), default=preset_names(), help="default: all")
    add("--examples", metavar="FILE", help="real sentences that the model was not trained on, for the judges")
    add("--count", type=_positive, default=5000, metavar="N", help="take the first N examples; default: 5000")
    add("--model", metavar="FILE", help="the judges' model; default: that of the first preset")
    add("--method", choices=["forest", "kbest", "sample"], help="the paper used kbest; default: forest")
    add("-k", type=_positive, help="trees, for kbest and sample")
    add("--limit", type=_positive, metavar="N", help="take the first N lines of each test")
    add("--seed", type=int, default=0, help="for the negatives")
    add("--jobs", type=_positive, help="default: all cores")
    add("--json", action="store_true", help="print every report as JSON")
    options = parser.parse_args(arguments)
    if options.seed < 0:
        parser.error("--seed cannot be negative")
    if any(len(paths) < 2 for paths in options.mt):
        parser.error("--mt takes a reference and then one file or more of MT output")
    if not importlib.util.find_spec("kenlm"):
        sys.exit('error: the 5-gram needs the kenlm extra; in your clone, run: pip install ".[kenlm]"')
    try:
        with tempfile.TemporaryDirectory() as work:
            results = measure(options, Path(work))
    except (treelet_lm.InputError, OSError) as error:
        sys.exit(f"error: {error}")
    print(json.dumps(results, indent=2) if options.json else tables(results))


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    main()
