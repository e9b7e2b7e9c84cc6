"""Finding the texts in a table that has a word in each row. A table that would be misread is refused."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby, pairwise

from treelet_lm.corpus.tables import Column, Table, number_in
from treelet_lm.errors import InputError
from treelet_lm.language.punctuation import is_punctuation

Text = list[int]  # its rows, in the order in which they are read

_NAME_OF_POSITION = re.compile(
    r"(?:word|token)?[\W_]*(?:pos|position|zone)|(?:word|token|w|ia)[\W_]*(?:id|idx|index|no|nr|num|number|order)",
    re.IGNORECASE,
)
_NAME_OF_TEXT = re.compile(
    r"(?:item|story|text|doc|article|passage|trial|cond|condition)[\W_]*(?:id|no|number)?", re.IGNORECASE
)
_ROWS_JUDGED = 200
_LEAST_DOUBLED = 0.4  # the share of words that equal the one before: two readers give a half, and prose next to none
_LEAST_COPIES = 1.5  # of each run of words, among the parts of a text: two readers who skip some give under 2


def texts_in(
    table: Table, column: Column, group: Sequence[Column], order: Column | None, is_several: Callable[[str], bool]
) -> list[Text]:
    """Rows are one text if they agree in every column of `group`. `is_several` tells a cell of several words."""
    words = table.cells(column)
    judged = list(filter(None, words))[:_ROWS_JUDGED]
    if not group and 2 * sum(map(is_several, judged)) > len(judged):
        raise InputError(
            f"{table.name}: most cells of {column} hold several words, and would all be read as one text. If each row "
            f"is an item, give --sentences {column} in place of --column; else name each row's text with --group"
        )
    keys, by_key = [_filled_down(table, one) for one in group], defaultdict(list)
    for row in range(len(words)):
        by_key[tuple(key[row] for key in keys)].append(row)
    texts = list(by_key.values())
    if order is not None:
        places = _places(table, order)
        texts = [sorted(text, key=places.__getitem__) for text in texts]
    _refuse_copies(table, words, texts)
    if not group or order is None:
        _refuse_several_texts(table, column, texts)
    if order is None:
        _refuse_disorder(table, words, texts)
    elif ties := [row for text in texts for before, row in pairwise(text) if places[before] == places[row]]:
        raise InputError(
            f"{table.place(ties[0])}: another row of this text has the same {order}; "
            "add a --group for the column that tells them apart"
        )
    return texts


def _filled_down(table: Table, column: Column) -> list[str]:
    """A spreadsheet saves merged cells as their value, and then blanks."""
    cells = [unicodedata.normalize("NFKC", cell) for cell in table.cells(column)]
    if "" in cells and (not cells[0] or any(cell and cell == below for cell, below in pairwise(cells))):
        raise InputError(f"{table.place(cells.index(''))}: {column} is blank, so this row is in no text; fill it in")
    for row in range(1, len(cells)):
        cells[row] = cells[row] or cells[row - 1]
    return cells


def _places(table: Table, order: Column) -> list[float]:
    numbers = list(map(number_in, table.cells(order)))
    if None in numbers:
        raise InputError(f"{table.place(numbers.index(None))}: {order} is not a number, which --order needs")
    return [number or 0.0 for number in numbers]


def _refuse_copies(table: Table, words: list[str], texts: list[Text]) -> None:
    """Each reader may have a row for each word, either next to the other readers' or in a block."""

    def runs(rows: Text) -> set[tuple[str, ...]]:
        said = [words[row] for row in rows if words[row]]
        return set(zip(said, said[1:], said[2:], strict=False))

    def copies(at: int) -> float:
        """How many times a run of three words stands, when this column parts each text."""
        apart = together = 0
        for text in texts:
            parts = defaultdict(list)
            for row in text:
                parts[table.rows[row][at]].append(row)
            found = list(map(runs, parts.values()))
            apart, together = apart + sum(map(len, found)), together + len(set().union(*found))
        return apart / together if 20 * apart > len(words) else 0.0  # a few runs may agree by chance

    most, at = max((copies(at), -at) for at in range(table.width))
    steps = [words[before] == words[row] != "" for text in texts for before, row in pairwise(text)]
    if most >= _LEAST_COPIES:
        name = table.name_of(-at)
        cause = f", once for each {name}; add --group {name}"
    elif sum(steps) > max(1, _LEAST_DOUBLED * len(steps)):
        cause = "; add a --group for the column that tells the copies apart, such as the reader's"
    else:
        return
    raise InputError(f"{table.name}: each word stands several times{cause}")


def _refuse_several_texts(table: Table, column: Column, texts: list[Text]) -> None:
    """A column with a name such as `item` tells texts apart, if the rows of each of its values stand together."""
    for at, name in enumerate(table.header):
        if not _NAME_OF_TEXT.fullmatch(name) or at == table.index_of(column):
            continue
        for text in texts:
            blocks = [cell for cell, _ in groupby(filter(None, (table.rows[row][at] for row in text)))]
            if 1 < len(blocks) == len(set(blocks)) <= len(text) / 2:
                raise InputError(
                    f"{table.name}: holds {len(blocks):,} values of {name}, which would all be read as one text; "
                    f"give --group {name}, and one for each other column that tells the texts apart"
                )


def _refuse_disorder(table: Table, words: list[str], texts: list[Text]) -> None:
    """A column gives positions if its name says so or, where none does, if it numbers the rows of each text."""
    columns = {}
    for at, cells in enumerate(zip(*table.rows, strict=True)):
        places = {row: number for row, number in enumerate(map(number_in, cells)) if number is not None}
        if 2 * len(places) > len(cells) and all(map(float.is_integer, places.values())):
            columns[table.name_of(at)] = places

    def numbers_the_rows(places: dict[int, float]) -> bool:
        in_texts = list(filter(None, ([places[row] for row in text if row in places] for text in texts)))
        is_dense = all(len(set(one)) == len(one) > 0.8 * (max(one) - min(one)) for one in in_texts)
        is_sorted_as_text = all(one == sorted(one, key=str) for one in in_texts)
        return is_dense and (min(places.values()) in (0, 1) or is_sorted_as_text)

    def first_fall(places: dict[int, float]) -> int | None:
        """The count may start again with each sentence. Some end in a mark then, though a heading does not."""
        steps = (step for text in texts for step in pairwise(filter(places.__contains__, text)))
        falls = {row: words[before] for before, row in steps if places[row] < places[before]}
        counts_in_sentences = any(word and is_punctuation(word[-1]) for word in falls.values())
        return next((row for row in falls if places[row] > 1 or not counts_in_sentences), None)

    named = {name: first_fall(places) for name, places in columns.items() if _NAME_OF_POSITION.fullmatch(name)}
    if None in named.values():
        return
    found = named or {name: first_fall(places) for name, places in columns.items() if numbers_the_rows(places)}
    for name, row in found.items():
        if row is not None:
            raise InputError(
                f"{table.place(row)}: {name} does not rise here. Give --order {name} to read the words by it, "
                "and --group for each column that tells the texts apart"
            )
