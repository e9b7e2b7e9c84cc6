"""Writing a file so that it is either whole or as it was, and by one process at a time."""

import errno
import glob
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from treelet_lm.errors import InputError, SettingError

PathLike = str | os.PathLike[str]

STANDARD_OUTPUT = Path("-")
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def is_device(path: PathLike) -> bool:
    """Or a pipe. These are written, and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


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
def writing_to(path: PathLike) -> Iterator[None]:
    """The system does not say which file a full disk has stopped."""
    try:
        yield
    except OSError as error:
        if error.errno in DISK_FULL and not error.filename:
            error.filename = os.fspath(path)
        raise


@contextmanager
def replacing(path: PathLike, durable: bool = True) -> Iterator[BinaryIO]:
    """Yields a file that takes the place of `path` only if the block ends without an error."""
    if Path(path) == STANDARD_OUTPUT:
        yield sys.stdout.buffer
        return
    if is_device(path):
        with writing_to(path), open(path, "wb") as device:
            yield device
        return
    check_writable(path)
    target = Path(os.path.realpath(path))
    partial = _beside(target)
    try:
        with writing_to(path), open_draft(partial, target) as file:
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
        put_in_place(partial, target)
    finally:
        partial.unlink(missing_ok=True)


def _beside(target: Path) -> Path:
    return target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")


def open_renamable(path: str, flags: int) -> int:
    """An `opener` for a file that exists. Python's own on Windows lets nobody rename it while it is open or mapped."""
    if sys.platform != "win32":
        return os.open(path, flags)
    import ctypes
    import msvcrt
    from ctypes.wintypes import DWORD, HANDLE

    create = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    create.restype = HANDLE
    read, write, share_read_write_delete, open_existing = 0x80000000, 0x40000000, 7, 3
    access = DWORD(read | write if flags & os.O_RDWR else read)
    handle = create(os.fspath(path), access, share_read_write_delete, None, open_existing, 0, None)
    if handle == HANDLE(-1).value:
        raise OSError(None, ctypes.FormatError(code := ctypes.get_last_error()), path, code)
    return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)


def open_draft(path: Path, target: Path) -> BinaryIO:
    """Open a file, to read and write, that is to become `target`. It is private if that exists, as that may be."""
    path.touch(0o600 if target.exists() else 0o666)
    return open(path, "r+b", opener=open_renamable)


def put_in_place(draft: Path, target: Path) -> None:
    """The draft takes the permissions of the file that it replaces, and its group and owner if we may give those."""
    with suppress(OSError):  # there may be no such file, or no permissions on this file system
        old = target.stat()
        with suppress(OSError, AttributeError):
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
        shutil.copymode(target, draft)
    try:
        draft.replace(target)
    except PermissionError:
        if sys.platform != "win32":
            raise
        aside = target.rename(_beside(target))  # Windows can rename a mapped file, but not replace or delete it
        draft.replace(target)
        with suppress(OSError):
            aside.unlink()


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
    """Remove what `replacing` left when its process was killed, or because it was still in use."""
    for partial in path.parent.glob(f".{glob.escape(path.name[:100])}.{'[0-9a-f]' * 8}.partial"):
        with suppress(OSError):
            partial.unlink()
