"""Writing CoNLL-U that UD's validator accepts."""

import re
import unicodedata
from typing import NamedTuple

from treelet_lm.corpus.conll_as_written import Typed, Written

NO_PARSE = "# no parse: the sentence is too long"
ANY_RELATION = "dep"

_OUTDATED = re.compile(r"global\.|rank$|log10_prob$|no parse")  # comments that spoke of other columns or trees


class Row(NamedTuple):
    """A word."""

    form: str
    tags: str  # three columns
    head: int
    relation: str


def header(written: Written, number: int, rank: int = 1) -> str:
    """The sentence's comments, with a `text`, and with its number as `sent_id` if it had none.

    A further analysis has only those two, and its rank in its id.
    """
    named = {comment.lstrip("#").partition("=")[0].strip(): comment for comment in written.comments}
    comments = {name: comment for name, comment in named.items() if not _OUTDATED.match(name)}
    identity = comments.setdefault("sent_id", f"# sent_id = {number}")
    if comments.get("text", "").partition("=")[2].split() != written.text.split():
        comments["text"] = f"# text = {written.text}"
    return _lines(list(comments.values()) if rank == 1 else [f"{identity}#{rank}", comments["text"]])


def body(forms: list[Typed], tokens: list[list[Row]]) -> str:
    """From the words of each token. With the blank line that ends a sentence."""
    lines, place = [], 1
    for (form, is_spaced), words in zip(forms, tokens, strict=True):
        misc = "_" if is_spaced else "SpaceAfter=No"
        if len(words) > 1:
            lines.append("\t".join([f"{place}-{place + len(words) - 1}", form, *"_" * 7, misc]))
            misc = "_"
        for word in words:
            lines.append(f"{place}\t{word.form}\t_\t{word.tags}\t{word.head}\t{word.relation}\t_\t{misc}")
            place += 1
    return _lines([*lines, ""])


def with_comments(ranked: list[tuple[float, str]], written: Written, number: int, scored: bool) -> str:
    """One sentence's analyses, from the score and the `body` of each. An empty sentence has no lines.

    A scorer wants every word, so if there is no analysis, the words hang from the first.
    """
    written = written.without_supplied()
    if written.forms and not ranked:
        rows = [
            [Row(form, "X\t_\t_", min(place, 1), ANY_RELATION if place else "root")]
            for place, (form, _) in enumerate(written.forms)
        ]
        return f"{NO_PARSE}\n{header(written, number)}{body(written.forms, rows)}"
    return "".join(
        header(written, number, rank) + f"# rank = {rank}\n# log10_prob = {log:.4f}\n" * scored + words
        for rank, (log, words) in enumerate(ranked, 1)
    )


def _lines(lines: list[str]) -> str:
    return unicodedata.normalize("NFC", "".join(f"{line}\n" for line in lines))
