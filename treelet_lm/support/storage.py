"""Files of named arrays, which can be mapped into memory. Models and training's working files are such files.

    MAGIC, version (uint32), arrays at multiples of 64 bytes, JSON, its length (uint64), its CRC-32, MAGIC

The JSON holds the caller's metadata, and each array's type, shape, place and CRC-32. All is little-endian.

From format 2 on, an array may be checked by block, as `checksums` describes. Its CRC-32 then covers only the padding
before it, and the next array holds its checksums. The JSON's CRC-32 starts from the version less one, so that
it covers the version too.
"""

import json
import math
import mmap
import os
import stat
import struct
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, BinaryIO

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.support.arrays import Array
from treelet_lm.support.checksums import BLOCK_BITS, block_sums
from treelet_lm.support.files import PathLike, open_renamable
from treelet_lm.support.parallel import ordered_map

MAGIC = b"\x89treelet"
FORMAT_VERSION = 2
ALIGNMENT = 64
SUMS = "/sums"  # after an array's name: its checksums by block

_HEAD, _FOOT = struct.Struct("<8sI"), struct.Struct("<QI8s")
_BYTES_AT_ONCE = 1 << 23


class ArrayWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._size = file, file.write(_HEAD.pack(MAGIC, FORMAT_VERSION))
        self.index: dict[str, dict[str, Any]] = {}

    def add(self, name: str, array: Array) -> None:
        self.add_pieces(name, array.dtype, [array])
        self.index[name]["shape"] = list(array.shape)

    def add_all(self, prefix: str, arrays: Mapping[str, Array]) -> None:
        for name, array in arrays.items():
            self.add(prefix + name, array)

    def add_pieces(self, name: str, dtype: Any, pieces: Iterable[Array], crc: bool = True) -> None:
        """One flat array, from its pieces in order."""
        padding = bytes(-self._size % ALIGNMENT)
        start, checksum = self._size + self._file.write(padding), zlib.crc32(padding)
        self._size = start
        for piece in pieces:
            data = np.ascontiguousarray(piece, dtype).reshape(-1).view(np.uint8).data
            self._size, checksum = self._size + self._file.write(data), zlib.crc32(data if crc else b"", checksum)
        kind = np.dtype(dtype)
        self.index[name] = {
            "type": kind.str,
            "shape": [(self._size - start) // kind.itemsize],
            "at": start,
            "padding": len(padding),
            "crc": checksum,
        }

    def add_by_block(self, name: str, pieces: Iterable[Array]) -> None:
        """As `add_pieces`, for uint32 words of which a reader may check only the blocks that it uses."""
        sums: list[Array] = []

        def summed() -> Iterator[Array]:
            first = 0
            for piece in filter(len, pieces):
                words = piece.view()
                words.flags.writeable = False  # like a mapped array, so that one compiled kernel serves both
                more = block_sums(words, first)
                if first % (1 << BLOCK_BITS):  # the piece before ended inside this one's first block
                    more[:1] += sums[-1][-1:]
                    sums[-1] = sums[-1][:-1]
                sums.append(more)
                first += len(words)
                yield words

        self.add_pieces(name, np.uint32, summed(), crc=False)
        self.add_pieces(name + SUMS, np.uint32, sums)

    def written(self) -> dict[str, Array]:
        """The arrays so far, mapped from the file, which must be open for reading too."""
        self._file.flush()
        return _arrays_in(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ), self.index)

    def finish(self, metadata: Mapping[str, Any]) -> None:
        text = json.dumps({"metadata": metadata, "arrays": self.index}).encode()
        self._file.write(text + _FOOT.pack(len(text), zlib.crc32(text, FORMAT_VERSION - 1), MAGIC))


class ArrayFile:
    """An open file. Its arrays are read-only views of the mapping."""

    def __init__(self, path: PathLike) -> None:
        self.path = os.fspath(path)
        with open(path, "rb", opener=open_renamable) as file:
            head = file.read(_HEAD.size)
            if len(head) < _HEAD.size or not head.startswith(MAGIC):
                raise InputError(f"{self.path}: is not a treelet-lm model; make one with `treelet-lm train`")
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise InputError(f"{self.path}: a model is mapped into memory, so it must be a file, not a pipe")
            self.mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            self._opened(file)
        self.version: int = _HEAD.unpack(head)[1]
        if not 1 <= self.version <= FORMAT_VERSION:
            raise InputError(
                f"{self.path}: has model format {self.version}, and this release reads formats 1 to {FORMAT_VERSION}; "
                "upgrade treelet-lm, or train again if the file is damaged"
            )
        length, self.checksum, magic = _FOOT.unpack(self.mapping[-_FOOT.size :].rjust(_FOOT.size))
        if magic != MAGIC or length > len(self.mapping):
            raise self.damaged("its end is missing")
        text = self.mapping[-_FOOT.size - length : -_FOOT.size]
        if zlib.crc32(text, self.version - 1) != self.checksum:
            raise self.damaged("its table of contents fails its checksum")
        try:
            contents = json.loads(text)
            self.metadata: dict[str, Any] = dict(contents["metadata"])
            self.index: dict[str, dict[str, Any]] = contents["arrays"]
            self.arrays = _arrays_in(self.mapping, self.index)
            size = sum(self.index[name]["padding"] + array.nbytes for name, array in self.arrays.items())
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError):
            raise self.damaged("it does not match its table of contents") from None
        if _HEAD.size + size + length + _FOOT.size != len(self.mapping):
            raise self.damaged("its length is wrong")

    def _opened(self, file: BinaryIO) -> None:
        """For a subclass that needs the very file that is mapped, which the path may soon no longer name."""

    def damaged(self, cause: str) -> InputError:
        return InputError(f"{self.path}: the model is truncated or damaged ({cause}); copy or train it again")

    def verify(self, names: Iterable[str] | None = None) -> None:
        """Check these arrays, or every byte of the file, on all cores."""
        names = sorted(self.index if names is None else names, key=lambda name: -self.arrays[name].nbytes)
        jobs = None if len(self.mapping) > _BYTES_AT_ONCE else 1
        for name, is_sound in zip(names, ordered_map(self._is_sound, names, jobs), strict=True):
            if not is_sound:
                raise self.damaged(f"{name} fails its checksum")

    def _is_sound(self, name: str) -> bool:
        entry, sums = self.index[name], self.arrays.get(name + SUMS)
        start, size = entry["at"], self.arrays[name].nbytes
        checksum = zlib.crc32(self.mapping[start - entry["padding"] : start])
        for at in range(0, size, _BYTES_AT_ONCE):
            data = np.frombuffer(self.mapping, np.uint8, min(size - at, _BYTES_AT_ONCE), start + at)
            if sums is None:
                checksum = zlib.crc32(data.data, checksum)
            else:
                found = block_sums(data.view(np.uint32), at // 4)
                if not np.array_equal(found, sums[at // 4 >> BLOCK_BITS :][: len(found)]):
                    return False
            _drop(self.mapping, start + at, len(data))
        return checksum == entry["crc"]


def _arrays_in(mapping: mmap.mmap, index: Mapping[str, Mapping[str, Any]]) -> dict[str, Array]:
    return {
        name: np.frombuffer(mapping, entry["type"], math.prod(entry["shape"]), entry["at"]).reshape(entry["shape"])
        for name, entry in index.items()
    }


def drop_pages(array: Any) -> None:
    """Stop counting as this process's memory the file that an array is mapped from. It stays readable."""
    while isinstance(array, np.ndarray):
        array = array.base
    _drop(array.obj, 0, len(array.obj))


def _drop(mapping: mmap.mmap, start: int, size: int) -> None:
    if hasattr(mmap, "MADV_DONTNEED"):
        mapping.madvise(mmap.MADV_DONTNEED, start - start % mmap.PAGESIZE, size + start % mmap.PAGESIZE)


def under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """What `add_all` wrote."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
