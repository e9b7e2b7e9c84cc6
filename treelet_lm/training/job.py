"""What every stage of training is given."""

import zlib
from dataclasses import dataclass

from treelet_lm.events.config import Config
from treelet_lm.language.language import Language
from treelet_lm.support.files import PathLike
from treelet_lm.support.strings import Strings
from treelet_lm.training.budget import Budget
from treelet_lm.training.workspace import Workspace


@dataclass(frozen=True)
class Recipe:
    """The settings that shape the model."""

    config: Config
    min_count: int
    vocab: Strings | None
    lowercase: bool
    temporal_nouns: PathLike | None
    dedup: bool
    prune: int
    strict: bool
    tokenized: bool
    language: Language | str | None = None  # "learn", or None to go by the trees
    no_punctuation: bool = False

    @property
    def vocab_checksum(self) -> str | None:
        return f"{zlib.crc32(self.vocab.data.data):08x}" if self.vocab else None


@dataclass(frozen=True)
class Job:
    """Only the recipe bears on the bytes of the model, but for rounding in a network's training."""

    recipe: Recipe
    budget: Budget
    work: Workspace
    device: str = "cpu"  # where a network is trained
