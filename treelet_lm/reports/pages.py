"""The frame of every page, which makes it need no other file."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files


def fragment(body: str, *notes: str) -> str:
    """The notes, such as a legend and a signature, are text. Its styles touch nothing outside it, as in a notebook."""
    style = files(__package__).joinpath("page.css").read_text("utf-8")
    # MathJax would read the text between two dollar signs as a formula.
    return (
        f'<div class="treelet-lm tex2jax_ignore mathjax_ignore">\n<style>\n{style}</style>\n'
        f'{body}<p class="aside">{"<br>".join(map(escape, notes))}</p>\n</div>'
    )


def whole_page(title: str, fragment: str) -> str:
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n"
        "<style>:root { color-scheme: light dark; } body { margin: 1rem 1.5rem; }</style>\n"
        f"</head>\n<body>\n{fragment}\n</body>\n</html>\n"
    )


def html_table(name: str, header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: Iterable[int]) -> str:
    """The cells are HTML, and hold numbers outside `text_columns`. `name` is the table's class."""
    kinds = dict.fromkeys(text_columns, "text")

    def row(cells: Sequence[str], tag: str = "td") -> str:
        marked = (f'<{tag} class="{kinds.get(at, "number")}">{cell}</{tag}>' for at, cell in enumerate(cells))
        return f"<tr>{''.join(marked)}</tr>\n"

    return f'<div class="wide"><table class="{name}">\n{row(header, "th")}{"".join(map(row, rows))}</table></div>\n'
