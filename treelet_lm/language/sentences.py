"""Splitting a paragraph into sentences, by rule. In doubt it does not split."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from treelet_lm.language.abbreviations import LEADING, is_abbreviation, may_be_abbreviation, run_ons, words
from treelet_lm.language.plain import decoded
from treelet_lm.language.tokenise import has_capitals

_EMOTICON = r"(?:[:;=]-?[()DP]+|[\u2600-\u27bf\U0001f300-\U0001faff\ufe0f]+)(?!\S)"
_END = re.compile(
    rf"""
    (?P<stop>[.?!…](?<![.?!…].)[.?!…]*+(?>(?:\ \.(?!\w)){{0,8}}))
    (?P<closers>(?>(?:
        ["'”’»)\]] | \[\d{{1,3}}\] | \ (?:\[|-LSB-)\ \d{{1,3}}\ (?:\]|-RSB-)
        | \ (?:''|'|[”’»)\]]|-RRB-|-RSB-|-rrb-)(?!\S) | \ ?{_EMOTICON}
    )*))
    (?=\s)
    """,
    re.VERBOSE,
)
# What parts two sentences with no stop between them: the first ends where the match does.
_BREAK = re.compile(
    rf"""
    (?=[-=_*~<>:;\u2600-\u27bf\U0001f300-\U0001faff]) (?:
        </s>(?=\s*+<s>)
        | (?P<rule>(?<!\S)[-=_*~]{{4,}}+(?!\S))
        | (?:(?<=\ ){_EMOTICON} | (?P<address>>) | ://[^\s:]++(?<![,;]))(?=\s++(?:[A-Z]|\d++/))
    )
    """,
    re.VERBOSE,
)
_ADDRESS = re.compile(r"<[^\s<>@]+@[^\s<>@]+>$")
_LONE_QUOTE = re.compile(r' "(?!\S)(?: [)\]](?!\S))?')
_OPENERS = r"""(?>(?:[\s"'`“‘«¿¡(\[*•$£€#—–~>+-](?!(?i:[LR][RSC]B-))|(?i:-L[RSC]B-)){0,12})"""
_NEXT_WORD = re.compile(rf"\s*+{_OPENERS}(?!\d++[ .)\]]*+$)(?P<word>\w+)(?P<stop>\.?)")
_SPEAKER = re.compile(
    r"\s+(?:[A-Z][\w.]*+ ){0,3}(?:said|says|asked|asks|cried|shouted|replied|exclaimed|wondered|yelled)\b"
)
_SIGN_OFF = re.compile(r"(?:^|(?<=\W ))(?:(?:[A-Z]\w+ r|R)egards|(?:Yours s|S)incerely|Best wishes),(?= [A-Z])")
_SHORT_ASIDE = re.compile(r"\((?<![:;=]\()[^()]{1,200}+(?<![:;=])(?<![:;]-)\)|-LRB- (?>(?:(?!-[LR]RB-).){1,200})-RRB-")
_LABEL = re.compile(r"(?:<s> ?)?(?:Figure |Table )?[\d.]+")  # of a list item or a caption
_BEFORE_WORD = "\"'`“‘«([{"

# After an abbreviation, only words like these show that a sentence has begun.
_STARTERS = words("""
    A According After Also Although An And Another As At Because Before Both But By Despite During Each For
    From He Her Here His How However If In It Its Many Meanwhile Most My Now On Other Our Several She Since
    So Some Such That The Their Then There These They This Those Thus Today We What When Where While Why
    With Yet You
""")
_NAMES_WITH_MARKS = words("Yahoo Jeopardy E Wham Yum")


def split_sentences(paragraph: str) -> list[str]:
    """The sentences of raw or tokenised text, each spelled as it came."""
    text, places = decoded(paragraph)
    cuts = [0]
    for end in sorted({*_after_stops(text), *_without_stops(text)}):
        here, there = places[bisect_right(places, (end, len(paragraph))) - 1]
        cuts.append(there + end - here)
    return [piece for begin, end in pairwise([*cuts, None]) if (piece := paragraph[begin:end].strip())]


def _after_stops(text: str) -> Iterator[int]:
    """Where sentences end with a stop and white space."""
    ends = list(_END.finditer(text))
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
        if end not in asides and _ends_sentence(text, begin, match, end, cased):
            yield (begin := end)


def _without_stops(text: str) -> Iterator[int]:
    """Where casual text shows an end otherwise: `left.Then`, a smiley, a ruled line, an address, a sign-off."""
    for match in run_ons(text):
        if not is_abbreviation(match["word"], ""):
            yield match.end()
    for match in _BREAK.finditer(text):
        if match["rule"]:
            yield from match.span()
        elif match["address"] is None or _ADDRESS.search(text[max(match.end() - 80, 0) : match.end()]):
            yield match.end()
    if "egards," in text or "incerely," in text or "wishes," in text:
        yield from (match.end() for match in _SIGN_OFF.finditer(text))


def _ends_sentence(text: str, begin: int, match: re.Match[str], end: int, cased: bool) -> bool:
    following = _NEXT_WORD.match(text, end)
    before = text[max(begin, match.start() - 60) : match.start()]
    if not following or not before.strip():
        return False
    word, stop, is_closed = following["word"], match["stop"], end > match.end("stop")
    stem = before.split()[-1].lstrip(_BEFORE_WORD)
    is_starter = word in _STARTERS and not following["stop"]
    is_lower = cased and word[0].islower() and word == word.lower()
    is_bare = not is_closed and following[0].lstrip().startswith(word) and (len(word) > 1 or word in "aiu")
    if is_lower and not is_bare:  # after speech, an aside or a dash, the sentence goes on
        return False
    if "?" in stop or "!" in stop:
        is_speech = (is_closed and not cased) or ((is_closed or is_lower) and _SPEAKER.match(text, end) is not None)
        is_name = stem in _NAMES_WITH_MARKS or (is_lower and stem.istitle() and before.strip() != stem)
        return is_starter or not (is_speech or is_name)
    if stop != ".":  # an ellipsis, or an abbreviation and then the sentence's own stop
        return is_starter or stop == ". ." or (word[0].isupper() and len(before.split()) > 3)
    if _LABEL.fullmatch(before.strip()):
        return False
    if before[-1].isspace():  # tokenised text, where some treebanks detach the stop of an abbreviation
        is_detached = len(stem) > 1 and is_abbreviation(stem, "")
        return not is_detached or (is_starter and "-" not in following[0])
    if is_abbreviation(stem, word):
        return (is_starter and stem.lower() not in LEADING) or (is_closed and text[end - 1] in "\"”'’")
    return not (is_lower and may_be_abbreviation(stem))
