"""Files of named arrays, which can be mapped into memory. Models and training's working files are such files.

    MAGIC, version (uint32), arrays at multiples of 64 bytes, JSON, its length (uint64), its CRC-32, MAGIC

The JSON holds the caller's metadata, and each array's type, shape, place and CRC-32. All is little-endian.
"""

import json
import math
import mmap
import os
import stat
import struct
import zlib
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike
from treelet_lm.support.parallel import started

MAGIC = b"\x89treelet"
FORMAT_VERSION = 1

_HEAD, _FOOT = struct.Struct("<8sI"), struct.Struct("<QI8s")
_ALIGNMENT = 64
_TYPES = {np.dtype(code).str for code in "?bBhHiIqQefd"}
_BYTES_AT_ONCE = 1 << 23


class ArrayWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._size = file, file.write(_HEAD.pack(MAGIC, FORMAT_VERSION))
        self.index: dict[str, dict[str, Any]] = {}
        self._syncs: list[Callable[[], None]] = []

    def add(self, name: str, array: Array) -> None:
        self.add_pieces(name, array.dtype, [array])
        self.index[name]["shape"] = list(array.shape)

    def add_all(self, prefix: str, arrays: Mapping[str, Array]) -> None:
        for name, array in arrays.items():
            self.add(prefix + name, array)

    def add_pieces(self, name: str, dtype: Any, pieces: Iterable[Array]) -> None:
        """One flat array, from its pieces in order."""
        padding = bytes(-self._size % _ALIGNMENT)
        start, checksum = self._size + self._file.write(padding), zlib.crc32(padding)
        self._size = start
        for piece in pieces:
            data = np.ascontiguousarray(piece, dtype).reshape(-1).view(np.uint8).data
            self._size, checksum = self._size + self._file.write(data), zlib.crc32(data, checksum)
        kind = np.dtype(dtype)
        self.index[name] = {
            "type": kind.str,
            "shape": [(self._size - start) // kind.itemsize],
            "at": start,
            "padding": len(padding),
            "crc": checksum,
        }

    def written(self) -> dict[str, Array]:
        """The arrays so far, mapped from the file, which must be open for reading too."""
        self._file.flush()
        return _arrays_in(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ), self.index)

    def start_syncing(self) -> None:
        """Send what is written on its way to the disk, so that little is left to wait for at the end."""
        self._file.flush()
        self._syncs.append(started(partial(os.fsync, self._file.fileno())))

    def finish(self, metadata: Mapping[str, Any]) -> None:
        for synced in self._syncs:
            synced()
        text = json.dumps({"metadata": metadata, "arrays": self.index}).encode()
        self._file.write(text + _FOOT.pack(len(text), zlib.crc32(text), MAGIC))


class ArrayFile:
    """An open file. Its arrays are read-only views of the mapping."""

    def __init__(self, path: PathLike) -> None:
        self.path = os.fspath(path)
        with open(path, "rb") as file:
            head = file.read(_HEAD.size)
            if len(head) < _HEAD.size or not head.startswith(MAGIC):
                raise InputError(f"{self.path}: is not a treelet-lm model; make one with `treelet-lm train`")
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise InputError(f"{self.path}: a model is mapped into memory, so it must be a file, not a pipe")
            self.mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if (version := _HEAD.unpack(head)[1]) != FORMAT_VERSION:
            raise InputError(
                f"{self.path}: has model format {version}, and this release reads format {FORMAT_VERSION}; "
                "upgrade treelet-lm, or train again if the file is damaged"
            )
        length, self.checksum, magic = _FOOT.unpack(self.mapping[-_FOOT.size :].rjust(_FOOT.size))
        if magic != MAGIC or length > len(self.mapping):
            raise self.damaged("its end is missing")
        text = self.mapping[-_FOOT.size - length : -_FOOT.size]
        if zlib.crc32(text) != self.checksum:
            raise self.damaged("its table of contents fails its checksum")
        try:
            contents = json.loads(text)
            self.metadata: dict[str, Any] = dict(contents["metadata"])
            self.index: dict[str, dict[str, Any]] = contents["arrays"]
            end = _end_of(self.index)
            is_whole = end + length + _FOOT.size == len(self.mapping)
            self.arrays = _arrays_in(self.mapping, self.index) if is_whole else {}
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
            raise self.damaged("its table of contents makes no sense") from None
        if not is_whole:
            raise self.damaged("its length is wrong")

    def damaged(self, cause: str) -> InputError:
        return InputError(f"{self.path}: the model is truncated or damaged ({cause}); copy or train it again")

    def verify(self, names: Iterable[str] | None = None) -> None:
        """Check these arrays, or every byte of the file."""
        for name in self.index if names is None else names:
            entry, checksum = self.index[name], 0
            data = memoryview(self.mapping)[entry["at"] - entry["padding"] : entry["at"] + _bytes_of(entry)]
            for at in range(0, len(data), _BYTES_AT_ONCE):
                checksum = zlib.crc32(data[at : at + _BYTES_AT_ONCE], checksum)
                if len(data) > _BYTES_AT_ONCE:
                    drop_pages(self.arrays[name])
            if checksum != entry["crc"]:
                raise self.damaged(f"{name} fails its checksum")


def _end_of(index: Mapping[str, Mapping[str, Any]]) -> int:
    """Where the last array ends. They must lie end to end, so that their checksums cover every byte."""
    end = _HEAD.size
    for entry in index.values():
        numbers = [entry["at"], entry["padding"], entry["crc"], *entry["shape"]]
        if entry["type"] not in _TYPES or not all(type(number) is int and number >= 0 for number in numbers):
            raise ValueError(entry)
        if entry["at"] != end + entry["padding"] or entry["at"] % _ALIGNMENT:
            raise ValueError(entry)
        end = entry["at"] + _bytes_of(entry)
    return end


def _bytes_of(entry: Mapping[str, Any]) -> int:
    return np.dtype(entry["type"]).itemsize * math.prod(entry["shape"])


def _arrays_in(mapping: mmap.mmap, index: Mapping[str, Mapping[str, Any]]) -> dict[str, Array]:
    return {
        name: np.frombuffer(mapping, entry["type"], math.prod(entry["shape"]), entry["at"]).reshape(entry["shape"])
        for name, entry in index.items()
    }


def drop_pages(array: Any) -> None:
    """Stop counting as this process's memory the file that an array is mapped from. It stays readable."""
    while isinstance(array, np.ndarray):
        array = array.base
    if hasattr(mmap, "MADV_DONTNEED"):
        array.obj.madvise(mmap.MADV_DONTNEED)


def under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """What `add_all` wrote."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
