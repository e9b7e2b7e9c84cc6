"""The baseline `rerank`: the classes of features of Charniak and Johnson's (2005) reranker, on the best tree.

Each comment names a class as their code does.
"""

from collections.abc import Iterator
from itertools import pairwise

from treelet_lm.judge.features import END, START, FeatureSet, Measures, Pattern, Weights, runs
from treelet_lm.judge.parses import Parse
from treelet_lm.language.language import Heads

_LONGEST_BINNED = 5


class RerankFeatures(FeatureSet):
    def patterns(self, sentence: Parse, weights: Weights | None) -> Iterator[Pattern]:
        heads = self.model.vocabulary.language.heads
        yield from _of_phrases(sentence)
        yield from _of_words(sentence)
        yield from _of_conjuncts(sentence, heads)
        yield from _of_branching(sentence, heads)

    def measures(self, line: list[Parse]) -> Measures:
        log = sum(next(iter(parse.logs.values())).sum() for parse in line)
        return super().measures(line) | {"the log10 probability of the best tree": log}  # NLogP


def _of_phrases(parse: Parse) -> Iterator[Pattern]:
    categories, words = parse.categories, [START, *parse.words, END]
    tags = [START, *(categories[tag] for tag in parse.tags), END]
    for node in parse.phrases:
        name, rule, head = categories[node], parse.rule(node, categories), parse.heads[node]
        begin, end = span = parse.spans[node]
        yield f"rule {rule}", span  # Rule
        yield f"rule {rule}, under {categories[parse.parents[node]]}", span
        yield f"rule {rule}, headed by {categories[head]}", span
        yield f"rule {rule}, headed by {_word(parse, head)}", span
        names, spans = zip(*((categories[child], parse.spans[child]) for child in parse.children[node]), strict=True)
        for size in (2, 3):  # NGram
            yield from ((f"children {run}, in {name}", where) for run, where in runs(names, spans, size))
        sized = f"{name} of {_binned(end - begin)} words"
        yield f"{sized}, {_binned(len(parse.words) - end)} from the end, before {tags[end + 1]}", span  # Heavy
        yield f"{sized}, between {tags[begin]} and {tags[end + 1]}", span  # Neighbours
        yield f"{name} after “{words[begin]}”", span  # WordEdges
        yield f"{name} before “{words[end + 1]}”", span
        for other in (parse.heads[child] for child in parse.children[node] if parse.heads[child] != head):  # Heads
            for governor in (categories[head], _word(parse, head)):
                yield f"{categories[other]} depending on {governor}", parse.spans[other]
                yield f"{_word(parse, other)} depending on {governor}", parse.spans[other]


def _of_words(parse: Parse) -> Iterator[Pattern]:
    categories, parents = parse.categories, parse.parents
    for tag in parse.tags:
        top, word, span = tag, _word(parse, tag), parse.spans[tag]
        yield f"word {word} as {categories[tag]}", span  # Word
        yield f"word {word} as {categories[tag]}, in {categories[parents[tag]]}", span
        while parents[top] and parse.heads[parents[top]] == tag:
            top = parents[top]
        yield f"word {word} heading {categories[top]}, in {categories[parents[top]]}", span  # WProj
    for first, second in pairwise(parse.tags):  # NGramTree. In preorder, the phrases between two tags hold the second
        above, span = parents[first + 1], (parse.spans[first][0], parse.spans[second][1])
        closed, node = [categories[first]], first
        while (node := parents[node]) != above:
            closed.append(categories[node])
        path = f"{' < '.join(closed)} < {categories[above]} > {' > '.join(categories[first + 1 : second + 1])}"
        yield f"path {path}", span
        yield f"path {path}, from {_word(parse, first)} to {_word(parse, second)}", span


def _of_conjuncts(parse: Parse, heads: Heads) -> Iterator[Pattern]:
    categories, joints = parse.categories, heads.conjunctions | heads.punctuation
    for children in parse.children:
        if not any(categories[child] in heads.conjunctions for child in children[1:-1]):
            continue
        for pair in pairwise(child for child in children if categories[child] not in joints):
            (begin, middle), (later, end) = (parse.spans[node] for node in pair)
            longer = max(-_LONGEST_BINNED, min(end - later - (middle - begin), _LONGEST_BINNED))
            yield f"a conjunct {longer} words longer than the one before", (begin, end)  # CoLenPar
            levels = [[node] for node in pair]
            for depth in range(1, 5):  # CoPar
                first, second = ([categories[node] for node in level] for level in levels)
                if first or second:
                    yield f"conjuncts that {'agree' if first == second else 'differ'} at depth {depth}", (begin, end)
                levels = [[child for node in level for child in parse.children[node]] for level in levels]


def _of_branching(parse: Parse, heads: Heads) -> Iterator[Pattern]:
    """RightBranch."""
    spoken = (at for at, tag in enumerate(parse.tags) if parse.categories[tag] not in heads.punctuation)
    last = max(spoken, default=0)
    for begin, end in (parse.spans[node] for node in parse.phrases):
        yield f"a phrase {'on' if begin <= last < end else 'off'} the rightmost branch", (begin, end)


def _word(parse: Parse, tag: int) -> str:
    return f"“{parse.words[parse.spans[tag][0]]}”"


def _binned(size: int) -> str:
    return str(size) if size < 3 else "3 or 4" if size < _LONGEST_BINNED else f"{_LONGEST_BINNED} or more"
