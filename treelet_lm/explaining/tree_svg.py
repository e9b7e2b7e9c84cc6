"""Trees as SVG."""

from collections.abc import Sequence
from typing import Any, NamedTuple

DEEPEST_DRAWN = 150  # svgling recurses, and browsers limit how deeply elements nest

_SMALLEST_SCALE = 0.65  # a tree shrinks this far to fit the page, and then scrolls
_RED = "#e0452f"


class Node(NamedTuple):
    label: str
    depth: int
    word: str | None  # under a tag
    note: str = ""  # written below a phrase's label or a tag's word
    is_red: bool = False


def drawn(nodes: Sequence[Node]) -> str:
    """From a tree's nodes in preorder."""
    from svgling.core import SANS, TreeLayout, TreeOptions, multiline_node

    if max(node.depth for node in nodes) > DEEPEST_DRAWN:
        return "<p>This tree is too deep to draw.</p>"

    def written(text: str, node: Node) -> Any:
        options = TreeOptions(text_color=_RED if node.is_red else "currentColor")
        return multiline_node(f"{text}\n{node.note}" if node.note else text, options=options)

    path: list[list[Any]] = [[]]  # the open phrases, each a list of its label and its children
    for node in nodes:
        tree = [written(node.label, node)] if node.word is None else [node.label, written(node.word, node)]
        path[node.depth].append(tree)
        path[node.depth + 1 :] = [tree]
    options = TreeOptions(
        font_style=SANS,
        font_size=14,
        text_color="currentColor",
        average_glyph_width=1.6,
        leaf_padding=1,
        distance_to_daughter=1.5,
    )
    svg = TreeLayout(path[0][0], options=options).get_svg()
    svg["style"] += f"; min-width: calc({svg['width']} * {_SMALLEST_SCALE})"
    return f'<div class="wide">{svg.tostring()}</div>'
