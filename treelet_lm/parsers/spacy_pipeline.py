"""Dependency trees from a spaCy pipeline.

spaCy holds Python's lock while it parses. So one thread uses the pipeline in this process, and each further thread
gets a process of its own, which runs this file and ends when its input is closed.
"""

import os
import pickle
import subprocess
import sys
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from treelet_lm.errors import InputError
from treelet_lm.support.parallel import batched

Sentence = list[tuple[str, bool]]  # each token, and whether a space follows it
Analysis = list[tuple[str, int, str]]  # each token's three columns of tags, its head and its relation

_UNUSED = ["ner", "entity_ruler", "entity_linker", "lemmatizer", "trainable_lemmatizer", "senter", "textcat"]
_WORDS_AT_ONCE = 4000  # in a batch, at most; spaCy takes some 20 KB for each
_LONGEST_PIECE = 500
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"), "1")


class SpacyPipeline:
    """Safe to share between threads."""

    def __init__(self, name_or_folder: str) -> None:
        self.name, self.nlp = name_or_folder, _load(name_or_folder)
        self._lock = threading.Lock()
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()

    def parse(self, sentences: list[Sentence]) -> list[Analysis]:
        """One tree for each sentence, which spaCy may not split again."""
        if self._lock.acquire(blocking=False):
            try:
                return _parse(self.nlp, sentences)
            finally:
                self._lock.release()
        try:
            worker: Any = self._idle.get_nowait()
        except Empty:
            worker = self._started()
        try:
            pickle.dump(sentences, worker.stdin)
            worker.stdin.flush()
            parsed: list[Analysis] = pickle.load(worker.stdout)
        except (EOFError, BrokenPipeError):
            raise InputError("a spaCy process ended, perhaps for lack of memory; run again with fewer --jobs") from None
        self._idle.put(worker)
        return parsed

    def _started(self) -> "subprocess.Popen[bytes]":
        # With -P, no file in the working folder is taken for a module.
        command, pipe = [sys.executable, "-P", "-m", __name__, self.name], subprocess.PIPE
        # Detached from the terminal, so that Ctrl-C reaches only the parent.
        worker = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, env=os.environ | _ONE_THREAD, start_new_session=True
        )
        weakref.finalize(self, _stop, worker)
        return worker


def _stop(worker: "subprocess.Popen[bytes]") -> None:
    with worker:
        worker.kill()


def _load(name: str) -> Any:
    try:
        import spacy
    except ImportError as error:
        raise InputError(
            f'parsing with spaCy needs its extra ({error}); in your clone of treelet-lm, run: pip install ".[spacy]"'
        ) from error
    folder = Path(name)
    # The folder of a package holds the pipeline one level down.
    inner = [] if (folder / "config.cfg").exists() else sorted(folder.glob("*/config.cfg"))
    try:
        nlp = spacy.load(inner[0].parent if len(inner) == 1 else name, exclude=_UNUSED)
    except (OSError, ValueError) as error:
        remedy = (
            "give the folder that holds its config.cfg" if os.sep in name else f"run: python -m spacy download {name}"
        )
        raise InputError(f"spacy:{name}: spaCy cannot load this pipeline; {remedy}\n{error}") from None
    if not any("token.dep" in nlp.get_pipe_meta(part).assigns for part in nlp.pipe_names):
        raise InputError(
            f"spacy:{name}: this pipeline has no dependency parser; give one that has, such as en_core_web_sm"
        )
    return nlp


def _parse(nlp: Any, sentences: list[Sentence]) -> list[Analysis]:
    """A long sentence is parsed in pieces, and the root of each further piece hangs from that of the first."""
    from spacy.tokens import Doc

    def pieces() -> Iterator[tuple[Any, int]]:
        for index, tokens in enumerate(sentences):
            for piece in batched(tokens, _LONGEST_PIECE):
                words, spaces = map(list, zip(*piece, strict=True))
                yield Doc(nlp.vocab, words, spaces, sent_starts=[not place for place in range(len(words))]), index

    analyses: list[Analysis] = [[] for _ in sentences]
    size = _WORDS_AT_ONCE // min(max([1, *map(len, sentences)]), _LONGEST_PIECE)
    for doc, index in nlp.pipe(pieces(), as_tuples=True, batch_size=size):
        analysis, start = analyses[index], len(analyses[index])
        root = next((place for place, (_, head, _) in enumerate(analysis, 1) if not head), 0)
        for token in doc:
            tags = "\t".join(column or "_" for column in (token.pos_, token.tag_, str(token.morph)))
            if token.head.i == token.i:
                analysis.append((tags, root, "dep" if root else "root"))
            else:
                analysis.append((tags, start + token.head.i + 1, token.dep_ or "dep"))
    return analyses


def _serve(name: str) -> None:
    """Answer each pickled batch on standard input."""
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    nlp = _load(name)
    try:
        while True:
            pickle.dump(_parse(nlp, pickle.load(sys.stdin.buffer)), answers)
            answers.flush()
    except (EOFError, BrokenPipeError):
        pass


if __name__ == "__main__":
    _serve(sys.argv[1])
