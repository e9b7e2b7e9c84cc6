"""Test perplexities on the customary WSJ benchmark of Mikolov et al. (2011): a 5-gram, default and neural.

    python scripts/mikolov_table.py ptb.train.txt ptb.valid.txt ptb.test.txt --treebank news.mrg

The files have no trees. So a parser is first trained on --treebank, made to look like them: in lower case, without
punctuation, with N for each number and <unk> for each word that they lack. It parses the training text, and the
models learn from those parses. The validation text sets their mixing weights. The treebank must hold nothing of WSJ
sections 21 to 24, which are the validation and test text.
"""

import argparse
import logging
import re
import tempfile
from pathlib import Path

from benchmarks.texts import classic_trees, tokens_in
from treelet_lm import parse_files, train, train_ngram
from treelet_lm.corpus.writing import format_trees
from treelet_lm.evaluation.report_tables import Table
from treelet_lm.language.normalise import normalise
from treelet_lm.support.progress import log

_NUMBER = re.compile(r"^(?:[\d.,:/-]*\d[\d.,:/-]*|%)$", re.MULTILINE)  # the files write a percent sign as N too


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("train", "valid", "test"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--treebank", type=Path, nargs="+", required=True, help="English trees, for the parser")
    parser.add_argument("--presets", nargs="+", default=["default", "neural"], help="default: %(default)s")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)

    vocab = sorted({normalise(word) for tokens in tokens_in(options.train) for word in tokens})
    test = [normalise(" ".join(tokens)).split() for tokens in tokens_in(options.test)]
    tokens = sum(len(words) + 1 for words in test)
    ngram = train_ngram(options.train, 5, vocab=vocab, tokenized=True)
    perplexities = {"5-gram": 10 ** (-sum(map(ngram.score, test)) / tokens)}

    batches = (trees for path in options.treebank for trees in classic_trees(path))
    alike = (tree for trees in batches for tree in format_trees(trees.respelled(lambda words: _NUMBER.sub("N", words))))
    first = train(alike, vocab=vocab, lowercase=True, no_punctuation=True, jobs=options.jobs)
    with tempfile.TemporaryDirectory() as work:
        trees, dev = Path(work, "train.mrg"), Path(work, "valid.mrg")
        for text, parses in (options.train, trees), (options.valid, dev):
            parse_files(first, text, parses, tokenized=True, jobs=options.jobs)
        for preset in options.presets:
            model = train(trees, preset, dev=dev, vocab=vocab, jobs=options.jobs)
            records = list(model.score_batch(test, tokenized=True, jobs=options.jobs))
            if sum(one.words + 1 for one in records if one.status == "ok") != tokens:
                raise SystemExit(f"{preset} did not score every token")
            perplexities[preset] = 10 ** (-sum(one.log10_prob for one in records) / tokens)
            log.info("%s: %.1f", preset, perplexities[preset])
    rows = [[name, f"{one:.1f}", f"{one / perplexities['5-gram']:.3f}"] for name, one in perplexities.items()]
    print(
        f"{Table(['model', 'perplexity', 'ratio'], rows).text()}\n\n{tokens:,} tokens, with one end for each sentence"
    )


if __name__ == "__main__":
    main()
