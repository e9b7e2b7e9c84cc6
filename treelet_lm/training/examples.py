"""The sample of untransformed trees from which a model learns to write trees in its treebank's own form."""

import re
from collections import Counter

from treelet_lm.corpus.bracket_tokens import ROOT_LABELS
from treelet_lm.corpus.conll_as_written import Habits
from treelet_lm.modelfile.contents import Part
from treelet_lm.restoring.examples import EXAMPLE_WORDS, HABITS, examples_of
from treelet_lm.support.storage import ArrayFile
from treelet_lm.training.shards import Corpus, Shard, once_each
from treelet_lm.transforms.pipeline import Pipeline

_ROOT = re.compile(rb"\(\s*(%s)\s*\(" % "|".join(ROOT_LABELS).encode())
_BYTES_JUDGED = 1 << 15
_ENOUGH_TOKENS = 50_000  # distinct ones, to learn from how a treebank splits them


def root_label(brackets: bytes) -> str | None:
    """How these trees name their root, which reading makes ROOT. None if they have none."""
    labels = Counter(_ROOT.findall(brackets, 0, _BYTES_JUDGED))
    return labels.most_common(1)[0][0].decode() if labels else None


def examples_part(raw: Corpus, as_read: Corpus, pipeline: Pipeline, root: str | None, lent: Part | None) -> Part | None:
    """A repeated sentence is taken once. If every tree came transformed, the part is the one that the parser lent."""
    if not raw.shards:
        return lent
    if not (examples := examples_of(once_each(raw.nonempty_sample(EXAMPLE_WORDS / raw.stored_words)), pipeline, root)):
        return None
    settings, arrays = examples.stored()
    return Part(settings, arrays | {HABITS: _habits(as_read.shards).stored()} if examples.are_dependencies else arrays)


def _habits(shards: list[Shard]) -> Habits:
    habits = Habits()
    for shard in shards:
        if len(habits.tokens) < _ENOUGH_TOKENS and HABITS in (arrays := ArrayFile(shard.path).arrays):
            habits.add(Habits.loaded(arrays[HABITS]))
    return habits
