"""The sample of untransformed trees from which a model learns to write trees in its treebank's own form."""

import re
from collections import Counter

import numpy as np

from treelet_lm.corpus.bracket_tokens import ROOT_LABELS
from treelet_lm.corpus.conll_text import Habits
from treelet_lm.model.contents import Part
from treelet_lm.restoring.examples import EXAMPLE_WORDS, HABITS, examples_of
from treelet_lm.support.storage import ArrayFile, ArrayWriter
from treelet_lm.training.shards import EXAMPLES, Corpus, Shard, add_trees, in_sample, sentence_hashes
from treelet_lm.transforms.pipeline import Pipeline
from treelet_lm.trees import Trees

_ROOT = re.compile(rb"\(\s*(%s)\s*\(" % "|".join(ROOT_LABELS).encode())
_BYTES_JUDGED = 1 << 15
_ENOUGH_TOKENS = 50_000  # distinct ones, to learn from how a treebank splits them


def root_label(brackets: bytes) -> str | None:
    """How these trees name their root, which reading makes ROOT. None if they have none."""
    labels = Counter(_ROOT.findall(brackets, 0, _BYTES_JUDGED))
    return labels.most_common(1)[0][0].decode() if labels else None


def add_examples(writer: ArrayWriter, raw: Trees) -> dict[str, list[str]]:
    """Keep in a shard all those of its trees that the whole corpus's sample can take, whatever its size."""
    share = EXAMPLE_WORDS / max(len(raw.leaves()[0]), 1)
    return add_trees(writer, EXAMPLES, raw.select(in_sample(sentence_hashes(raw), share)))


def examples_part(
    corpus: Corpus, as_read: list[Shard], pipeline: Pipeline, root: str | None, lent: Part | None
) -> Part | None:
    """A repeated sentence is taken once. If every tree came transformed, the part is the one that the parser lent."""
    corpus = Corpus([shard for shard in corpus.shards if EXAMPLES in ArrayFile(shard.path).metadata])
    if not corpus.shards:
        return lent
    seen, sample = set(), []
    for trees, hashes in corpus.nonempty_sample(EXAMPLE_WORDS / corpus.stored_words, EXAMPLES):
        is_new = np.zeros(len(trees), np.bool_)
        for place, hashed in enumerate(hashes.tolist()):
            is_new[place] = hashed not in seen
            seen.add(hashed)
        sample += [trees.select(is_new)] if is_new.any() else []
    if not (examples := examples_of(sample, pipeline, root)):
        return None
    settings, arrays = examples.stored()
    return Part(settings, arrays | {HABITS: _habits(as_read).stored()} if examples.are_dependencies else arrays)


def _habits(shards: list[Shard]) -> Habits:
    habits = Habits()
    for shard in shards:
        if len(habits.tokens) < _ENOUGH_TOKENS and HABITS in (arrays := ArrayFile(shard.path).arrays):
            habits.add(Habits.loaded(arrays[HABITS]))
    return habits
