"""Which quotes open and which close.

A mark's shape does not tell, since `“` opens in English and closes in German. So a quote closes one that it pairs with;
failing that, it leans towards the word that it touches. Between two spaces, only the tokens before it are looked at,
so that a sentence is spelled alike whether it is read whole or word by word.
"""

from itertools import pairwise

OPENING, CLOSING = "``", "''"
STRAIGHT, APOSTROPHE = '"', "'"

# For each mark, the other marks that it closes.
_PARTNERS = {STRAIGHT: "", "„": "", "‟": "", "“": "„", "”": "“„‟", "«": "»", "»": "«"}
_SINGLE_PARTNERS = {APOSTROPHE: "", "‚": "", "‛": "", "‘": "‚", "‹": "›", "›": "‹"}
_ALWAYS_OPEN, _CLOSE_THEMSELVES = "„‟‚‛", '"”»›'
QUOTES = frozenset((*_PARTNERS, *_SINGLE_PARTNERS, OPENING, CLOSING))

_STOPS = frozenset(".?!")
_BEFORE_OPENING = frozenset((*":([{/=-\u2013\u2014", "--"))
_BEFORE_CLOSING = frozenset((*",.?!)]…", "..."))
_AFTER_CLOSING = frozenset((*",.;:?!)]}-\u2014", "--", "'s"))


class Opens(str):
    """A quote, as it was typed, that is known to open."""


class Closes(str):
    """And one that is known to close."""


def directed(tokens: list[str], opening: str = OPENING, closing: str = CLOSING) -> list[str]:
    """With each double quote spelled as `opening` or `closing`, and each single one as a backtick or an apostrophe."""
    spelled, still_open = list(tokens), set[str]()
    for at, token in enumerate(tokens):
        if token not in QUOTES or (token == APOSTROPHE and not isinstance(token, Opens)):
            continue
        if token in (OPENING, CLOSING) and not isinstance(token, Opens):  # spelled already
            still_open = still_open | {STRAIGHT} if token == opening else still_open - {STRAIGHT}
            continue
        mark = STRAIGHT if token in (OPENING, CLOSING) else token
        partners = still_open.intersection((_PARTNERS | _SINGLE_PARTNERS)[mark])
        opens = not partners and _opens(token, tokens[at - 1] if at else "", mark in still_open)
        still_open = still_open | {mark} if opens else still_open - (partners or {mark})
        if mark in _SINGLE_PARTNERS:
            spelled[at] = "`" if opens else APOSTROPHE
        else:
            spelled[at] = opening if opens else closing
    return spelled


def _opens(quote: str, previous: str, is_open: bool) -> bool:
    if quote in _ALWAYS_OPEN or isinstance(quote, Opens | Closes):
        return quote in _ALWAYS_OPEN or isinstance(quote, Opens)
    # The quotation may have begun in an earlier sentence.
    ends_speech = previous in _STOPS or (quote != STRAIGHT and previous in (",", "，", "。", "？", "！"))
    return not (quote in _CLOSE_THEMSELVES and (is_open or ends_speech))


def leaning(pieces: list[str]) -> list[str]:
    """The tokens of text without spaces, with what that shows of its quotes."""
    if QUOTES.isdisjoint(pieces):
        return pieces
    words = [at for at, piece in enumerate(pieces) if piece in ("$", "(", "[") or any(map(str.isalnum, piece))]
    first, last = (words[0], words[-1]) if words else (len(pieces), -1)
    marked = list(pieces)
    for at, (before, piece, after) in enumerate(zip(["", *pieces], pieces, [*pieces[1:], ""], strict=False)):
        if piece not in QUOTES or piece == OPENING:
            continue
        leads_in = before in _BEFORE_OPENING or before[1:].endswith(APOSTROPHE)  # as in `l'«`
        if at and after in _AFTER_CLOSING:
            marked[at] = Closes(piece)
        elif at < last and (at < first or leads_in):
            marked[at] = Opens(piece)
        elif at > last and (before in _BEFORE_CLOSING or after in _AFTER_CLOSING or (words and not leads_in)):
            marked[at] = Closes(piece)
    return marked


def with_paired_apostrophes(tokens: list[str]) -> list[str]:
    """Moses's tokeniser parts opening quotes, closing quotes and plural possessives alike from their words."""
    marked, closing = list(tokens), -1
    for at, later in pairwise(at for at, token in enumerate(tokens) if token == APOSTROPHE):
        are_possessives = at > 0 and tokens[at - 1].endswith("s") and tokens[later - 1].endswith("s")
        if at != closing and not are_possessives:
            marked[at], closing = Opens(APOSTROPHE), later
    return marked


def directed_leaves(words: list[str]) -> list[str]:
    """A tree's words, with its straight double quotes directed. A tree is whole, so what follows may show a close.

    Stored models were trained on these spellings.
    """
    marks = [word if word in (STRAIGHT, OPENING, CLOSING) else "" for word in words]
    places = [at for at, word in enumerate(words) if word == STRAIGHT]
    for at in filter(None, places):
        following = words[at + 1] if at + 1 < len(words) else "."
        ends_speech = at == places[-1] and words[at - 1] in (",", "?", "!") and following[0].islower()
        if ends_speech or following in (*_STOPS, ","):
            marks[at] = Closes(STRAIGHT)
    return [quote or word for quote, word in zip(directed(marks), words, strict=True)]
