"""Writing a long file piece by piece, so that a run which is cut short can be taken up again.

The pieces go to FILE.partial, which becomes FILE at the end. FILE.journal has a line for each: a key for what
it was made from, its size and its checksum. So nothing need be synced: what a crash loses fails its checksum.
"""

import hashlib
import os
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from treelet_lm.support.files import PathLike, check_writable, lock, open_draft, put_in_place, writing_to
from treelet_lm.support.progress import log


class Entry(NamedTuple):
    key: int
    size: int
    checksum: int
    note: int  # the caller's own


class Journal:
    """Call `reuses` with each piece's key until it fails, and `add` for the rest."""

    def __init__(self, path: PathLike, settings: str) -> None:
        check_writable(path)
        self._target, self._settings = Path(os.path.realpath(path)), settings
        self._paths = [Path(f"{self._target}.{suffix}") for suffix in ("partial", "journal")]
        self._is_reusing = True
        self._kept = (0, 0)  # the bytes of each file that hold whole pieces
        self.dropped = False  # an earlier run left a piece that was made from something else

    def __enter__(self) -> "Journal":
        with ExitStack() as on_failure:
            self._entries = on_failure.enter_context(open_draft(self._paths[1], self._target))
            lock(self._entries, f"{self._target}: another run is writing this file; wait for it to end")
            self._pieces = open_draft(self._paths[0], self._target)
            on_failure.pop_all()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        with writing_to(self._target), self._entries, self._pieces:
            if error is None:
                self._stop_reusing()
                os.fsync(self._pieces.fileno())
        if error is None:
            put_in_place(self._paths[0], self._target)
            self._paths[1].unlink()
        elif self._paths[1].read_bytes().count(b"\n") > 1:
            log.warning("%s holds the work so far; the same command goes on from there.", self._paths[0])
        else:  # a header at most
            for path in self._paths:
                path.unlink()

    def reuses(self, key: str) -> Entry | None:
        """The earlier run's next piece, if it is whole and was made under this key and these settings."""
        line = self._entries.readline(200) if self._is_reusing else b""
        fields = line.split()
        if line.endswith(b"\n") and len(fields) == len(Entry._fields) and all(map(bytes.isdigit, fields)):
            entry = Entry(*map(int, fields))
            self.dropped = entry.key != self._hashed(key)
            if not self.dropped and zlib.crc32(self._pieces.read(entry.size)) == entry.checksum:
                self._kept = self._pieces.tell(), self._entries.tell()
                return entry
        self._is_reusing = False
        return None

    def unread(self) -> int:
        """How many pieces of the earlier run `reuses` has not reached, counting one that it failed on."""
        self._entries.seek(self._kept[1])
        count = self._entries.read().count(b"\n")
        self._entries.seek(self._kept[1])
        return count

    def add(self, key: str, piece: bytes, note: int = 0) -> None:
        self._stop_reusing()
        with writing_to(self._target):
            self._pieces.write(piece)
            self._pieces.flush()
            self._entries.write(b"%d %d %d %d\n" % Entry(self._hashed(key), len(piece), zlib.crc32(piece), note))
            self._entries.flush()
        self._kept = self._pieces.tell(), self._entries.tell()

    def _stop_reusing(self) -> None:
        self._is_reusing = False
        for file, size in zip((self._pieces, self._entries), self._kept, strict=True):
            file.seek(size)
            file.truncate()

    def _hashed(self, key: str) -> int:
        return int.from_bytes(hashlib.blake2b(f"{self._settings}\n{key}".encode(), digest_size=8).digest())
