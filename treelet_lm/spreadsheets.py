"""Keeping a user's words text in a file that a spreadsheet may open."""

import re

_FORMULA = re.compile(r"'*[=+@-]")


def guarded(text: str) -> str:
    """A cell that would run as a formula gets one more apostrophe in front."""
    return f"'{text}" if _FORMULA.match(text) else text
