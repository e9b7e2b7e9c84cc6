"""How much surprisal adds to length and frequency in predicting reading times, beside KenLM's and GPT-2's."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.gpt2 import Gpt2
from treelet_lm import Model
from treelet_lm.corpus.sources import find_sources
from treelet_lm.corpus.tables import read_table

_SPILLOVER = 2  # readers slow down a word or two late


def run(
    model: Path, kenlm: Path, table: Path, word: str = "word", group: str = "item", time: str = "meanItemRT"
) -> dict[str, float]:
    """The table has a word a row, in order. The defaults are the columns of Natural Stories.

    A linear regression predicts each word's time from the length and the log frequency of that word and of the two
    before it. Each model's surprisals of the same three words are then added. Each text is predicted by a regression
    on the others. A gain is in natural log likelihood for 1,000 words, under Gaussian errors.
    """
    read, texts = read_table(find_sources(table)[0], [word, group, time]), defaultdict(list)
    for name, typed, cell in zip(read.cells(group), read.cells(word), read.cells(time), strict=True):
        texts[name].append((typed, float(cell)))
    lines = [" ".join(typed for typed, _ in text) for text in texts.values()]
    rows = [one[:-1] for one in Model(model).surprisal_batch(lines, kenlm=kenlm, jobs=1)]

    def of_rows(*names: str) -> list[np.ndarray]:
        return [np.array([[getattr(row, name) for name in names] for row in text], float) for text in rows]

    times = [np.array([spent for _, spent in text[_SPILLOVER:]]) for text in texts.values()]
    base = [
        np.column_stack([end - start, unigram])
        for start, end, unigram in map(np.transpose, of_rows("start", "end", "unigram"))
    ]
    gpt2 = Gpt2().word_surprisals(lines)
    added = {
        "ours": of_rows("surprisal"),
        "ours_in_two_parts": of_rows("syntactic", "lexical"),
        "kenlm": of_rows("kenlm_surprisal"),
        "gpt2": gpt2,
        "gpt2_and_ours": list(map(np.column_stack, zip(gpt2, of_rows("surprisal"), strict=True))),
    }
    # Our unigram has no frequency for an unknown word, so the second set leaves out the words that one bears on.
    known = [_with_spillover(oov).sum(axis=1) == 0 for oov in of_rows("oov")]
    figures = {}
    for words, kept in {"all": [np.ones(len(one), np.bool_) for one in known], "known": known}.items():
        base_logs, base_r2 = _held_out(base, times, kept)
        figures |= {f"{words}_words": len(base_logs), f"{words}_baseline_r2": base_r2}
        for name, columns in added.items():
            logs, r2 = _held_out(list(map(np.column_stack, zip(base, columns, strict=True))), times, kept)
            gains, prefix = 1000 * (logs - base_logs), f"{words}_{name}"
            error = gains.std() / len(gains) ** 0.5
            figures |= {f"{prefix}_r2": r2, f"{prefix}_gain": gains.mean(), f"{prefix}_gain_error": error}
    return figures


def _with_spillover(columns: np.ndarray) -> np.ndarray:
    """For each word but the first few, its columns and those of the words just before it."""
    return np.column_stack([columns[first : len(columns) - _SPILLOVER + first] for first in range(_SPILLOVER + 1)])


def _held_out(
    predictors: list[np.ndarray], times: list[np.ndarray], kept: list[np.ndarray]
) -> tuple[np.ndarray, float]:
    """Each word's log likelihood under a regression on the other texts, and the share of variance explained."""
    designs = [
        np.insert(_with_spillover(text)[rows], 0, 1, axis=1) for text, rows in zip(predictors, kept, strict=True)
    ]
    times = [spent[rows] for spent, rows in zip(times, kept, strict=True)]
    errors, logs = [], []
    for at, (design, spent) in enumerate(zip(designs, times, strict=True)):
        others, their_times = np.vstack(designs[:at] + designs[at + 1 :]), np.concatenate(times[:at] + times[at + 1 :])
        weights = np.linalg.lstsq(others, their_times, rcond=None)[0]
        variance = np.mean((their_times - others @ weights) ** 2)
        errors.append(spent - design @ weights)
        logs.append(-0.5 * (np.log(2 * np.pi * variance) + errors[-1] ** 2 / variance))
    return np.concatenate(logs), 1 - np.mean(np.concatenate(errors) ** 2) / np.concatenate(times).var()
