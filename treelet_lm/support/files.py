"""Writing a file so that it is either whole or as it was, and by one process at a time."""

import bz2
import glob
import gzip
import lzma
import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from treelet_lm.errors import InputError, SettingError

PathLike = str | os.PathLike[str]

STANDARD_OUTPUT = Path("-")
FORMULA_STARTS = ("=", "+", "-", "@")  # a spreadsheet runs a cell that starts so, unless an apostrophe comes first

_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": lambda data: gzip.compress(data, 6, mtime=0),
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
}


def compressed_for(path: PathLike, data: bytes) -> bytes:
    """Compressed if the name's extension asks for it. Pieces compressed apart may be written end to end."""
    return _COMPRESSORS.get(Path(path).suffix.lower(), bytes)(data)


def check_writable(path: PathLike) -> None:
    """Fail before long work, not after it."""
    target = Path(path)
    if target == STANDARD_OUTPUT:
        raise SettingError("- stands for standard output, where this file cannot go; give the name of a file")
    if target.is_dir():
        raise InputError(f"{target}: is a folder; give the name of a file to write")
    if not target.parent.is_dir() or not os.access(target.parent, os.W_OK):
        raise InputError(f"{target}: cannot write there; the folder {target.parent} is missing or read-only")


def is_read(output: Path, inputs: Iterable[PathLike | None]) -> bool:
    """Whether this is one of the inputs, under any name, a file in an input folder, or that on standard input."""
    if not output.is_file():
        return False
    read: list[str | int] = [os.path.expanduser(name) for name in inputs if name]
    with suppress(OSError, ValueError, AttributeError):  # standard input may be closed, or no file
        read.append(sys.stdin.fileno())
    places = [output, *(output.parent.resolve() / output.name).parents, *output.resolve().parents]
    found = [os.stat(name) for name in read if os.path.exists(name)]
    return any(os.path.samestat(one, place.stat()) for place in places for one in found)


@contextmanager
def replacing(path: PathLike, durable: bool = True) -> Iterator[BinaryIO]:
    """Yields a file that takes the place of `path` only if the block ends without an error."""
    if Path(path) == STANDARD_OUTPUT:
        yield sys.stdout.buffer
        return
    if os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path):
        with open(path, "wb") as device:  # a pipe or a device must be written, not replaced
            yield device
        return
    check_writable(path)
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        with open_draft(partial, target) as file:
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
        put_in_place(partial, target)
    finally:
        partial.unlink(missing_ok=True)


def open_draft(path: Path, target: Path) -> BinaryIO:
    """Open a file, to read and write, that is to become `target`. It is private if that exists, as that may be."""
    path.touch(0o600 if target.exists() else 0o666)
    return path.open("r+b")


def put_in_place(draft: Path, target: Path) -> None:
    """The draft takes the permissions of the file that it replaces, and its group and owner if we may give those."""
    with suppress(OSError):  # there may be no such file, or no permissions on this file system
        old = target.stat()
        with suppress(OSError, AttributeError):
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
        shutil.copymode(target, draft)
    draft.replace(target)


def lock(file: BinaryIO, refusal: str) -> None:
    """Hold an open file until it is closed, or raise `refusal` if another process holds it."""
    if sys.platform == "win32":
        return
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(refusal) from None
    except OSError:  # some network file systems have no locks
        pass


def remove_partials(path: Path) -> None:
    """Remove what `replacing` left when its process was killed."""
    for partial in path.parent.glob(f".{glob.escape(path.name[:100])}.{'[0-9a-f]' * 8}.partial"):
        partial.unlink(missing_ok=True)
