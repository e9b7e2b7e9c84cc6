"""The parts of a transformed label, such as `VP-VBG^S`, `SBAR-which+G` or `IN-of`."""

import functools
import re

ROOT = "ROOT"

_PARTS = re.compile(r"(?P<category>-[^-]+-|.[^-^+]*)(?:-(?P<head>.[^^+]*))?")


@functools.lru_cache(maxsize=1 << 16)
def category(label: str) -> str:
    """The bare category: `VP` of `VP-VBG^S`, `-LRB-` of `-LRB---lrb-`."""
    parts = _PARTS.match(label)
    return parts["category"] if parts else label


def head_mark(label: str, is_tag: bool) -> str:
    """What a node would pass up as a head: `VBG` of `VP-VBG^S`, `of` of `IN-of`, `CD` of `CD-YR`.

    A phrase whose label has no head gives the empty string.
    """
    parts = _PARTS.match(label)
    head = (parts and parts["head"]) or ""
    return head if not is_tag or (head and head == head.lower()) else category(label)


@functools.lru_cache(maxsize=1 << 16)
def with_head(label: str, head: str) -> str:
    """The label with this head, in place of any that it had: `VP-VBG^S` of `VP^S` and `VBG`."""
    parts = _PARTS.match(label)
    return f"{category(label)}-{head}{label[parts.end() :] if parts else ''}"
