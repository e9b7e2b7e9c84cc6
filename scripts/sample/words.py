"""English inflection, and brackets in Penn's style."""

import re

_PLURALS = {
    "child": "children",
    "fisherman": "fishermen",
    "goose": "geese",
    "man": "men",
    "mouse": "mice",
    "woman": "women",
    "piano": "pianos",
    "radio": "radios",
}
# base, past and, where it differs, past participle
_IRREGULAR_VERBS = """
    begin began begun, break broke broken, build built, buy bought, catch caught, cut cut, draw drew drawn,
    drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, find found,
    fly flew flown, forget forgot forgotten, give gave given, grow grew grown, hang hung, hear heard,
    hide hid hidden, keep kept, know knew known, lead led, leave left, lose lost, make made, meet met,
    pay paid, put put, read read, rise rose risen, run ran run, say said, see saw seen, sell sold, send sent,
    sing sang sung, sit sat, sleep slept, speak spoke spoken, steal stole stolen, swim swam swum,
    teach taught, tell told, think thought, throw threw thrown, wear wore worn, win won, write wrote written
"""
_PASTS = {forms[0]: forms[1:] for forms in map(str.split, _IRREGULAR_VERBS.split(","))}
_DOUBLES_ITS_CONSONANT = re.compile(r"(^[^aeiou]*[aeiou][^aeiouwxy]|begin|forget)$")
_WORD = re.compile(r"\((?!-NONE-|``)\S+ ([^()\s]+)\)")


def node(label: str, *children: str) -> str:
    """A phrase or a preterminal. Empty strings stand for children that are left out."""
    return f"({label} {' '.join(filter(None, children))})"


def trace(label: str, null: str) -> str:
    return node(label, node("-NONE-", null))


def plural(noun: str) -> str:
    return _PLURALS.get(noun) or _with_s(re.sub(r"(?<=[alr])f$", "ve", noun))


def verb(base: str, tag: str) -> str:
    """The preterminal for this form of a verb other than be, do and have."""
    stem = base + base[-1] if _DOUBLES_ITS_CONSONANT.search(base) else re.sub(r"(?<!e)e$", "", base)
    pasts = _PASTS.get(base) or [re.sub(r"(?<![aeiou])y$", "i", stem) + "ed"]
    forms = {"VBZ": _with_s(base), "VBG": stem + "ing", "VBD": pasts[0], "VBN": pasts[-1]}
    return node(tag, forms.get(tag, base))


def capitalised(tree: str) -> str:
    first = _WORD.search(tree)
    assert first
    return tree[: first.start(1)] + first[1][0].upper() + tree[first.start(1) + 1 :]


def with_articles_fitted(tree: str) -> str:
    return re.sub(r"(?<=\(DT [aA])(?=\) (?:\(\S+ )+(?:[aeio]|u(?!ni)|ho(?:ur|nest)))", "n", tree)


def _with_s(word: str) -> str:
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if re.search(r"(s|x|ch|sh|o)$", word) else "s")
