"""A judge's file: NumPy's archive of plain arrays, with a format version, some JSON and a checksum of them all.

Stored weights depend on the names of the features, so a change to what a name means needs a new version.
"""

import hashlib
import io
import json
from pathlib import Path
from typing import Any

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike, replacing

FORMAT_VERSION = 1


def checksum_of(about: dict[str, Any], arrays: dict[str, Array]) -> str:
    contents = {name: (array.dtype.str, hashlib.sha256(array.tobytes()).hexdigest()) for name, array in arrays.items()}
    return hashlib.sha256(json.dumps([about, contents], sort_keys=True).encode()).hexdigest()


def write_arrays(path: PathLike, about: dict[str, Any], arrays: dict[str, Array]) -> None:
    frame: dict[str, Any] = {"format": FORMAT_VERSION, "about": json.dumps(about), "sha256": checksum_of(about, arrays)}
    archive = io.BytesIO()
    np.savez_compressed(archive, allow_pickle=False, **frame, **arrays)
    with replacing(path) as file:
        file.write(archive.getvalue())


def read_arrays(path: PathLike) -> tuple[dict[str, Any], dict[str, Array]]:
    refusal = InputError(f"{path}: is not a judge, or is damaged; make one with `treelet-lm classify --save`")
    with Path(path).expanduser().open("rb") as file:
        try:
            arrays = dict(np.load(file, allow_pickle=False))
            version, checksum = int(arrays.pop("format")), str(arrays.pop("sha256"))
            about = json.loads(str(arrays.pop("about")))
        except Exception:  # the readers of zip and of arrays have many kinds of error
            raise refusal from None
    if version != FORMAT_VERSION:
        raise InputError(f"{path}: has judge format {version}, and this release reads format {FORMAT_VERSION}")
    if checksum != checksum_of(about, arrays):
        raise refusal
    return about, arrays
