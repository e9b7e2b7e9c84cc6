"""The fields that a context may be made of, as a config spells them: `P`, `cat(c-1)`, `lower(w-2)`.

A field reads one slot of a node's state, through an optional view. `state.py` says what the slots hold.
"""

import re
from typing import NamedTuple

from treelet_lm.errors import InputError

# A track holds a word for each position: the word there; or up to there the latest noun, the latest verb, or the
# quote or bracket that is still open. The last holds the position itself, which is where a network's reading is found.
WORD_TRACK, NOUNS, VERBS, OPENERS, PLACES = range(5)
HISTORY = 4  # how far back a field may look


class Field(NamedTuple):
    kind: str  # "symbol", "word", or what else it holds
    slot: str
    shift: int = 0  # for a word: added to the position in the slot
    track: int = WORD_TRACK
    view: str = ""


FIELDS = {
    "P": Field("symbol", "symbol"),
    "P'": Field("symbol", "parent"),
    "P''": Field("symbol", "grandparent"),
    "L": Field("symbol", "left"),
    "L'": Field("symbol", "parent_left"),
    "R": Field("symbol", "right"),
    "r'": Field("rule", "rule"),
    "role": Field("step", "role"),
    "step": Field("step", "step"),
    "H": Field("stage", "stage"),
    "c1": Field("symbol", "first_child"),
    "c-1": Field("symbol", "child_1"),
    "c-2": Field("symbol", "child_2"),
    "c-3": Field("symbol", "child_3"),
    **{f"w-{back}": Field("word", "now", -back) for back in range(1, HISTORY + 1)},
    "noun": Field("word", "now", -1, NOUNS),
    "verb": Field("word", "now", -1, VERBS),
    "open": Field("word", "now", -1, OPENERS),
    "head": Field("word", "head"),
    "governor": Field("word", "governor"),
    "head_child": Field("symbol", "head_child"),
    "distance": Field("distance", "distance"),
    "subject": Field("symbol", "subject"),
    "filler": Field("symbol", "filler"),
    "negation": Field("word", "negation"),
    "first[P]": Field("word", "start"),
    "first[P']": Field("word", "parent_start"),
    "first[L]": Field("word", "left_start"),
    "first[c-1]": Field("word", "child_start"),
    "before[P]": Field("word", "start", -1),
    "before[P']": Field("word", "parent_start", -1),
    "reading": Field("reading", "now", -1, PLACES),
    "reading[P]": Field("reading", "start", -1, PLACES),
}
VIEWS = {"cat": "symbol", "mark": "symbol", "lower": "word", "tag": "word", "class": "word", "group": "word"}


def field_named(name: str) -> Field:
    viewed = re.fullmatch(r"(\w+)\((.+)\)", name)
    view, base = viewed.groups() if viewed else ("", name)
    if base not in FIELDS:
        raise InputError(f"there is no context field {base}; the fields are {', '.join(FIELDS)}")
    if view and VIEWS.get(view) != FIELDS[base].kind:
        fitting = [other for other, kind in VIEWS.items() if kind == FIELDS[base].kind]
        raise InputError(f"{view}() does not apply to {base}, which takes {', '.join(fitting) or 'no view'}")
    return FIELDS[base]._replace(view=view)
