"""How often a sentence's costliest word lies in the error that a rater marked, beside a KenLM model and GPT-2.

`errors` is a table of MQM ratings (Freitag et al. 2021), whose column `target` has one error between <v> and </v>.
"""

import re
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.gpt2 import Gpt2
from benchmarks.texts import spread
from treelet_lm import Model
from treelet_lm.corpus.sources import find_sources
from treelet_lm.corpus.tables import read_table
from treelet_lm.evaluation.panel import JUDGING_MIX, KENLM, OURS, columns_of

_MARKED = re.compile("(.*)<v>(.*)</v>(.*)", re.DOTALL)


def run(model: Path, kenlm: Path, errors: Path, limit: int | None = None, jobs: int | None = None) -> dict[str, Any]:
    """The costliest word is the one whose surprisal most exceeds that under our unigram; `raw` leaves the unigram out.

    An error often shows only at the next word, so `or_next` also counts the word after the span. `chance` picks any
    word. A row whose span holds no word is left out, and `rows` counts the others, or the `limit` taken from them.
    """
    targets = read_table(find_sources(errors)[0], ["target"]).cells("target")
    marked = [match.groups() for target in targets if (match := _MARKED.fullmatch(target)) and match[2].strip()]
    marked = spread(marked, limit)
    texts = list(dict.fromkeys(map("".join, marked)))
    read = Model(model).surprisal_batch(texts, mix=JUDGING_MIX, kenlm=kenlm, jobs=jobs)
    lines = dict(zip(texts, zip(read, Gpt2().word_surprisals(texts), strict=True), strict=True))
    hits: dict[str, list[float]] = {}
    for before, span, after in marked:
        (*rows, _), gpt2 = lines[before + span + after]
        inside = np.array([row.start < len(before + span) and row.end > len(before) for row in rows])
        near, unigram = inside | np.append(False, inside[:-1]), np.array([row.unigram for row in rows])
        found = {"chance": inside.mean(), "chance_or_next": near.mean()}
        members = {OURS: [row.surprisal for row in rows], KENLM: [row.kenlm_surprisal for row in rows], "gpt2": gpt2}
        for member, bits in members.items():
            at = np.argmax(bits - unigram)
            found |= columns_of(member, in_span=inside[at], or_next=near[at], raw_in_span=inside[np.argmax(bits)])
        for name, hit in found.items():
            hits.setdefault(name, []).append(float(hit))
    return {"rows": len(marked), **{name: fmean(values) for name, values in hits.items()}}
