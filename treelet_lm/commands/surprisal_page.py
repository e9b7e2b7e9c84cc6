"""A page that plots sentences word by word, and draws the likeliest partial tree around each one's costliest word."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import chain, islice
from typing import Any

from treelet_lm.errors import InputError
from treelet_lm.explaining import plot
from treelet_lm.explaining.explanation import word_costs
from treelet_lm.explaining.tree_svg import Node, drawn
from treelet_lm.explaining.word_costs import COLOURS, coloured
from treelet_lm.incremental.surprisal import Surprisal, with_pieces_joined
from treelet_lm.lines.sentences import Tokens, sentences_of
from treelet_lm.lines.settings import Settings
from treelet_lm.lines.typed_words import origins
from treelet_lm.model.model import Model
from treelet_lm.reports.pages import fragment, whole_page
from treelet_lm.support.parallel import batched
from treelet_lm.support.progress import log
from treelet_lm.support.strings import Strings

MOST_LINES = 30

_LEGEND = (
    f"{COLOURS} The costliest word is the one whose surprisal most exceeds its unigram's. In the tree after it, red "
    "marks that word, and the phrases and tags that the tree before did not have. A dashed line is KenLM's."
)


def surprisal_page(model: Model, lines: Iterable[Sequence[Surprisal]], **settings: Any) -> str:
    """From what `model.surprisal_batch` gave under these settings. The page needs no other file."""
    chosen = model.settings.word_by_word(**settings)
    shown = list(islice((with_pieces_joined(rows) for rows in lines if rows), MOST_LINES + 1))
    if len(shown) > MOST_LINES:
        log.warning("The page shows only the first %d lines.", MOST_LINES)
    shown = [rows for rows in shown[:MOST_LINES] if all(row.surprisal is not None for row in rows)]
    if not shown:
        raise InputError("there is no sentence to plot")
    parts = []
    for some in batched(shown, len(plot.COLOURS)):
        parts.append(plot.plot(some))
        parts += [_section(model, chosen, rows, colour) for rows, colour in zip(some, plot.COLOURS, strict=False)]
    signature = model.signature(**settings | {"method": "incremental"})
    return whole_page("Surprisal word by word", fragment("".join(parts), _LEGEND, signature))


def _section(model: Model, settings: Settings, rows: Sequence[Surprisal], colour: str) -> str:
    costs = word_costs(rows)
    words = [row.token for row in rows[:-1]]
    sentences = sentences_of(" ".join(words), model.tokeniser, settings)
    origin = origins(words, list(chain.from_iterable(sentences)))
    heading = f'<h2><span style="color: {colour}">●</span> {coloured(costs)}</h2>\n'
    at = max(sorted({word for word in origin if word >= 0}), key=lambda word: costs[word].extra, default=None)
    if at is None:
        return heading
    first, end = origin.index(at), len(origin) - origin[::-1].index(at)
    for tokens in sentences:
        if first < len(tokens):
            break
        first, end = first - len(tokens), end - len(tokens)
    before, after = (_partial_tree(model, settings, tokens[:size]) for size in (first, end))
    known, point = set(_places(before)), rows[at]
    after = [node._replace(is_red=place not in known) for node, place in zip(after, _places(after), strict=True)]
    word = f"“<b>{escape(point.token)}</b>”"
    trees = (
        f'<section><p class="aside">The likeliest tree {when} {word}</p>{drawn(nodes)}</section>\n'
        for when, nodes in (("before", before), ("after", after))
    )
    return (
        f"{heading}<p>The costliest word, {word}, takes {point.surprisal:.1f} bits, of which {point.syntactic:.1f} are "
        f"syntactic, against {point.unigram:.1f} for its unigram.</p>\n{''.join(trees)}"
    )


def _partial_tree(model: Model, settings: Settings, tokens: Tokens) -> list[Node]:
    chart = model.methods.chart(settings.mix, settings.chosen_beam)
    alphabet, leaves = model.contents.contexts.alphabet, iter(tokens)
    prefix = chart.start()
    for word in model.vocabulary.ids(Strings.of(tokens)).tolist():
        prefix = chart.read(prefix, word)
    return [
        Node(alphabet.labels[symbol], depth, next(leaves) if alphabet.is_tag[symbol] else None)
        for symbol, depth in zip(*(one.tolist() for one in chart.best_partial_tree(prefix)), strict=True)
    ]


def _places(nodes: list[Node]) -> Iterator[tuple[str, bool, int]]:
    """What makes a node the same in two trees: its label, its kind, and the word at which it starts."""
    words = 0
    for node in nodes:
        yield node.label, node.word is None, words
        words += node.word is not None
