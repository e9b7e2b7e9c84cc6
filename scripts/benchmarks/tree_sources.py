"""The perplexity of `default` when its training trees come from each of several parsers."""

from collections import Counter
from pathlib import Path

import treelet_lm
from benchmarks.texts import spread, tokens_in, write_lines


def run(
    treebank: Path, test: Path, parsers: list[Path], work: Path, limit: int | None = None, jobs: int | None = None
) -> dict[str, float]:
    """One model learns from the treebank's own trees, and one from each parser's trees of the same sentences.

    They have one vocabulary. `test` is tokenised text, of which `limit` evenly spread sentences are scored.
    """
    sentences, tests = list(tokens_in(treebank)), spread(list(tokens_in(test)), limit)
    vocab = [word for word, count in Counter(word for tokens in sentences for word in tokens).items() if count > 1]
    text = write_lines(sentences, work / "text.txt")

    def perplexity(source: Path, parser: Path | None) -> float:
        model = treelet_lm.train(source, vocab=vocab, parser=parser, tokenized=True, temp_dir=work, jobs=jobs)
        return model.perplexity(tests, jobs=jobs)

    return {"own_trees": perplexity(treebank, None)} | {parser.name: perplexity(text, parser) for parser in parsers}
