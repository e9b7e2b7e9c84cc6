"""Telling users what a file is, when it was given as text and is something else."""

import csv
import re

from treelet_lm.corpus.conll_repairs import COLUMNS_COMMENT
from treelet_lm.corpus.records import JSON_START
from treelet_lm.corpus.tables import number_in
from treelet_lm.errors import InputError

TREE_START = re.compile(
    r"""\s*+ (?: \( (?:ROOT|TOP|S1|\ ?\(S[-\w]*) \s*$      # the first line of an indented tree
               | \#\ treelet-lm\ transforms=               # the header of what parse writes
               | (?: \( [-A-Z0-9=]*+ \s*+ ){3} )             # three brackets that open in a row""",
    re.VERBOSE,
)
_CONLL_WORD = re.compile(r"1(?:-\d+)?(?:\t[^\t]+){5}\t(?:\d+|_)(?:\t[^\t]+){3}")
_JSON_STRINGS = re.compile(r'\s*\[\s*"[^"\n]*"\s*,\s*"')
_COLUMN_NAME = re.compile(r"\s*(?:[^\W\d][^\s.?!]*(?:[ .][^\s.?!]+){0,3}|#)?\s*")
_LINES_JUDGED = 50
_LONGEST_ROW = 10_000  # characters
_MOST_TITLE_ROWS = 4
_TAKE_WORDS = "give --input-format trees to take its words"
_TAKE_COLUMN = "name the text with --column NAME where the command has that flag, give the sentences alone"


def refuse_other_content(name: str, first_line: int, lines: list[str]) -> None:
    """Raise an error if a text starts as a treebank or a table does. `lines[0]` is not blank."""
    if found := other_content(lines):
        raise InputError(
            f"{name}, line {first_line}: this looks like {found}, or --input-format text to take it as it is"
        )


def other_content(lines: list[str]) -> str | None:
    """What a file that starts with these lines is, and what to do, unless it is text."""
    head = [line[:_LONGEST_ROW] for line in lines[:_LINES_JUDGED] if line.strip()] or [""]
    if TREE_START.match(head[0]):
        return f"a treebank; {_TAKE_WORDS}"
    first_word = next((line for line in head if not line.startswith("#")), "")
    if _CONLL_WORD.fullmatch(first_word) or COLUMNS_COMMENT.match(head[0].encode()):
        return f"CoNLL-U; {_TAKE_WORDS}"
    if JSON_START.search(top := "\n".join(head[:3])) or _JSON_STRINGS.match(top):
        return f"JSON; {_TAKE_COLUMN}"
    for delimiter, kind in (("\t", "tabs"), (",", "commas"), (";", "semicolons")):
        if first_row := _first_row(head, delimiter):
            return f"a table, with {kind} between its columns ({', '.join(first_row):.80}); {_TAKE_COLUMN}"
    return None


def _first_row(lines: list[str], delimiter: str) -> list[str] | None:
    """If the lines are a table: rows of several cells, under names or with a column of numbers."""
    if sum(delimiter in line for line in lines) < 2:
        return None
    rows = list(csv.reader((line.replace("\r", " ") for line in lines), delimiter=delimiter))
    rows = [row for row in rows if any(map(str.strip, row))]
    titles = next((at for at, row in enumerate(rows) if sum(bool(cell.strip()) for cell in row) > 1), len(rows))
    if titles > _MOST_TITLE_ROWS or len(rows) < titles + 2:
        return None
    first, *body = rows[titles:]
    full = [row for row in body if len(row) == len(first)]
    if len(full) < 0.8 * len(body):
        return None
    has_names = all(map(_COLUMN_NAME.fullmatch, first))
    numbers = (sum(number_in(cell.strip()) is not None for cell in column) for column in zip(*full, strict=True))
    has_numbers = max(numbers) > len(full) / 2
    # In prose a space follows a comma, unless it stands within a number.
    is_prose = delimiter != "\t" and any(cell.startswith(" ") or re.match(r"\d{3}\b", cell) for cell in first[1:])
    return first if has_names + has_numbers + (not is_prose) >= 2 else None
