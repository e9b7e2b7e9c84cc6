"""Penn Treebank tokens from raw, Penn-tokenised or Moses-tokenised text, by a language's lists.

Each run of characters between spaces is cut up on its own, and the result is cached. Only full stops need the
rest of the line.
"""

import functools
import re
from collections.abc import Callable
from itertools import pairwise
from typing import Literal

from treelet_lm.language.abbreviations import any_of, is_abbreviation, is_initialism, may_be_abbreviation, run_ons
from treelet_lm.language.language import Text
from treelet_lm.language.normalise import normalise
from treelet_lm.language.plain import has_capitals, plain, split_tokens, with_plain_spaces
from treelet_lm.language.quotes import QUOTES, leaning, with_paired_apostrophes

Style = Literal["classic", "revised", "learned"]
_Pieces = tuple[tuple[str, ...], tuple[int, ...]]

_LONGEST_CACHED = 50
_MOSES_APOSTROPHE = re.compile(r" &apos;(?<=\w &apos;)(?=[^\W\d])")
_SPACED_DOTS = re.compile(r"\.(?<!\.\.) \. \.(?!\.)")

_SYMBOLS = "$¢£¥€₹₩₽%§©®™\u2600-\u27bf\U0001f300-\U0001faff"
_LETTER = rf"""[^\s.,;:!?¡¿'"`()\[\]{{}}<>&#{_SYMBOLS}“”„‟«»‘‚‛‹›…\u2013-\u2015-]"""
_JOINT = r"\.?[-'&\u2013]|[.‘`#]|%-|(?<=\d)[,:](?=\d)|\u00a0"
_PIECE = rf"""
    (?:https?|ftp)://[^\s"<>()\[\]“”]*[\w/]
    | <(?:unk|UNK|/?s)>
    | (?i:'(?:ELISIONS|\d\ds?))(?!{_LETTER}|')
    | [A-Z]{{1,3}}\$
    | (?:^[-.\u2013]|\#(?!\d))?
      {_LETTER}++ (?>(?:(?:{_JOINT}){_LETTER}++)*)
      (?:\.(?!\.\.)|[-\#](?![-\w]))?
    | \.{{2,}} | -{{2,}} | `` | ''(?!'(?!')) | [<>]=
    | \S (?>(?:[\ufe0f\U0001f3fb-\U0001f3ff]|\u200d\S)*)
"""
_ESCAPED_BRACKET = re.compile(r"-[LR][RSC]B-", re.IGNORECASE)
_REVISED_BREAK = re.compile(r"(?<=[^-/\\])([-\u2013]|\\?/)(?=[^-/])")
_UNBROKEN = re.compile(r"@|://|^www\.|\.(?:com|org|net|gov|edu)\b|\b\d{3}-\d{4}$|^[\d\\/]+$|^(?:uh|mm)-")

_CLOSERS = {*QUOTES, "-RRB-", "-RSB-", "-RCB-"}


class _Patterns:
    def __init__(self, rules: Text) -> None:
        self.piece = re.compile(_PIECE.replace("ELISIONS", any_of(rules.elisions)), re.VERBOSE)
        self.clitic = re.compile(rf"(?<=.)(?:{any_of(rules.clitics)})$", re.IGNORECASE)
        parts = [clitic.partition("'") for clitic in sorted(rules.clitics)]
        within = "".join(rf"(?<={re.escape(first)} )'(?={re.escape(last)}\b)|" for first, _, last in parts if first)
        endings = any_of(last for *_, last in parts)
        loose = rf" (?:{within}(?<=\b[odl] )'(?=[a-z]{{3}})|' (?=(?:{endings})(?: (?!')|$)))"
        self.loose_apostrophe = re.compile(loose, re.IGNORECASE)  # as in `won 't`, `O 'Neil` and `shan ' t`
        spellings = (str.lower, str.title, str.upper)
        # By spelling, where the word is cut.
        self.fused = {spell(word.replace("|", "")): word.find("|") for word in rules.fused for spell in spellings}


_patterns = functools.lru_cache(maxsize=16)(_Patterns)


def penn_tokens(line: str, revised: bool, is_known: Callable[[str], bool], rules: Text) -> list[str]:
    """The tokens of a line, normalised but for its quotes. The `revised` style splits `well-known` at its hyphen."""
    fused = _patterns(rules).fused
    tokens: list[str] = []
    dotted: list[int] = []
    for chunk in split_tokens(_plain(line, is_known, rules)):
        if chunk.isalnum() and chunk.isascii() and chunk not in fused:
            tokens.append(chunk)
            continue
        pieces, stops = (_pieces if len(chunk) < _LONGEST_CACHED else _pieces.__wrapped__)(rules, chunk, revised)
        dotted += [len(tokens) + stop for stop in stops]
        tokens += pieces
    if dotted:
        tokens = _with_stops_split(tokens, dotted, revised, has_capitals(line), rules)
    return with_paired_apostrophes(tokens) if "&apos;" in line else tokens


def _plain(line: str, is_known: Callable[[str], bool], rules: Text) -> str:
    """Undo what Moses's tokeniser and hasty typing do to a line."""
    line = with_plain_spaces(plain(_MOSES_APOSTROPHE.sub("'", line) if "&apos;" in line else line), is_known)
    if " '" in line:
        line = _patterns(rules).loose_apostrophe.sub("'", line)
    if cuts := [match.end() for match in run_ons(line)]:
        line = " ".join(line[begin:end] for begin, end in pairwise([0, *cuts, None]))
    return _SPACED_DOTS.sub(" ... ", line) if ". ." in line else line


@functools.lru_cache(maxsize=1 << 16)
def _pieces(rules: Text, chunk: str, revised: bool) -> _Pieces:
    """The tokens of text without spaces, and which of them are words that still end in a stop."""
    if _ESCAPED_BRACKET.search(chunk):
        return (normalise(chunk),), ()
    pieces = [part for piece in _patterns(rules).piece.findall(chunk) for part in _split_word(piece, revised, rules)]
    pieces = [piece if piece in QUOTES else normalise(piece) for piece in leaning(pieces)]
    return tuple(pieces), tuple(at for at, piece in enumerate(pieces) if piece[-1] == "." and piece.strip("."))


def _split_word(word: str, revised: bool, rules: Text) -> list[str]:
    stem, patterns = word.removesuffix("."), _patterns(rules)
    endings: list[str] = []
    while len(endings) < 3 and (clitic := patterns.clitic.search(stem, max(len(stem) - 8, 0))):
        stem = stem[: clitic.start()]
        endings.insert(0, clitic[0])
    if (cut := patterns.fused.get(stem.lower(), 0)) > 0:
        stem, endings = stem[:cut], [stem[cut:], *endings]
    if not endings:
        stem = word
    elif word.endswith("."):
        endings.append(".")
    return (split_compound(stem, rules) if revised else [stem]) + endings


def split_compound(word: str, rules: Text) -> list[str]:
    """A word as the revised style has it: `well - known` and `and / or`, but `e-mail` and `1/2`."""
    parts = _REVISED_BREAK.split(word)
    if len(parts) == 1 or _UNBROKEN.search(word.removesuffix(".")):
        return [word]
    groups = [[parts[0]]]
    for before, mark, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
        is_prefix = len(groups[-1]) == 1 and before.lower() in rules.prefixes and (len(before) > 1 or len(groups) == 1)
        if mark == "-" and (is_prefix or after.lower().removesuffix(".") in rules.suffixes):
            groups[-1] += mark, after
        else:
            groups += [mark], [after]
    return ["".join(group) for group in groups]


def _with_stops_split(tokens: list[str], dotted: list[int], revised: bool, cased: bool, rules: Text) -> list[str]:
    last = len(tokens) - 1
    while tokens[last] in _CLOSERS:
        last -= 1
    result: list[str] = []
    done = 0
    for at in dotted:
        word, stem = tokens[at], tokens[at][:-1]
        if at == last:
            # One stop may both shorten a word and end the sentence; then it is written twice.
            shortens = is_initialism(stem) or (revised and len(stem) > 1 and is_abbreviation(stem, "", rules))
            bracketed = shortens and tokens[at + 1 : at + 2] == ["-RRB-"]
            split = [word] if bracketed else [word if shortens else stem, "."]
        else:
            following = tokens[at + 1]
            keeps = (
                following in (".", ",", ";", ":", "?", "!", "'s", "-")
                or is_abbreviation(stem, following, rules)
                or (at == 0 and stem.replace(".", "").isdigit())  # the number of a list item
                or (cased and following[0].islower() and may_be_abbreviation(stem))
            )
            split = [word] if keeps else [stem, "."]
        result += tokens[done:at] + split
        done = at + 1
    return result + tokens[done:]
