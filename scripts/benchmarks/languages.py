"""A treebank in any language: perplexity over the 5-gram's, how its raw text is cut, and speed."""

import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import treelet_lm
from benchmarks.sentence_ends import paragraphs_in, scores
from benchmarks.texts import spread, tokens_in
from treelet_lm.corpus.treebank import read_trees
from treelet_lm.corpus.writing import format_trees
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.support.parallel import batched
from treelet_lm.training.ngram import train_ngram


def run(
    train: Path,
    work: Path,
    test: Path | None = None,
    part: int = 0,
    limit: int | None = None,
    config: str = "default",
    jobs: int = 1,
) -> dict[str, float]:
    """Words seen once in `train` are unknown to both models. At most `limit` sentences are scored, evenly spread.

    Without `test`, the bracketed trees of `train` are dealt into ten parts, 50 at a time, and one `part` is held out.
    Tokens are compared with those of the trees, on the `# text` lines of CoNLL-U, by a model with an open vocabulary.
    Bracketed trees in a script without spaces give their text by joining their words.
    """
    if test is None:
        train, test = _held_out(train, part, work)
    counts = Counter(word for tokens in tokens_in(train) for word in tokens)
    vocab = [word for word, count in counts.items() if count > 1]
    began = time.process_time()
    model = treelet_lm.train(train, config, vocab=vocab, output=work / "model.tlm", jobs=jobs)
    training = time.process_time() - began

    all_sentences = list(tokens_in(test))
    sentences = spread([tokens for tokens in all_sentences if len(tokens) <= MAX_WORDS], limit)
    words = sum(map(len, sentences))
    model.score(sentences[0])  # loads the compiled code
    began = time.process_time()
    ours = sum(record.log10_prob for record in model.score_batch(sentences, tokenized=True, jobs=jobs))
    scoring = time.process_time() - began
    five_gram = train_ngram(train, 5, vocab=vocab, tokenized=True)
    ours, theirs = (10 ** (-log / (words + len(sentences))) for log in (ours, sum(map(five_gram.score, sentences))))
    figures = {
        "ratio": ours / theirs,
        "perplexity": ours,
        "5-gram perplexity": theirs,
        "sentences": len(sentences),
        "sentences too long": sum(len(tokens) > MAX_WORDS for tokens in all_sentences),
        "words trained a CPU second": counts.total() / training,
        "words scored a CPU second": words / scoring,
    }
    if model.tokeniser.language.cuts.unspaced and not any(paragraphs_in(test)):
        paragraphs = [["".join(tokens) for tokens in five] for five in batched(all_sentences, 5)]
    else:
        paragraphs = list(paragraphs_in(test))
    texts = [text for paragraph in paragraphs for text in paragraph]
    if len(texts) == len(all_sentences):
        tokeniser = treelet_lm.train(train, "pcfg", output=work / "open.tlm", jobs=jobs).tokeniser
        alike = sum(tokeniser.tokens(text) == tokens for text, tokens in zip(texts, all_sentences, strict=True))
        figures["lines cut as their trees, %"] = 100 * alike / len(texts)
        figures["sentence ends, F1"] = scores(paragraphs, tokeniser.sentences)["f1"]
    return figures


def _held_out(treebank: Path, part: int, work: Path) -> Iterator[Path]:
    lines = [line for trees in read_trees(treebank) for line in format_trees(trees)]
    for name, is_held_out in (("train.mrg", False), ("test.mrg", True)):
        chosen = (line for at, line in enumerate(lines) if (at // 50 % 10 == part) == is_held_out)
        (work / name).write_text("".join(f"{line}\n" for line in chosen), "utf-8")
        yield work / name
