"""Telling users what a file is, when it was given as text and is something else."""

import csv
import re

from treelet_lm.corpus.conll_repairs import COLUMNS_COMMENT
from treelet_lm.corpus.tables import JSON_START
from treelet_lm.errors import InputError

_TREE_START = re.compile(
    r"""\s*+ (?: \( (?:ROOT|TOP|S1|\ ?\(S[-\w]*) \s*$      # the first line of an indented tree
               | \#\ treelet-lm\ transforms=               # the header of what parse writes
               | (?: \( [-A-Z0-9=]*+ \s*+ ){3} )             # three brackets that open in a row""",
    re.VERBOSE,
)
_CONLL_WORD = re.compile(r"1(?:-\d+)?(?:\t[^\t]+){5}\t(?:\d+|_)(?:\t[^\t]+){3}")
_NUMBER = re.compile(r"\s*[-+]?\d+(?:[.,]\d+)?\s*")
_COLUMN_NAME = re.compile(r"\s*(?:[^\W\d][^\s.?!]*(?:[ .][^\s.?!]+){0,3}|#)?\s*")
_LINES_JUDGED = 50
_LONGEST_ROW = 10_000  # characters
_MOST_TITLE_ROWS = 4
_AS_IT_IS = "or --input-format text to take it as it is"


def refuse_other_content(name: str, first_line: int, lines: list[str]) -> None:
    """Raise an error if a text starts as a treebank or a table does. `lines[0]` is not blank."""
    head = [line for line in lines[:_LINES_JUDGED] if line.strip()]
    where = f"{name}, line {first_line}"
    if _TREE_START.match(head[0]):
        raise InputError(
            f"{where}: this looks like a treebank; give --input-format trees to take its words, {_AS_IT_IS}"
        )
    first_word = next((line for line in head if not line.startswith("#")), "")
    if _CONLL_WORD.fullmatch(first_word) or COLUMNS_COMMENT.match(head[0].encode()):
        raise InputError(f"{where}: this looks like CoNLL-U; give --input-format trees to take its words, {_AS_IT_IS}")
    if JSON_START.search("\n".join(line[:_LONGEST_ROW] for line in head[:3])):
        raise InputError(
            f"{where}: this looks like JSON; score the text under one key with score --column NAME, "
            f"or give the sentences alone, {_AS_IT_IS}"
        )
    for delimiter, kind in (("\t", "tabs"), (",", "commas"), (";", "semicolons")):
        if first_row := _first_row([line[:_LONGEST_ROW] for line in head], delimiter):
            raise InputError(
                f"{where}: this looks like a table, with {kind} between its columns "
                f"({', '.join(first_row):.80}); score one column of it with score --column NAME, "
                f"or give the sentences alone, {_AS_IT_IS}"
            )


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
    numbers = (sum(_NUMBER.fullmatch(cell) is not None for cell in column) for column in zip(*full, strict=True))
    has_numbers = max(numbers) > len(full) / 2
    # In prose a space follows a comma, unless it stands within a number.
    is_prose = delimiter != "\t" and any(cell.startswith(" ") or re.match(r"\d{3}\b", cell) for cell in first[1:])
    return first if has_names + has_numbers + (not is_prose) >= 2 else None
