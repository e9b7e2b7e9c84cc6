"""Our own set of features: the words and rules of the best tree, and how likely the model found each of them."""

import functools
from collections.abc import Iterator

import numpy as np

from treelet_lm.judge.features import END, START, FeatureSet, Measures, Pattern, Weights, runs
from treelet_lm.judge.parses import Parse
from treelet_lm.support.arrays import Array

_COMMON = -3.25  # the log10 frequency from which a word is told apart from the others of its tag
_WIDEST_RUN = 3


class TreeletFeatures(FeatureSet):
    def patterns(self, sentence: Parse, weights: Weights | None) -> Iterator[Pattern]:
        common = zip(sentence.words, sentence.tags, sentence.unigram.tolist(), strict=True)
        frame = [f"“{word}”" if unigram > _COMMON else sentence.categories[tag] for word, tag, unigram in common]
        yield from _of_phrases(sentence, frame)
        yield from _of_words(sentence, frame)
        yield from _of_gains(sentence, frame)

    def measures(self, line: list[Parse]) -> Measures:
        words = [word for parse in line for word in parse.words]
        totals = {
            "log10 frequency": sum(parse.unigram.sum() for parse in line),
            "log10 probability of spellings": sum(parse.spelling.sum() for parse in line),
            "unknown words": sum(parse.is_unknown.sum() for parse in line),
            "repeated words": len(words) - len(set(words)),
            "letters": sum(len(token) for parse in line for token in parse.tokens),
        }
        measures = super().measures(line) | {"the number of sentences": len(line), "log length": np.log(len(words))}
        for mix in line[0].logs:
            gains = np.concatenate([_gains(parse, mix) for parse in line])
            totals[f"gain under the {mix} mix"] = gains.sum()
            rules = np.concatenate([parse.logs[mix][parse.phrases] for parse in line])
            totals[f"log10 probability of rules under the {mix} mix"] = rules.sum()
            measures[f"log10 probability of the least likely rule, {mix} mix"] = rules.min()
            for size in range(1, _WIDEST_RUN + 1):
                measures[f"the least gain of {size} in a row, {mix} mix"] = np.convolve(gains, np.ones(size)).min()
        measures |= {f"{name}, in all": total for name, total in totals.items()}
        return measures | {f"{name}, per word": total / (len(words) + len(line)) for name, total in totals.items()}


def _of_phrases(parse: Parse, frame: list[str]) -> Iterator[Pattern]:
    """`frame` has each common word, and the tag of any other."""
    categories, padded, [logs, *_] = parse.categories, [START, *frame, END], parse.logs.values()
    for node in parse.phrases:
        name, span, rule = categories[node], parse.spans[node], parse.rule(node, categories)
        yield f"rule {rule}", span
        yield f"rule {rule}, under {categories[parse.parents[node]]}", span
        yield f"marked rule {parse.rule(node, parse.labels)}", span
        yield f"{name} whose children have a probability near 1e{round(logs[node])}", span
        yield f"{name} after {padded[span[0]]}", (max(span[0] - 1, 0), span[0] + 1)
        yield f"{name} before {padded[span[1] + 1]}", (span[1] - 1, min(span[1] + 1, len(frame)))
        names, spans = zip(*((categories[child], parse.spans[child]) for child in parse.children[node]), strict=True)
        for size in (2, 3):
            yield from ((f"children {run}, in {name}", where) for run, where in runs(names, spans, size))


def _of_words(parse: Parse, frame: list[str]) -> Iterator[Pattern]:
    tags, spans = [parse.categories[tag] for tag in parse.tags], [parse.spans[tag] for tag in parse.tags]
    for at, (word, tag, span) in enumerate(zip(parse.words, tags, spans, strict=True)):
        yield f"word “{word}”", span
        yield f"word “{word}” as {tag}, in {parse.categories[parse.parents[parse.tags[at]]]}", span
        if parse.is_unknown[at]:
            per_letter = round(-4 * parse.spelling[at] / (len(parse.tokens[at]) + 1)) / 4
            yield f"an unknown word whose spelling costs {per_letter} a letter", span
        if at:
            yield f"word “{word}” after the tag {tags[at - 1]}", (at - 1, at + 1)
            yield f"word “{parse.words[at - 1]}” before the tag {tag}", (at - 1, at + 1)
            yield f"tag {tag} {'with' if parse.tokens[at][0].isupper() else 'without'} a capital", span
    yield from ((f"words “{run}”", span) for run, span in runs(parse.words, spans, 2))
    yield from ((f"neighbours {run}", span) for run, span in runs(frame, spans, 2))
    yield from ((f"tags {run}", span) for run, span in runs(tags, spans, 3))


def _of_gains(parse: Parse, frame: list[str]) -> Iterator[Pattern]:
    (mix, parsing), *others = ((mix, _gains(parse, mix)) for mix in parse.logs)
    gains = others[0][1] if others else parsing
    rounded = np.rint([gains, parsing - gains, parse.unigram]).astype(int).T.tolist()
    for at, (gain, lead, frequency) in enumerate(rounded):
        span, word = (at, at + 1), f"a word of frequency 1e{frequency}"
        yield f"a word {_times(gain)} here as at large", span
        yield f"{frame[at]}, {_times(gain)} here as at large", span
        yield f"{word}, {_times(gain)} here as at large", span
        if others:
            yield f"{word}, {_times(lead)} under the {mix} mix as under the other", span
        if at:
            yield f"a word {_times(gain)} here as at large, after one {_times(rounded[at - 1][0])}", (at - 1, at + 1)


def _gains(parse: Parse, mix: str) -> Array:
    """Each word's log10 probability less its unigram's. A rule is paid for equally by each child's first word."""
    logs, parents = parse.logs[mix], np.array(parse.parents[1:])
    shares = logs[parents] / np.bincount(parents)[parents]
    return np.bincount([begin for begin, _ in parse.spans[1:]], shares) + logs[parse.tags] - parse.unigram


@functools.cache
def _times(power: int) -> str:
    return f"{10**power:,} times as likely" if power > 0 else f"1/{10**-power:,} as likely" if power else "as likely"
