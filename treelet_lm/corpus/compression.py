"""The kinds of compression: a file that is read shows its kind by its content, and one to write by its name."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from treelet_lm.support.files import PathLike

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError)

_LONGEST_WINDOW = {zstd.DecompressionParameter.window_log_max: 31}  # large dumps are packed with `zstd --long=31`
_DECOMPRESSORS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](?:1AY|\x17rE)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\(\xb5/\xfd|[P-_]\*M\x18": partial(zstd.open, options=_LONGEST_WINDOW),  # pzstd starts with a frame to skip
}
_zstd = partial(zstd.compress, options={zstd.CompressionParameter.checksum_flag: 1})
_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": partial(gzip.compress, compresslevel=6, mtime=0),
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zst": _zstd,
    ".zstd": _zstd,
}
COMPRESSED_SUFFIXES = tuple(_COMPRESSORS)


def decompressor_for(head: bytes) -> Any:
    """The function that opens a file which starts with these eight bytes, or None if it is not compressed."""
    return next((opener for magic, opener in _DECOMPRESSORS.items() if re.match(magic, head)), None)


def compressed_for(path: PathLike, data: bytes) -> bytes:
    """Compressed if the name's extension asks for it. Pieces compressed apart may be written end to end."""
    return _COMPRESSORS.get(Path(path).suffix.lower(), bytes)(data)
