"""The fields that a context may be made of, as a config spells them: `P`, `cat(c-1)`, `lower(w-2)`.

A field reads one slot of an event's situation, through an optional view. P is the symbol being expanded: a
phrase when its children are generated, and a tag when its word is.
"""

import re
from typing import NamedTuple

from treelet_lm.errors import InputError

# The slots that P inherits from the rule above it.
PARENT, GRANDPARENT, LEFT, PARENT_LEFT, RIGHT, RULE, ROLE, PARENT_START, LEFT_START, GOVERNOR = range(10)
# The slots of the clause around P. They are inherited, and P's own earlier children may then change them.
SUBJECT, FILLER, NEGATION = CLAUSE_SLOTS = range(10, 13)
INHERITED = 13
# The slots of P itself and its earlier children.
SELF, START, NOW, STEP, STAGE, CHILD_1, CHILD_2, CHILD_3, CHILD_START, HEAD, FIRST_CHILD = range(INHERITED, 24)
SLOTS = 24

# The values of STEP and ROLE: no child yet; one child; more. AFTER_HEAD is added once one has P's head mark.
FIRST, SECOND, LATER, AFTER_HEAD = 1, 2, 3, 2
STEPS = LATER + AFTER_HEAD
# By position: the word; and up to it the latest noun, verb, and quote or bracket that is still open.
WORD_TRACK, NOUNS, VERBS, OPENERS = range(4)
HISTORY = 4  # how far back a field may look


class Field(NamedTuple):
    kind: str  # "symbol", "word", or what else it holds
    slot: int
    shift: int = 0  # for a word: added to the position in the slot
    track: int = WORD_TRACK
    view: str = ""


FIELDS = {
    "P": Field("symbol", SELF),
    "P'": Field("symbol", PARENT),
    "P''": Field("symbol", GRANDPARENT),
    "L": Field("symbol", LEFT),
    "L'": Field("symbol", PARENT_LEFT),
    "R": Field("symbol", RIGHT),
    "r'": Field("rule", RULE),
    "role": Field("step", ROLE),
    "step": Field("step", STEP),
    "H": Field("stage", STAGE),
    "c1": Field("symbol", FIRST_CHILD),
    "c-1": Field("symbol", CHILD_1),
    "c-2": Field("symbol", CHILD_2),
    "c-3": Field("symbol", CHILD_3),
    **{f"w-{back}": Field("word", NOW, -back) for back in range(1, HISTORY + 1)},
    "noun": Field("word", NOW, -1, NOUNS),
    "verb": Field("word", NOW, -1, VERBS),
    "open": Field("word", NOW, -1, OPENERS),
    "head": Field("word", HEAD),
    "governor": Field("word", GOVERNOR),
    "subject": Field("symbol", SUBJECT),
    "filler": Field("symbol", FILLER),
    "negation": Field("word", NEGATION),
    "first[P]": Field("word", START),
    "first[P']": Field("word", PARENT_START),
    "first[L]": Field("word", LEFT_START),
    "first[c-1]": Field("word", CHILD_START),
    "before[P]": Field("word", START, -1),
    "before[P']": Field("word", PARENT_START, -1),
}
VIEWS = {"cat": "symbol", "mark": "symbol", "lower": "word", "tag": "word", "class": "word", "group": "word"}

CHILD_SLOTS = {STEP, STAGE, CHILD_1, CHILD_2, CHILD_3, CHILD_START, HEAD, FIRST_CHILD}
LATER_SIBLING_SLOTS = {RIGHT, RULE}
# A child's slot, and the inherited slot of its parent that it may be copied from.
HANDED_ON = {GRANDPARENT: PARENT, PARENT_LEFT: LEFT, GOVERNOR: GOVERNOR} | {slot: slot for slot in CLAUSE_SLOTS}


def field_named(name: str) -> Field:
    viewed = re.fullmatch(r"(\w+)\((.+)\)", name)
    view, base = viewed.groups() if viewed else ("", name)
    if base not in FIELDS:
        raise InputError(f"there is no context field {base}; the fields are {', '.join(FIELDS)}")
    if view and VIEWS.get(view) != FIELDS[base].kind:
        fitting = [other for other, kind in VIEWS.items() if kind == FIELDS[base].kind]
        raise InputError(f"{view}() does not apply to {base}, which takes {', '.join(fitting) or 'no view'}")
    return FIELDS[base]._replace(view=view)
