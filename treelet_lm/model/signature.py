"""All that two figures must share, or differ in knowingly, to be compared."""

import os
from typing import TYPE_CHECKING, Any

from treelet_lm.model.settings import Settings
from treelet_lm.version import VERSION

if TYPE_CHECKING:
    from treelet_lm.model.model import Model


def signature_of(model: "Model", settings: Settings) -> str:
    parser = model.outside_parser(settings.parser).identity if settings.parser else "built-in"
    of_method: dict[str, dict[str, Any]] = {
        "forest": {"beam": settings.chosen_beam},
        "incremental": {"beam": settings.chosen_beam},
        "kbest": {"k": settings.k},
        "sample": {"k": settings.k, "seed": settings.seed},
        "given": {},
    }
    parts = {
        "model": model.digest,
        "vocab": model.vocabulary_digest,
        "unknown": "spelled" if model.vocabulary.spelling else "unk",
        "parser": "none" if settings.method == "given" else parser,
        "method": settings.method,
        **of_method[settings.method],
        **({"kenlm": os.path.basename(settings.kenlm), "interpolate": settings.interpolate} if settings.kenlm else {}),
        "mix": settings.mix,
        "tok": "none" if settings.tokenized else model.tokenisation,
        "split": "sentences" if settings.splits and settings.method != "given" else "lines",
        "case": "lower" if model.vocabulary.lowercase else "mixed",
        "version": VERSION,
    }
    return "|".join(f"{name}:{value}" for name, value in parts.items())
