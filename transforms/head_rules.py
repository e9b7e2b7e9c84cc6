"""Which word heads each phrase, by the rules in Collins's thesis (1999, appendix A).

A rule is a list of searches through a phrase's children, each from the left or from the right. The first
search that finds a child gives the head. `A B` looks for an A and failing that a B; `A|B` takes whichever
comes first. Where all fail, the head is the first child in the last search's direction.

Our additions: punctuation is that last resort only where there is nothing else; NML and NX are searched as
NP is; and the categories in `_COUNTS_AS` stand for older ones.
"""

import functools

import numpy as np

from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import lean
from treelet_lm.transforms.nodes import PUNCTUATION, bare_categories
from treelet_lm.trees import Trees

_NOUN_PHRASE = "right NN|NNP|NNPS|NNS|NX|POS|JJR; left NP; right $|ADJP|PRN CD JJ|JJS|RB|QP"
_RULES = {
    "ADJP": "left NNS QP NN $ ADVP JJ VBN VBG ADJP JJR NP JJS DT FW RBR RBS SBAR RB",
    "ADVP": "right RB RBR RBS FW ADVP TO CD JJR JJ IN NP JJS NN",
    "CONJP": "right CC RB IN",
    "FRAG": "right",
    "INTJ": "left",
    "LST": "right LS :",
    "NAC": "left NN NNS NNP NNPS NP NAC EX $ CD QP PRP VBG JJ JJS JJR ADJP FW",
    "NP": _NOUN_PHRASE,
    "NX": _NOUN_PHRASE,
    "PP": "right IN TO VBG VBN RP FW",
    "PRN": "left",
    "PRT": "right RP",
    "QP": "left $ IN NNS NN JJ RB DT CD NCD QP JJR JJS",
    "RRC": "right VP NP ADVP ADJP PP",
    "S": "left TO IN VP S SBAR ADJP UCP NP",
    "SBAR": "left WHNP WHPP WHADVP WHADJP IN DT S SQ SINV SBAR FRAG",
    "SBARQ": "left SQ S SINV SBARQ FRAG",
    "SINV": "left VBZ VBD VBP VB MD VP S SINV ADJP NP",
    "SQ": "left VBZ VBD VBP VB MD VP SQ",
    "UCP": "right",
    "VP": "left TO VBD VBN MD VBZ VB VBG VBP VP ADJP NN NNS NP",
    "WHADJP": "left CC WRB JJ ADJP",
    "WHADVP": "right CC WRB",
    "WHNP": "left WDT WP WP$ WHADJP WHPP WHNP",
    "WHPP": "right IN TO FW",
}
_COUNTS_AS = {"NNT": "NN", "NNTS": "NNS", "AUX": "VBZ", "AUXG": "VBG", "NML": "NX", "JJP": "ADJP"}

_CATEGORIES = sorted(
    {*_RULES, *PUNCTUATION, *" ".join(_RULES.values()).replace("|", " ").replace(";", " ").split()} - {"left", "right"}
)
_IDS = {name: index for index, name in enumerate(_CATEGORIES)}
_OTHER = len(_CATEGORIES)
_CC = _IDS["CC"]
_IS_PUNCTUATION = np.array([name in PUNCTUATION for name in _CATEGORIES] + [False])


def head_words(trees: Trees) -> Array:
    """int32 per node: the preterminal that heads it. A preterminal heads itself."""
    names, of_label = bare_categories(trees)
    kind = np.array([_IDS.get(_COUNTS_AS.get(name, name), _OTHER) for name in names], np.uint8)[of_label]
    head = np.arange(len(trees.end), dtype=np.int32)
    parents = np.flatnonzero(trees.end > head + 1)
    _percolate(parents, trees.end, trees.label, kind, _claims(), _IS_PUNCTUATION, head)
    return head


@functools.cache
def _claims() -> Array:
    """[parent, child]: a child's claim to be the head. The highest wins; odd ones also win ties."""
    claims = np.empty((_OTHER + 1, _OTHER + 1), np.int32)
    for parent, name in enumerate([*_CATEGORIES, None]):
        searches = [search.split() for search in _RULES.get(name or "", "left").split(";")]
        claims[parent] = np.where(_IS_PUNCTUATION, 0, 2) + (searches[-1][0] == "right")
        choices = [(direction, choice) for direction, *choices in searches for choice in choices]
        for rank, (direction, choice) in enumerate(reversed(choices), start=2):
            claims[parent, [_IDS[child] for child in choice.split("|")]] = 2 * rank + (direction == "right")
    return claims


@lean
def _percolate(
    parents: Array, end: Array, label: Array, kind: Array, claims: Array, is_punctuation: Array, head: Array
) -> None:
    for parent in parents[::-1]:
        parent_kind = kind[np.uint32(label[parent])]
        best, chosen, conjunct, previous = -1, -1, -1, -1
        child = parent + 1
        while child < end[parent]:
            child_kind = kind[np.uint32(label[np.uint32(child)])]
            claim = claims[parent_kind, child_kind]
            if claim + (claim & 1) > best:
                # In `X CC head`, the head moves to X.
                best, chosen = claim, conjunct if conjunct >= 0 else child
            conjunct = previous if child_kind == _CC else -1
            if not is_punctuation[child_kind]:
                previous = child
            child = end[np.uint32(child)]
        head[parent] = head[chosen]
