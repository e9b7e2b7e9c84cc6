"""The model that `train` returns when it is given no output."""

import os
import shutil
import weakref
from pathlib import Path
from typing import Any

from treelet_lm.model.model import Model
from treelet_lm.support.files import PathLike


class TemporaryModel(Model):
    """Its folder goes when it does, or when Python exits if it has been pickled by that path."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._saved: str | None = None
        self._removal = weakref.finalize(self, _remove, path.parent, os.getpid())

    def save(self, path: PathLike) -> None:
        super().save(path)
        self._saved = os.path.abspath(os.path.expanduser(path))

    def __reduce__(self) -> tuple[Any, ...]:
        contents, settings = self.__getstate__()
        if self._saved and os.path.exists(self._saved):
            contents = Model(self._saved).contents
        else:
            _PICKLED.add(self)
        return object.__new__, (Model,), (contents, settings)  # the copy owns no folder


_PICKLED: set[TemporaryModel] = set()


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked process shares the file, and does not own it
        shutil.rmtree(folder, ignore_errors=True)
