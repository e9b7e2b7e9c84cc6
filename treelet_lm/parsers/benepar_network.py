"""All that touches benepar's and PyTorch's insides: loading a model, and getting span charts from it.

It relies on private parts of benepar 0.2.0, which is why the extra pins that version.
"""

import os
import shlex
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from treelet_lm.errors import InputError
from treelet_lm.support.arrays import Array
from treelet_lm.support.cluster import worker_threads

_INSTALL = 'in your clone of treelet-lm, run: pip install ".[benepar]"'

_MAX_PIECES = 512  # benepar checks the tokeniser's own limit, but not every tokeniser states one
# A batch's padded size. The network's memory grows with both, by some kilobytes a span.
_PIECES_PER_BATCH = 4096
_SPANS_PER_BATCH = 1 << 16


class Network:
    """A loaded benepar model. Threads take turns: PyTorch spreads each batch over the cores itself."""

    def __init__(self, name_or_folder: str) -> None:
        _check_extra()
        with _without_notices():
            self._front = _load(name_or_folder)
        self._model = self._front._parser
        self._lock = threading.Lock()
        if self._model.tag_from_index is None:
            raise InputError(f"{name_or_folder}: this model predicts no tags; use one that does")
        self.labels: dict[int, str] = self._model.decoder.label_from_index
        self.tags: dict[int, str] = self._model.tag_from_index
        self.rooted: bool = self._model.decoder.force_root_constituent

    def charts(self, sentences: list[list[str]]) -> Iterator[tuple[int, Array, list[str]]]:
        """(index, scores[first word, last word, label], tags) for each sentence that benepar can take."""
        import torch

        with self._lock, _without_notices():
            encoded = [self._encode(tokens) for tokens in sentences]
        sizes = [
            (self._model._get_lens([pieces])[0], len(sentences[index]), index)
            for index, pieces in enumerate(encoded)
            if pieces is not None
        ]
        for batch in _batches(sizes):
            with self._lock, _without_notices(), torch.inference_mode():
                if threads := worker_threads():  # Dask sets PyTorch to one, for tasks that run side by side
                    torch.set_num_threads(threads)
                spans, tags = self._model(self._model.pad_encoded([encoded[index] for index in batch]))
                spans, tags = spans.cpu().numpy(), tags.argmax(-1).tolist()
            for row, index in enumerate(batch):
                words = len(sentences[index])
                yield index, spans[row, :words, :words], [self.tags[tag] for tag in tags[row][1 : words + 1]]

    def _encode(self, tokens: list[str]) -> Any:
        """The network's input, or None for a sentence that would make it fail its whole batch."""
        from benepar import InputSentence

        positions = self._model.add_timing
        if not tokens or (positions is not None and len(tokens) + 2 > len(positions.timing_table)):
            return None
        # benepar needs a piece for every word, and tokenisers drop invisible characters.
        visible = [token if any(map(_is_visible, token)) else "_" for token in tokens]
        sentence = self._front._with_missing_fields_filled(InputSentence(escaped_words=visible))
        try:
            pieces = self._model.encode(sentence)
        except (ValueError, AssertionError, StopIteration):  # too many pieces, or a word with none
            return None
        return pieces if self._model._get_lens([pieces])[0] <= _MAX_PIECES else None


def _is_visible(character: str) -> bool:
    return character.isprintable() and character not in " \ufffd"


def _batches(sizes: list[tuple[int, int, int]]) -> Iterator[list[int]]:
    """The indices of (pieces, words, index), in groups of like length."""
    batch: list[int] = []
    widest = 0
    for pieces, words, index in sorted(sizes):
        widest, rows = max(widest, words), len(batch) + 1
        if batch and (rows * pieces > _PIECES_PER_BATCH or rows * widest**2 > _SPANS_PER_BATCH):
            yield batch
            batch, widest = [], words
        batch.append(index)
    if batch:
        yield batch


def _check_extra() -> None:
    try:
        import benepar  # noqa: F401
        import transformers
    except ImportError as error:
        raise InputError(f"parsing with benepar needs the benepar extra ({error}); {_INSTALL}") from error
    if int(transformers.__version__.partition(".")[0]) >= 5:
        raise InputError(f"benepar does not work with transformers {transformers.__version__}; {_INSTALL}")


@contextmanager
def _without_notices() -> Iterator[None]:
    """Transformers logs advice on how benepar calls it, which a user cannot act on."""
    from transformers import logging

    level = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(level)


def _locate(name_or_folder: str) -> str:
    from benepar.integrations.downloader import locate_model

    try:
        return locate_model(os.path.expanduser(name_or_folder))
    except (LookupError, ValueError) as error:
        if name_or_folder.isidentifier() and name_or_folder.startswith("benepar_"):
            download = f"""python -c "import benepar; benepar.download('{name_or_folder}')\""""
            raise InputError(f"the model {name_or_folder} is not installed; run: {download}") from error
        raise InputError(
            f"{shlex.quote(name_or_folder)}: no such folder; give a benepar model's folder, "
            "or a published model's name, such as benepar_en3"
        ) from error


def _load(name_or_folder: str) -> Any:
    """As `benepar.Parser(name_or_folder)`, which fails on BERT-type models saved before transformers 4.31."""
    import torch
    from benepar.integrations.nltk_plugin import Parser, guess_language
    from benepar.parse_chart import ChartParser

    class Model(ChartParser):
        def load_state_dict(self, saved: dict[str, Any]) -> Any:
            # A constant that used to be saved with the weights, and is now refused.
            saved.pop("pretrained_model.embeddings.position_ids", None)
            return super().load_state_dict(saved)

    path = _locate(name_or_folder)
    try:
        model = Model.from_trained(path)
    except Exception as error:  # each library on the way has its own kinds
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(
            f"{path}: not a whole benepar model ({type(error).__name__}: {cause}); give a folder with "
            "config.json, benepar_model.bin and the tokeniser's files, or download it again"
        ) from error
    front = Parser.__new__(Parser)
    front._parser = model.eval().to("cuda" if torch.cuda.is_available() else "cpu")
    front._language_code = guess_language(model.label_vocab)
    return front
