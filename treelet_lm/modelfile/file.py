"""A model's open file. No byte of it is used unchecked, even if it is overwritten later."""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.support.arrays import Array
from treelet_lm.support.checksums import DamagedBlock, all_unchecked
from treelet_lm.support.files import PathLike
from treelet_lm.support.storage import ALIGNMENT, SUMS, ArrayFile

LARGEST_CHECKED_WHOLE = 1 << 29
_LARGEST_ARRAY_COPIED = 1 << 26


class ModelFile(ArrayFile):
    """The chains' tries stay mapped, and are safe to walk whatever they hold. The other arrays are not safe to use
    once overwritten, so they are copied unless they are very large.
    """

    def __init__(self, path: PathLike) -> None:
        super().__init__(path)
        is_large = len(self.mapping) > LARGEST_CHECKED_WHOLE
        later = [name for name in self.arrays if is_large and name + SUMS in self.arrays]
        self.verify(name for name in self.arrays if name not in later)
        self.unchecked = {name: all_unchecked(self.arrays[name + SUMS]) for name in later}
        for name, array in self.arrays.items():
            if not name.startswith("chain/") and array.nbytes <= _LARGEST_ARRAY_COPIED:
                self.arrays[name] = _copy_of(array)
        self._checking = threading.Lock()
        self.check_unchanged()

    def _opened(self, file: BinaryIO) -> None:
        self._descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._descriptor)
        self._stamp = self._stamp_now()

    def _stamp_now(self) -> tuple[int, int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def check_unchanged(self) -> None:
        """Raise `InputError` if the bytes are no longer those that were opened. It takes microseconds as a rule.

        A file that was only touched, moved, or replaced by another under its name, is checked whole and goes on.
        """
        if self._stamp_now() == self._stamp:
            return
        with self._checking:
            stamp = self._stamp_now()
            if stamp != self._stamp and not (stamp[0] == len(self.mapping) and self._is_as_opened()):
                raise InputError(
                    f"{self.path}: the model was overwritten while it was open; open it again. "
                    "To replace a model that is in use, write a new file and rename it"
                )
            self._stamp = stamp

    def _is_as_opened(self) -> bool:
        try:
            self.verify()
        except InputError:
            return False
        return True

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Enclose any use of the mapped arrays in this. A truncated file would crash it, and a changed one mislead."""
        self.check_unchanged()
        try:
            yield
        except DamagedBlock:
            raise self.damaged("a block of counts fails its checksum") from None
        finally:
            self.check_unchanged()


def _copy_of(array: Array) -> Array:
    """Read-only and aligned, as the mapped array is."""
    room = np.empty(array.nbytes + ALIGNMENT, np.uint8)
    copy = room[-room.ctypes.data % ALIGNMENT :][: array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    copy.flags.writeable = False
    return copy
