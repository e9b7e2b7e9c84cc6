"""The perplexity of files under a model, and under a KenLM model beside it."""

import math
from collections import Counter
from typing import Any

from treelet_lm.commands.scored_files import read_scores
from treelet_lm.corpus.sources import Inputs, Source
from treelet_lm.evaluation.kenlm_model import KenlmModel
from treelet_lm.language.plain import split_tokens
from treelet_lm.lines.batch import Lines
from treelet_lm.lines.reader import Reader
from treelet_lm.lines.records import OK, Totals
from treelet_lm.model.model import Model
from treelet_lm.support.files import PathLike
from treelet_lm.support.progress import log, tracked

SENTENCES, TREES_AND_WORDS = "sentences", "trees and words together"

_EMPTY_FILE = "00000000-0"  # its checksum


def perplexity(
    model: Model, inputs: Inputs, *, kenlm: PathLike | None = None, jobs: int | None = None, **options: Any
) -> dict[str, Any]:
    """What `perplexity --json` prints. A sentence without a score is counted, and left out for both.

    The options are those of `Reader.of`, and the model's settings.
    """
    reader, settings = Reader.of(inputs, joins=True, **options)
    if settings.get("interpolate") is not None:
        settings["kenlm"] = kenlm
    chosen = model.settings.updated(**settings)
    peer = None if kenlm is None else KenlmModel(kenlm, model)
    ours, theirs = Totals(), Totals()
    batches = read_scores(model, reader, chosen, jobs)
    for records, tokens in tracked(batches, "Scoring", "sentences", work=lambda one: len(one.records)):
        for record in records:
            ours.add(record)
        if peer:
            lines = tokens or [[split_tokens(record.sentence)] for record in records]
            scored = [line for line, record in zip(lines, records, strict=True) if record.status == OK]
            for record in peer.records(Lines(model.vocabulary, scored, longest=math.inf)):
                theirs.add(record)
    ours.skipped += Counter(no_tree=reader.lost)
    result: dict[str, Any] = {
        "perplexity": ours.perplexity,
        "of": TREES_AND_WORDS if chosen.method == "given" and not ours.has_lists else SENTENCES,
        "standard_error": _standard_error(ours),
        "log10_prob": ours.log10_prob,
        "sentences": ours.sentences,
        "tokens": ours.tokens,
        "oovs": ours.oovs,
        "skipped": ours.skipped.total(),
        "skipped_by_status": dict(ours.skipped),
        "in_training": _in_training(model, reader.sources),
        "interpolate": chosen.interpolate,
        "signature": model.signature(**settings),
    }
    if ours.skipped:
        causes = ", ".join(f"{count:,} {status}" for status, count in ours.skipped.items())
        log.warning("The perplexity leaves out lines that have no score: %s.", causes)
    if seen := result["in_training"]:
        more = f" and {len(seen) - 1:,} more" if len(seen) > 1 else ""
        log.warning("The model was trained on %s%s, so this perplexity is too good.", seen[0], more)
    if peer:
        result["kenlm"] = _comparison(peer, ours, theirs, result["of"])
    return result


def _standard_error(totals: Totals) -> float | None:
    """Of the perplexity, from that of its logarithm. Sentences are sampled independently."""
    if totals.variance is None:
        return None
    return totals.perplexity * math.log(10) * math.sqrt(totals.variance) / totals.tokens


def _in_training(model: Model, sources: list[Source]) -> list[str]:
    """By content, so that a copy, renamed or compressed, is noticed too. Files of --dev count."""
    training = model.contents.training
    trained_on = {described["checksum"] for described in training["inputs"] + (training["dev"] or [])}
    trained_on -= {None, _EMPTY_FILE}
    return [source.name for source in sources if source.checksum in trained_on]


def _comparison(peer: KenlmModel, ours: Totals, theirs: Totals, of: str) -> dict[str, Any]:
    own = theirs.log10_prob - peer.log10_shares
    problems = peer.incomparabilities()
    if of == TREES_AND_WORDS:
        problems.insert(0, "Our figure pays for the trees as well as the words; leave out --method given.")
    if problems:
        log.warning("The two perplexities are not comparable. %s", " ".join(problems))
    return {
        "path": peer.path,
        "order": peer.order,
        "perplexity": theirs.perplexity_of(own),
        "log10_prob": own,
        "tokens": theirs.tokens,
        "oovs": theirs.oovs,
        "perplexity_spelled": theirs.perplexity,
        "ratio": ours.perplexity / theirs.perplexity,
        "comparable": not problems,
        "problems": problems,
    }
