"""The state of a node that is being generated: all that a context can read.

P is the node itself: a phrase whose children are being chosen, or a tag whose word is. A word is held as its
position in the sentence, so a state is small and means the same in every tree that reaches it.
"""

from typing import Any

import numpy as np

# The clause around P. It is inherited, and P's own children may then change it.
OF_CLAUSE = ("subject", "filler", "negation")
# What P is handed by the phrase above it.
INHERITED = (
    "parent",
    "grandparent",
    "left",  # P's left sibling
    "parent_left",
    "right",  # P's right sibling, where siblings are chosen first
    "rule",  # a hash of the whole rule above P and of P's place in it, where siblings are chosen first
    "role",  # the parent's `step` when it chose P
    "parent_start",
    "left_start",
    "governor",  # the `head` of the nearest phrase above that has one
    *OF_CLAUSE,
)
# What P knows of its earlier children.
OF_CHILDREN = (
    "step",
    "stage",  # P's bare category and `step`, as one number
    "child_1",  # the latest child
    "child_2",
    "child_3",
    "child_start",  # where the latest child starts
    "head",  # the latest child that is a word with P's head mark; under the head-outward order, P's head word
    "first_child",
)
# Under the head-outward order, what a phrase's choices and its modifiers' head words know of its head.
OF_HEAD = ("head_child", "distance")
POSITIONS = ("parent_start", "left_start", "governor", "negation", "start", "now", "child_start", "head")

# `start` is the position of P's first word, and `now` that of the first word which is not yet generated.
SLOTS = (*INHERITED, "symbol", "start", "now", *OF_CHILDREN, *OF_HEAD)
STATE = np.dtype([(name, np.int32) for name in SLOTS])
State = Any  # one element of an array of STATE; compiled code changes it in place

# What the steps copy, as pairs of source and destination: into the next state of the same phrase, or into a child's.
ADVANCED_TO = [("child_1", "child_2"), ("child_2", "child_3"), ("step", "stage"), ("subject", "filler")]
HANDED_TO = [
    ("symbol", "parent"),
    ("parent", "grandparent"),
    ("left", "parent_left"),
    ("child_1", "left"),
    ("child_start", "left_start"),
    ("step", "role"),
    ("start", "parent_start"),
    ("head", "governor"),
    *((name, name) for name in ("governor", *OF_CLAUSE)),
]

NOWHERE = 1 << 30  # the position of a word that does not exist
# The values of `step` and `role`: no child yet; one child; more. AFTER_MARK is added once a child's own label has
# P's head mark. The first pass has a looser notion of its own, `anchors`.
FIRST, SECOND, LATER, AFTER_MARK = 1, 2, 3, 2
STEPS = LATER + AFTER_MARK
# The values of `distance`: the head child is being chosen; or a modifier on the left, with nothing between it and the
# head word, with words, or with a verb. ON_RIGHT is added on the other side.
AT_HEAD, ADJACENT, APART, BEYOND_VERB, ON_RIGHT = 1, 2, 3, 4, 3
DISTANCES = BEYOND_VERB + ON_RIGHT
RULE_HASHES = 1 << 31  # `rule` lies below this


def slots_behind(phrase_slots: set[str], word_slots: set[str]) -> set[str]:
    """The slots of a phrase that can still matter, given those that the events of phrases and of words read.

    A slot matters if it is read, or if a step copies it to one that matters. Two phrases that agree on all of
    these have the same future, so a chart may merge them.
    """
    needed: set[str] = set()
    more = phrase_slots | {slot for slot, below in HANDED_TO if below in word_slots}
    while more - needed:
        needed |= more
        more = {source for source, destination in HANDED_TO + ADVANCED_TO if destination in needed}
    return needed
