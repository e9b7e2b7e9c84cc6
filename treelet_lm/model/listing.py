"""Records as lines of TSV or JSON."""

import json
import re

from treelet_lm.files import FORMULA_STARTS
from treelet_lm.model.records import Record

COLUMNS = Record._fields[: Record._fields.index("sentence") + 1]

_BREAKS = re.compile("[\x00-\x1f\x7f\x85\u2028\u2029]")  # some reader ends a cell or a row at each of these


def tsv_header(with_error: bool) -> str:
    return "\t".join(COLUMNS + ("standard_error",) * with_error) + "\n"


def tsv_line(record: Record, with_error: bool) -> str:
    line, status, words, oovs, prob, unigram, slor, sentence, error, _ = record
    scores = "\t\t" if prob is None else f"{prob:.6f}\t{unigram:.6f}\t{slor:.6f}"
    last = "" if not with_error else "\t" if error is None else f"\t{error:.6f}"
    return f"{line}\t{status}\t{words}\t{oovs}\t{scores}\t{tsv_cell(sentence)}{last}\n"


def json_line(record: Record, with_error: bool) -> str:
    fields = zip(COLUMNS + ("standard_error",) * with_error, record, strict=False)
    # In ASCII if need be, since some readers end a line at U+2028.
    return json.dumps(dict(fields), ensure_ascii=not record.sentence.isprintable()) + "\n"


def tsv_cell(text: str) -> str:
    """Text that stays one cell, and that no spreadsheet takes for a formula."""
    if not text.isprintable():
        text = _BREAKS.sub(" ", text)
    text = text.strip(" ")
    if text.startswith(FORMULA_STARTS):
        return f"'{text}"
    # A reader of CSV would take a leading quote for its own, and seek the closing one on later rows.
    return '"' + text.replace('"', '""') + '"' if text.startswith('"') else text
