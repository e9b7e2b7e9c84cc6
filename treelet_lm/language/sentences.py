"""Splitting a paragraph into sentences, by rule. In doubt it does not split."""

import re

from treelet_lm.language.abbreviations import LEADING, is_abbreviation, words
from treelet_lm.language.tokenise import has_capitals

_END = re.compile(
    r"""
    (?P<stop>[.?!…](?<![.?!…].)[.?!…]*+(?>(?:\ \.(?!\w)){0,8}))
    (?P<closers>(?>(?:
        ["'”’»)\]] | \[\d{1,3}\] | \ (?:\[|-LSB-)\ \d{1,3}\ (?:\]|-RSB-)
        | \ (?:''|'|[”’»)\]]|-RRB-|-RSB-|-rrb-|&apos;|&\#93;)(?!\S)
    )*))
    (?=[ \t\n\r\f\v\u00a0])
    """,
    re.VERBOSE,
)
_LONE_QUOTE = re.compile(r' (?:"|&quot;)(?!\S)(?: [)\]](?!\S))?')
_OPENERS = r"""(?>(?:[\s"'`“‘«¿¡(\[*•$£€#—–-](?!(?i:[LR][RSC]B-))|(?i:-L[RSC]B-)|&quot;|&apos;){0,12})"""
_NEXT_WORD = re.compile(rf"\s*+{_OPENERS}(?!\d++[ .)\]]*+$)(?P<word>\w+)(?P<stop>\.?)")
_SPEAKER = re.compile(
    r"\s+(?:[A-Z][\w.]*+ ){1,3}(?:said|says|asked|asks|cried|shouted|replied|exclaimed|wondered|yelled)\b"
)
_SHORT_ASIDE = re.compile(r"\([^()]{1,200}+\)|-LRB- (?>(?:(?!-[LR]RB-).){1,200})-RRB-")
_LABEL = re.compile(r"(?:Figure |Table )?[\d.]+")  # of a list item or a caption
_BEFORE_WORD = "\"'`“‘«([{"

# After an abbreviation or an ellipsis, only words like these show that a sentence has begun.
_STARTERS = words("""
    A According After Also Although An And Another As At Because Before Both But By Despite During Each For
    From He Her Here His How However If In It Its Many Meanwhile Most My Now On Other Our Several She Since
    So Some Such That The Their Then There These They This Those Thus Today We What When Where While Why
    With Yet You
""")
_NAMES_WITH_MARKS = words("Yahoo Jeopardy E Wham Yum")


def split_sentences(paragraph: str) -> list[str]:
    """The sentences of raw or tokenised text, each spelled as it came."""
    ends = list(_END.finditer(paragraph))
    sentences = []
    begin = 0
    if ends:
        cased = has_capitals(paragraph)
        asides = {at for aside in _SHORT_ASIDE.finditer(paragraph) for at in range(*aside.span())}
        quotes = counted = 0
        for match in ends:
            end = match.end()
            quotes += paragraph.count('"', counted, end) + paragraph.count("&quot;", counted, end)
            counted = end
            if quotes % 2 and (closing := _LONE_QUOTE.match(paragraph, end)):
                end = closing.end()
            if end not in asides and _ends_sentence(paragraph, begin, match, end, cased):
                sentences.append(paragraph[begin:end].strip())
                begin = end
    rest = paragraph[begin:].strip()
    return [*sentences, rest] if rest else sentences


def _ends_sentence(text: str, begin: int, match: re.Match[str], end: int, cased: bool) -> bool:
    following = _NEXT_WORD.match(text, end)
    before = text[max(begin, match.start() - 60) : match.start()]
    if not following or not before.strip():
        return False
    word, stop, is_closed = following["word"], match["stop"], end > match.end("stop")
    stem = before.split()[-1].lstrip(_BEFORE_WORD)
    is_starter = word in _STARTERS and not following["stop"]
    if cased and word[0].islower() and word == word.lower():
        return False
    if "?" in stop or "!" in stop:
        is_speech = is_closed and (not cased or _SPEAKER.match(text, end) is not None)
        return is_starter or not (is_speech or stem in _NAMES_WITH_MARKS)
    if stop != ".":  # an ellipsis, or an abbreviation and then the sentence's own stop
        return is_starter or stop == ". ."
    if _LABEL.fullmatch(before.strip()):
        return False
    if before[-1].isspace():  # tokenised text, where some treebanks detach the stop of an abbreviation
        is_detached = len(stem) > 1 and is_abbreviation(stem, "")
        return not is_detached or (is_starter and "-" not in following[0])
    if is_abbreviation(stem, word):
        return (is_starter and stem.lower() not in LEADING) or (is_closed and text[end - 1] in "\"”'’")
    return True
