"""From what an MT decoder writes to plain text: without its marks, factors, subwords or Moses's tokenisation."""

import html
import re
from collections.abc import Sequence

# A phrase's source span; and the factors that mark an untranslated word.
_SPAN = re.compile(r"(?<!\S)\|\d+-\d+(?:,[^|]*)?\|(?!\S)")
_UNKNOWN = re.compile(r"(?:\|UNK)+(?!\S)")
_FACTORED = re.compile(r"([^|]+)(?:\|[^|]+)+")
_SUBWORD_JOINT = re.compile(r"(?<=[^\s@])@@(?: |$)|(?<=\w) ##(?=[^\W\d])")  # of BPE, and of WordPiece
_WORD_START = "\u2581"  # of SentencePiece

_ESCAPE = re.compile(r"&(?:amp|apos|quot|lt|gt|#\d{2,3});")
_MOSES_JOINT = re.compile(r" @([-/])@ ")
# Where Moses's tokeniser cuts and the Penn Treebank's does not: times, slashes, and before an apostrophe.
_MOSES_CUT = re.compile(
    r"(?<=\d) : (?=\d)|(?:(?<=http)|(?<=https)) : / / |(?<=\w) / (?=\w)"
    r"|(?<=\w) (?=&apos;[a-z]|'(?:s|t|d|m|re|ve|ll)\b)"
)
_STOP, _LOOSE_STOP = re.compile(r"[,.?!](?!\S)"), re.compile(r" [,.?!](?!\S)")
_SPACE_BESIDE_MARK = re.compile(r" (?![^\W_])|(?<![^\W_]) ")


def whole_words(line: str) -> str:
    """Without Moses's marks or factors such as `plan|NN`, and with subwords such as `coun@@ cil` joined."""
    if "|" in line:
        line = _SPAN.sub("", line)
        factored = [_FACTORED.fullmatch(token) for token in line.split()]
        is_factored = all(factored) and (len(factored) > 1 or not any(map(str.islower, line.partition("|")[2])))
        line = " ".join(match[1] for match in factored if match) if is_factored else _UNKNOWN.sub("", line)
    if line.lstrip().startswith(_WORD_START):
        line = line.replace(" ", "").replace(_WORD_START, " ").strip()
    return _SUBWORD_JOINT.sub("", line)


def is_tokenised(lines: Sequence[str]) -> bool:
    """Whether most commas and stops have a space before them."""
    text = "\n".join(lines)
    return 2 * len(_LOOSE_STOP.findall(text)) > len(_STOP.findall(text))


def rejoined(line: str) -> str:
    """Undoes those of Moses's cuts that our tokeniser would not make, as in `8 : 00` and `and / or`."""
    return _MOSES_CUT.sub(lambda cut: cut[0].replace(" ", ""), line)


def detokenised(line: str) -> str:
    """As far as sacreBLEU can tell: it leaves `don &apos;t` as it is, which no plain reference matches."""
    return unescaped(rejoined(line))


def spelled_alike(versions: Sequence[str]) -> list[str]:
    """Versions of a segment that differ only in escapes, and in spaces beside punctuation, become the shortest.

    A tokeniser loses some of what the spaces said, such as whether a quotation mark opens, so a tokenised copy
    would otherwise not always tie with its original.
    """
    keys = [_SPACE_BESIDE_MARK.sub("", " ".join(unescaped(version).split())) for version in versions]
    shortest = {key: version for version, key in sorted(zip(versions, keys, strict=True), key=lambda one: -len(one[0]))}
    return [shortest[key] for key in keys]


def unescaped(line: str) -> str:
    """Without Moses's `&quot;`, `@-@` and their kin."""
    return _MOSES_JOINT.sub(r"\1", _ESCAPE.sub(lambda escape: html.unescape(escape[0]), line))
