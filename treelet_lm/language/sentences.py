"""Splitting a paragraph into sentences, by rule. In doubt it does not split."""

import functools
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from treelet_lm.language.abbreviations import any_of, is_abbreviation, may_be_abbreviation, run_ons
from treelet_lm.language.language import Text, shipped
from treelet_lm.language.plain import decoded, has_capitals

_EMOTICON = r"(?:[:;=]-?[()DP]+|[\u2600-\u27bf\U0001f300-\U0001faff\ufe0f]+)(?!\S)"
_CLOSERS = rf"""
    (?P<closers>(?>(?:
        ["'”’»«“‘›‹)\]」』）》] | \[\d{{1,3}}\] | \ (?:\[|-LSB-)\ \d{{1,3}}\ (?:\]|-RSB-)
        | \s(?:''|'|[”’»)\]」』）》]|-RRB-|-RSB-|-rrb-)(?!\S) | \ ?{_EMOTICON}
    )*))
"""
# A wide stop needs no space after it, unless it is inside a quotation and the sentence goes on.
_UNSPACED = r"(?<=[。！？．｡])|(?<=[」』”])[「『“]|(?<=[\u3040-\u9fff][.?!])[\u3040-\u9fff]"
# What parts two sentences with no stop between them: the first ends where the match does.
_BREAK = re.compile(
    rf"""
    (?=[-=_*~<>:;\n\u2600-\u27bf\U0001f300-\U0001faff]) (?:
        </s>(?=\s*+<s>)
        | \n[^\S\n]*+\n
        | (?P<rule>(?<!\S)[-=_*~]{{4,}}+(?!\S))
        | (?:(?<=\ ){_EMOTICON} | (?P<address>>) | ://[^\s:]++(?<![,;]))(?=\s++(?:[A-Z]|\d++/))
    )
    """,
    re.VERBOSE,
)
_ADDRESS = re.compile(r"<[^\s<>@]+@[^\s<>@]+>$")
_LONE_QUOTE = re.compile(r' "(?!\S)(?: [)\]](?!\S))?')
_OPENERS = r"""(?>(?:[\s"'`“”‘«„‚»‹›「『（《¿¡(\[*•$£€#—–~>+-](?!(?i:[LR][RSC]B-))|(?i:-L[RSC]B-)){0,12})"""
_NEXT_WORD = re.compile(rf"\s*+{_OPENERS}(?!\d++[ .)\]]*+$)(?P<word>\w+)(?P<stop>\.?)")
_SHORT_ASIDE = re.compile(r"\((?<![:;=]\()[^()]{1,200}+(?<![:;=])(?<![:;]-)\)|-LRB- (?>(?:(?!-[LR]RB-).){1,200})-RRB-")
_BEFORE_WORD = "\"'`“”‘«„‚»‹›([{"


class _Patterns:
    def __init__(self, rules: Text) -> None:
        stops = "[.?!…" + re.escape("".join(sorted(rules.stops))) + "]"
        end = rf"(?P<stop>{stops}(?<!{stops}.){stops}*+(?>(?:\ \.(?!\w)){{0,8}})) {_CLOSERS} (?=\s|{_UNSPACED})"
        self.end = re.compile(end, re.VERBOSE)
        self.speaker = re.compile(rf"\s+(?:[A-Z][\w.]*+ ){{0,3}}(?:{any_of(rules.speech_verbs)})\b")
        self.sign_off = re.compile(rf"(?:^|(?<=\W ))(?=[A-Z])(?:\w+ )?(?i:{any_of(rules.sign_offs)}),(?= [A-Z])")
        self.label = re.compile(rf"(?:<s> ?)?(?:(?:{any_of(rules.captions)}) )?[\d.]+")  # of a list item or a caption


_patterns = functools.lru_cache(maxsize=16)(_Patterns)


def split_sentences(paragraph: str, rules: Text | None = None) -> list[str]:
    """The sentences of raw or tokenised text, each spelled as it came. The default rules are English."""
    rules = rules or shipped().text
    text, places = decoded(paragraph)
    cuts = [0]
    for end in sorted({*_after_stops(text, rules), *_without_stops(text, rules)}):
        here, there = places[bisect_right(places, (end, len(paragraph))) - 1]
        cuts.append(there + end - here)
    return [piece for begin, end in pairwise([*cuts, None]) if (piece := paragraph[begin:end].strip())]


def _after_stops(text: str, rules: Text) -> Iterator[int]:
    """Where sentences end with a stop and white space."""
    ends = list(_patterns(rules).end.finditer(text))
    if not ends:
        return
    cased = has_capitals(text)
    asides = {at for aside in _SHORT_ASIDE.finditer(text) for at in range(*aside.span())}
    begin = quotes = counted = 0
    for match in ends:
        end = match.end()
        quotes += text.count('"', counted, end)
        counted = end
        if quotes % 2 and (closing := _LONE_QUOTE.match(text, end)):
            end = closing.end()
        if end not in asides and _ends_sentence(text, begin, match, end, cased, rules):
            yield (begin := end)


def _without_stops(text: str, rules: Text) -> Iterator[int]:
    """Where text shows an end otherwise: `left.Then`, a smiley, a blank or ruled line, an address, a sign-off."""
    for match in run_ons(text):
        if not is_abbreviation(match["word"], "", rules):
            yield match.end()
    for match in _BREAK.finditer(text):
        if match["rule"]:
            yield from match.span()
        elif match["address"] is None or _ADDRESS.search(text[max(match.end() - 80, 0) : match.end()]):
            yield match.end()
    if any(f"{word[1:]}," in text for word in rules.sign_offs):
        yield from (match.end() for match in _patterns(rules).sign_off.finditer(text))


def _ends_sentence(text: str, begin: int, match: re.Match[str], end: int, cased: bool, rules: Text) -> bool:
    following = _NEXT_WORD.match(text, end)
    before = text[max(begin, match.start() - 60) : match.start()]
    if not following or not before.strip():
        return False
    word, stop, is_closed = following["word"], match["stop"], end > match.end("stop")
    stem = before.split()[-1].lstrip(_BEFORE_WORD)
    is_starter = word in rules.starters and not following["stop"]
    is_lower = cased and word[0].islower() and word == word.lower()
    is_whole = len(word) > 1 or word in "aiu" or not word.isascii()  # and no letter of a list
    is_bare = not is_closed and following[0].lstrip().startswith(word) and is_whole
    if is_lower and not (is_bare and rules.lower_case_starts):  # after speech, an aside or a dash, the sentence goes on
        return False
    if stop[-1] in rules.stops:
        return True
    if "?" in stop or "!" in stop:
        has_speaker = (is_closed or is_lower) and _patterns(rules).speaker.match(text, end) is not None
        is_speech = has_speaker or (is_closed and not cased)
        is_name = stem in rules.names_with_marks or (is_lower and stem.istitle() and before.strip() != stem)
        return is_starter or not (is_speech or is_name)
    if stop != ".":  # an ellipsis, or an abbreviation and then the sentence's own stop
        return is_starter or stop == ". ." or (word[0].isupper() and len(before.split()) > 3)
    if _patterns(rules).label.fullmatch(before.strip()):
        return False
    if before[-1].isspace():  # tokenised text, where some treebanks detach the stop of an abbreviation
        is_detached = len(stem) > 1 and is_abbreviation(stem, "", rules)
        return not is_detached or (is_starter and "-" not in following[0])
    if is_abbreviation(stem, word, rules):
        return (is_starter and stem.lower() not in rules.titles) or (is_closed and text[end - 1] in "\"”'’“«»")
    return not (is_lower and may_be_abbreviation(stem))
