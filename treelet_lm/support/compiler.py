"""A process that compiles into the cache. It reads a call a line, and answers with a blank line or what went wrong."""

import gc
import os
import sys


def main() -> None:
    sys.modules["colorama"] = None  # type: ignore[assignment]  # or Numba colours each error that it raises and catches
    gc.set_threshold(2_000_000)
    from treelet_lm.support.ahead import listed
    from treelet_lm.support.signatures import read

    for call in sys.stdin:
        try:
            function, signature = read(call, listed()["definitions"])
            entry = function._cache._path(signature, function.targetctx.codegen())
            function.compile(signature)
            print("" if entry.exists() else f"cannot write to {entry.parent}; is the disk full?", flush=True)
        except Exception as error:
            print(" ".join(repr(error).split())[:300], flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()
