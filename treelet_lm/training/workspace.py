"""The folder of working files. It outlives a kill, so that the same command can take up what was finished.

Each file is named by a hash of all that went into it. So changed inputs or settings never find a stale one.
"""

import errno
import hashlib
import os
import secrets
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.support.files import DISK_FULL, lock, remove_partials, replacing
from treelet_lm.support.progress import log
from treelet_lm.support.storage import ArrayFile, ArrayWriter
from treelet_lm.training.budget import format_size
from treelet_lm.version import VERSION

PARSES, PASSES = "parses", "passes"  # the stages that are slow to do again

_LOCK = "lock"
_WORTH_KEEPING = 1 << 30  # bytes of finished work that survive an error in the input


@dataclass(frozen=True)
class Workspace:
    root: Path
    output: Path

    def folder(self, stage: str, expected: Collection[str] | None = None) -> Path:
        """A stage's folder, rid of any file that is not `expected`."""
        folder = self.root / stage
        folder.mkdir(exist_ok=True)
        for file in folder.iterdir() if expected is not None else ():
            if file.name not in (expected or ()):
                file.unlink()
        return folder

    def check_disk(self, working: float, model: float) -> None:
        """Refuse a job that has yet to write more bytes than will fit."""
        shared = self.root.stat().st_dev == self.output.parent.stat().st_dev
        for place, needed in ((self.root.parent, working + model * shared), (self.output.parent, model)):
            if needed > (free := shutil.disk_usage(place).free):
                raise OSError(
                    errno.ENOSPC,
                    f"training needs at least {format_size(needed)} more here, and {format_size(free)} is "
                    "free; make room, give --temp-dir on another disk, or shrink the model with --prune",
                    os.fspath(place),
                )


@contextmanager
def workspace(output: Path, temp_dir: Path | None) -> Iterator[Workspace]:
    output = output.resolve()
    name = output.name[:100] if temp_dir is None else key_of(os.fspath(output))
    work = Workspace((temp_dir or output.parent).resolve() / f".{name}.work", output)
    with _claimed(work):
        remove_partials(output)
        try:
            yield work
        except BaseException as error:
            _tidy_after(error, work.root)
            is_working_file = Path(getattr(error, "filename", None) or work.root).is_relative_to(work.root)
            if isinstance(error, OSError) and error.errno in DISK_FULL and is_working_file:
                cause = f"{error.strerror}; make room, or give --temp-dir on another disk"
                raise OSError(error.errno, cause, os.fspath(work.root.parent)) from None
            raise
        _remove(work.root)


@contextmanager
def _claimed(work: Workspace) -> Iterator[None]:
    try:
        work.root.mkdir(0o700)
        resumed = False
    except FileExistsError:
        resumed = True
    if resumed and hasattr(os, "getuid") and (work.root.is_symlink() or work.root.stat().st_uid != os.getuid()):
        raise InputError(f"{work.root}: belongs to someone else; give another --temp-dir")
    with open(work.root / _LOCK, "wb") as file:
        lock(file, f"{work.output}: another job is training this model; wait, or stop it")
        if sys.platform == "win32":  # which takes no lock, and cannot remove a folder that holds an open file
            file.close()
        if resumed:
            log.info("Resuming from %s.", work.root)
        yield


def _tidy_after(error: BaseException, root: Path) -> None:
    """Parses and a network's passes stay. So does much work, unless the user or the disk said stop."""
    with suppress(OSError):
        size = sum(file.stat().st_size for file in root.glob("*/*"))
        if size > _WORTH_KEEPING and not isinstance(error, KeyboardInterrupt | OSError):
            log.warning("The finished work is kept for the next run, in %s.", root)
            return
    if not any(root.glob(f"{PARSES}/*.mrg")) and not any(root.glob(f"{PASSES}/[!.]*")):
        _remove(root)
        return
    for folder in list(root.iterdir()):
        if folder.is_dir() and folder.name not in (PARSES, PASSES):
            _remove(folder)
    log.warning(
        "The finished %s are kept for the next run, in %s.", PASSES if (root / PASSES).exists() else PARSES, root
    )


def _remove(folder: Path) -> None:
    """Renamed first, so that a task that is still running fails, and leaves nothing."""
    with suppress(OSError):
        folder = folder.rename(folder.with_name(f"{folder.name}.{secrets.token_hex(4)}"))
    shutil.rmtree(folder, ignore_errors=True)


def key_of(*parts: Any) -> str:
    """A name for the result of these inputs: bytes, arrays, or plain values."""
    digest = hashlib.sha256(VERSION.encode())
    for part in parts:
        data = memoryview(part if isinstance(part, bytes | np.ndarray) else repr(part).encode())  # type: ignore[arg-type]
        digest.update(b"%d:" % data.nbytes)
        digest.update(data)
    return digest.hexdigest()[:24]


@contextmanager
def working_file(path: Path) -> Iterator[ArrayWriter]:
    """Not forced to disk: after a power cut, `finished` tells the files that did not get there."""
    with replacing(path, durable=False) as file:
        yield ArrayWriter(file)


def finished(path: Path) -> ArrayFile | None:
    """The file, if an earlier run left it whole."""
    try:
        file = ArrayFile(path)
        file.verify()
    except (FileNotFoundError, InputError):
        return None
    return file
