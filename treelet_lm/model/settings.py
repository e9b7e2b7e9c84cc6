"""How a sentence is to be scored."""

from dataclasses import dataclass

from treelet_lm.config import DEFAULT_MIX
from treelet_lm.errors import InputError

METHODS = ("forest", "kbest", "sample", "given")
SCORING_BEAM, PARSING_BEAM = 3e-4, 3e-3


@dataclass(frozen=True)
class Settings:
    method: str = "forest"
    k: int = 1000  # trees, for kbest and sample
    beam: float = SCORING_BEAM  # for forest: the least posterior probability of a rule that it keeps
    mix: str = DEFAULT_MIX
    tokenized: bool = False  # split text on spaces and change nothing
    seed: int = 0  # for sample

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"there is no method {self.method!r}; choose from {', '.join(METHODS)}")
        if self.k < 1:
            raise InputError("k must be at least 1")
        if not 0 < self.beam < 1:
            raise InputError("the beam is a probability, and must lie between 0 and 1")
