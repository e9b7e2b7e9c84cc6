"""How a sentence is to be scored."""

import os
from dataclasses import dataclass, replace
from typing import Any

from treelet_lm.errors import SettingError
from treelet_lm.events.config import DEFAULT_MIX
from treelet_lm.scoring.pruning import SCORING_BEAM

METHODS = ("forest", "kbest", "sample", "given", "incremental")
SPLITS = ("auto", "lines", "sentences")
WORD_BEAM = 5e-5  # word by word, a step is tried if it promises this part of the word's probability
MAX_TREES = 100_000  # a sentence's trees are all held in memory


def check_k(k: int) -> None:
    if not 1 <= k <= MAX_TREES:
        raise SettingError(f"k must lie between 1 and {MAX_TREES:,}; the method forest sums over more trees")


@dataclass(frozen=True)
class Settings:
    method: str = "forest"
    k: int = 1000  # trees, for kbest and sample
    beam: float | None = None  # for forest and incremental: how unlikely an analysis may be, and still be kept
    mix: str = DEFAULT_MIX
    tokenized: bool = False  # cut text at white space only
    seed: int = 0  # for sample
    parser: str | None = None  # an outside parser, for kbest: a model file, benepar or benepar:NAME_OR_FOLDER
    split: str = "auto"  # "lines": a line is one sentence; "sentences": it is split; "auto": split unless tokenized
    kenlm: str | None = None  # an n-gram model to interpolate with, word by word
    interpolate: float | None = None  # its weight

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise SettingError(f"there is no method {self.method!r}; choose from {', '.join(METHODS)}")
        if self.split not in SPLITS:
            raise SettingError(f"--split is auto, lines or sentences, not {self.split!r}")
        check_k(self.k)
        if not 0 < self.chosen_beam < 1:
            raise SettingError("the beam is a probability, and must lie between 0 and 1")
        if self.parser and self.method != "kbest":
            raise SettingError(f"an outside parser gives k-best lists, so the method cannot be {self.method}")
        if (self.kenlm is None) != (self.interpolate is None):
            raise SettingError("to interpolate, give both --kenlm FILE and --interpolate W, the weight of that model")
        if self.interpolate is not None and not 0 <= self.interpolate <= 1:
            raise SettingError("--interpolate is the weight of the KenLM model, and must lie between 0 and 1")
        if self.kenlm and self.method != "incremental":
            raise SettingError(f"--interpolate works word by word, so the method cannot be {self.method}")

    @property
    def chosen_beam(self) -> float:
        default = WORD_BEAM if self.method == "incremental" else SCORING_BEAM
        return default if self.beam is None else self.beam

    @property
    def splits(self) -> bool:
        """Whether a line of text is split into its sentences."""
        return self.split == "sentences" or (self.split == "auto" and not self.tokenized)

    def updated(self, **changes: Any) -> "Settings":
        """With these keywords changed. A `k`, a `parser` or `interpolate` asks for its method, if none is named."""
        if not changes:
            return self
        changes = {name: value for name, value in changes.items() if value is not None or name == "parser"}
        if parser := changes.get("parser"):
            changes["parser"] = os.path.abspath(parser) if os.path.isfile(parser) else os.fspath(parser)
        if "kenlm" in changes:
            changes["kenlm"] = os.path.abspath(changes["kenlm"])
        if "interpolate" in changes:
            changes.setdefault("method", "incremental")
        if parser or ("k" in changes and self.method == "forest"):
            changes.setdefault("method", "kbest")
        elif changes.get("method", "kbest") != "kbest":
            changes["parser"] = None
        if changes.get("method", "incremental") != "incremental":
            changes = {"kenlm": None, "interpolate": None} | changes
        return replace(self, **changes)

    def word_by_word(self, **changes: Any) -> "Settings":
        """As `updated`, for the calls that only the method incremental can answer."""
        if (method := changes.pop("method", None)) not in (None, "incremental") or changes.get("parser"):
            raise SettingError(f"only the method incremental reads word by word, not {method or 'an outside parser'}")
        return self.updated(**changes, method="incremental")
