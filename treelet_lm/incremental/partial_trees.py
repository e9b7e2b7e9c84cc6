"""Traces an analysis of a prefix back through the columns of the word-by-word chart.

Wherever analyses were merged, it follows the one that brought the most mass.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from treelet_lm.events.alphabet import ROOT_SYMBOL, UNKNOWN_TAG
from treelet_lm.events.fields import HISTORY
from treelet_lm.incremental.column import NONE, SEEDS, Column
from treelet_lm.support.arrays import Array


def partial_tree(columns: Mapping[int, Column], last: Any, end: int) -> tuple[Array, Array]:
    """The symbols and depths of the nodes in preorder, given each position's column and an item after the last."""
    nodes: list[tuple[int, int, int]] = []  # symbol, depth and position, in reverse preorder
    spine = _open_phrases(columns, last)
    # A task is a node to list, or the children of the item at an index of a column.
    tasks: list[tuple[Any, ...]] = []
    for depth, (symbol, position, index) in enumerate(spine):
        tasks += [("node", symbol, depth, NONE), ("children", position, index, depth + 1)]
    if last["origin"] != NONE:
        tasks.append(("node", last["state"]["child_1"], len(spine), last["state"]["child_start"]))
    while tasks:
        kind, *task = tasks.pop()
        if kind == "node":
            nodes.append((task[0], task[1], task[2]))
        else:
            tasks += _last_child(columns, *task)
    return _with_skipped_words(nodes[::-1] or [(ROOT_SYMBOL, 0, NONE)], end)


def _heaviest_arc(column: Column, item: int) -> Any:
    """Of those from earlier items, so that a cycle is never followed."""
    arcs, index = [], column.flows[item]["last_arc"]
    while index != NONE:
        arcs.append(arc := column.arcs[index])
        index = arc["next"]
    return max((arc for arc in arcs if arc["source"] < item), key=lambda arc: arc["passed"] * arc["weight"])


def _open_phrases(columns: Mapping[int, Column], last: Any) -> list[tuple[int, int, int]]:
    """From the root down: each one's symbol, and its item just before its last child, by position and index."""
    if last["origin"] == NONE:
        return []
    position = int(last["state"]["child_start"])
    index, spine = columns[position].arcs[last["origin"]]["source"], []
    while True:
        item = columns[position].items[index]
        spine.append((int(item["state"]["symbol"]), position, index))
        if item["waiter_count"] == 0:
            return spine[::-1]
        position = int(item["state"]["start"])
        index = _heaviest_arc(columns[position], item["opener"])["source"]


def _last_child(columns: Mapping[int, Column], position: int, index: int, depth: int) -> list[tuple[Any, ...]]:
    """The tasks for an item's children, in preorder: those before the last, the last, and its own."""
    column = columns[position]
    item = column.items[index]
    if item["state"]["child_start"] > position:  # it has none
        return []
    if index < column.sizes[SEEDS]:
        start = int(item["state"]["child_start"])
        chosen = columns[start].arcs[item["origin"]]
        return [("children", start, chosen["source"], depth), ("node", chosen["child"], depth, start)]
    stop = _heaviest_arc(column, index)
    start = int(column.items[stop["source"]]["state"]["start"])
    chosen = columns[start].arcs[stop["detail"]]
    return [
        ("children", start, chosen["source"], depth),
        ("node", chosen["child"], depth, NONE),
        ("children", position, stop["source"], depth + 1),
    ]


def _with_skipped_words(nodes: list[tuple[int, int, int]], end: int) -> tuple[Array, Array]:
    """A word that no analysis could read stands under an unknown tag, beside the word before it."""
    whole, position = [nodes[0][:2]], HISTORY
    positions = [at for _, _, at in nodes if at != NONE] + [end]
    following = iter(positions)
    whole += [(UNKNOWN_TAG, 1)] * (next(following) - position)
    for symbol, depth, position in nodes[1:]:
        whole.append((symbol, depth))
        if position != NONE:
            whole += [(UNKNOWN_TAG, depth)] * (next(following) - position - 1)
    symbols, depths = np.array(whole, np.int32).T.copy()
    return symbols, depths
