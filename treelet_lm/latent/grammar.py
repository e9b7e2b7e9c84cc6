"""A binary grammar whose symbols have hidden states.

A node arrives with a symbol A and the state x that its parent gave it. It then does two things.

1. With probability `redrawn[A, x]` it forgets x, and draws a state from `prior[A]`.
2. With probability `loose[A, x]` it takes a rule of the plain grammar, which has no states and allows any rule, and
   the children draw their states from their priors. Else it takes a rule and its children's states from `cells`.

The first smooths the states of one symbol towards each other, and the second gives every tree a probability.
"""

from typing import NamedTuple

from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.simd import vectors_of

MOST_STATES = 64  # of one symbol, so that a set of them is one int64
CELL = 8  # states of a parent that lie side by side, as one vector
NO_CHILD = 0  # the symbol of a child that a rule lacks. It has one state
UNSEEN = -1  # in place of a rule's number

load, zeros = vectors_of(CELL)


class Layout(NamedTuple):
    """Where the numbers of the rules with states lie. Most are zero, and only cells that are not are kept.

    A rule has a slot for each group of CELL states of its parent, state of its left child and state of its right.
    """

    states: Array  # int32 per symbol: how many
    first_slot: Array  # int64 per rule, and lastly the number of slots
    cell: Array  # int32 per slot. Cell 0 holds zeros


class Grammar(NamedTuple):
    """Every array is read-only."""

    layout: Layout
    cells: Array  # float32 (cells, CELL): probabilities, already multiplied by 1 - loose
    prior: Array  # float32 (symbols, MOST_STATES), as are the next two
    redrawn: Array
    loose: Array


def frozen(array: Array) -> Array:
    """Read-only, as the arrays of a model file are, so that training and scoring share compiled code."""
    array.flags.writeable = False
    return array
