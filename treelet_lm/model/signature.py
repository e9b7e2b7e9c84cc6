"""The string that names all that two figures must share, or differ in knowingly, to be compared."""

import os
import zlib
from typing import Any

import numpy as np

from treelet_lm.lines.settings import Settings
from treelet_lm.modelfile.contents import Contents
from treelet_lm.version import VERSION


def signature_of(contents: Contents, settings: Settings, parser: str) -> str:
    """The part `vocab` is the same for the same words, whatever their counts."""
    vocabulary = contents.vocabulary
    of_method: dict[str, dict[str, Any]] = {
        "forest": {"beam": settings.chosen_beam},
        "incremental": {"beam": settings.chosen_beam},
        "kbest": {"k": settings.k},
        "sample": {"k": settings.k, "seed": settings.seed},
        "given": {},
    }
    parts = {
        "model": contents.digest,
        "vocab": f"{zlib.crc32(np.sort(vocabulary.words().hashes()).data):08x}",
        "unknown": "spelled" if vocabulary.spelling else "unk",
        "parser": "none" if settings.method == "given" else parser,
        "method": settings.method,
        **of_method[settings.method],
        **({"kenlm": os.path.basename(settings.kenlm), "interpolate": settings.interpolate} if settings.kenlm else {}),
        "mix": settings.mix,
        "tok": "none" if settings.tokenized else contents.tokeniser.style,
        "split": "sentences" if settings.splits and settings.method != "given" else "lines",
        "case": "lower" if vocabulary.lowercase else "mixed",
        "version": VERSION,
    }
    return "|".join(f"{name}:{value}" for name, value in parts.items())
