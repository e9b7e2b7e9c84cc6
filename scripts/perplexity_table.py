"""The paper's perplexity table on your own data, with our presets, and the worth of each transform.

    python scripts/perplexity_table.py --train news.mrg wsj/02 --test news-test.txt wsj/00 [--ablate paper]

Every model has the same vocabulary, the words seen at least --min-count times, and the same <unk>. A test set is
a treebank or tokenised text. Beside each perplexity stands its ratio to the 5-gram's or, with one transform left
out, to that of the whole preset, and that ratio's 95% interval by the paired bootstrap over sentences.
"""

import argparse
import logging
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import treelet_lm
from benchmarks.texts import classic_trees, spread, tokens_in
from treelet_lm.corpus.sources import find_sources, is_treebank
from treelet_lm.corpus.treebank import read_trees
from treelet_lm.evaluation.report_tables import Table
from treelet_lm.evaluation.statistics import interval, resampled_means
from treelet_lm.events.config import Config, load_config, parse_config
from treelet_lm.language.hyphens import tokenisation_of
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.support.progress import log
from treelet_lm.training.ngram import train_ngram

# The paper sums over the 1000 best parses, but a latent grammar has an inside sum. HeadLex sums over its forest.
ROWS = {
    "pcfg": ("PCFG", "pcfg", "kbest"),
    "pcfg-la": ("PCFG-LA", "pcfg-la", "forest"),
    "headlex": ("HeadLex", "headlex", "forest"),
    "treelet-trans": ("Treelet-Trans", "treelet-trans", "kbest"),
    "treelet-rule": ("Treelet-Rule", "treelet-rule", "kbest"),
    "paper": ("Treelet", "paper", "kbest"),
    "paper-forest": ("Treelet, over a forest", "paper", "forest"),
    "default": ("default", "default", "forest"),
    "accurate": ("accurate", "accurate", "forest"),
}


def sentences_of(path: Path, tokenisation: str, limit: int | None) -> list[list[str]]:
    if tokenisation == "classic" and all(map(is_treebank, find_sources(path))):
        sentences = [tokens for trees in classic_trees(path) for tokens in trees.sentences()]
    else:
        sentences = list(tokens_in(path))
    kept = [tokens for tokens in sentences if 0 < len(tokens) <= MAX_WORDS]
    print(f"{path}: {len(sentences):,} sentences, of which {len(sentences) - len(kept):,} are empty or too long")
    return spread(kept, limit)


def cells(sentences: list[list[str]], scores: list[float], baseline: list[float]) -> list[str]:
    rows = np.array([[len(tokens) + 1 for tokens in sentences], scores, np.subtract(baseline, scores)])
    tokens, _, gaps = resampled_means(rows, seed=0)
    low, high = interval(10 ** (gaps / tokens))
    count, total, gap = rows.sum(axis=1)
    return [f"{10 ** (-total / count):.1f}", f"{10 ** (gap / count):.3f} ({low:.3f}-{high:.3f})"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--train", type=Path, nargs="+", required=True, help="treebanks of one tokenisation")
    parser.add_argument("--test", type=Path, nargs="+", required=True)
    parser.add_argument("--rows", nargs="*", choices=ROWS, default=list(ROWS))
    parser.add_argument("--ablate", metavar="PRESET", help="also leave out each transform of this preset")
    parser.add_argument("--min-count", type=int, default=2)
    parser.add_argument("--limit", type=int, help="score only so many sentences of each test set, evenly spread")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)

    counts = Counter(word for tokens in tokens_in(options.train) for word in tokens)
    vocab = [word for word, count in counts.items() if count >= options.min_count]
    tokenisation = tokenisation_of(next(read_trees(options.train))) or "classic"
    tests = [sentences_of(path, tokenisation, options.limit) for path in options.test]
    header = [title for path in options.test for title in (path.name, "ratio")]

    def scores_under(config: str | Config, method: str) -> list[list[float]]:
        with tempfile.TemporaryDirectory() as work:
            model = treelet_lm.train(options.train, config, vocab=vocab, output=Path(work) / "model.tlm")
            return [
                [one.log10_prob for one in model.score_batch(test, method=method, tokenized=True)] for test in tests
            ]

    def show(title: str, rows: dict[str, list[list[float]]]) -> None:
        baseline = next(iter(rows.values()))
        lines = [
            [name, *(cell for column in map(cells, tests, scores, baseline) for cell in column)]
            for name, scores in rows.items()
        ]
        print(f"\n{Table([title, *header], lines).text()}", flush=True)

    ngram = train_ngram(options.train, 5, vocab=vocab, tokenized=True)
    five_gram = {"5-gram": [[ngram.score(tokens) for tokens in test] for test in tests]}
    show("model", five_gram | {title: scores_under(*how) for title, *how in map(ROWS.get, options.rows)})
    if options.ablate:
        whole = load_config(options.ablate)
        kept = {"nothing": list(whole.transforms)}
        kept |= {name: [other for other in whole.transforms if other != name] for name in whole.transforms}
        configs = {
            name: parse_config(whole.settings | {"transforms": names}, whole.name) for name, names in kept.items()
        }
        show(f"{whole.name} without", {name: scores_under(config, "forest") for name, config in configs.items()})


if __name__ == "__main__":
    main()
