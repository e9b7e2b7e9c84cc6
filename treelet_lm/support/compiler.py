"""A process that compiles into the cache. It reads a call a line, and answers with a blank line or what went wrong."""

import gc
import sys


def _spare_numba_work() -> None:
    """None of this changes the code that is made. It would not suit a user's process, where other code runs."""
    gc.disable()  # `main` collects between functions
    sys.modules["colorama"] = None  # type: ignore[assignment]  # or Numba colours each error that it raises and catches
    from numba.core import event
    from numba.core.compiler import Flags

    event.broadcast = lambda event: None  # it would time each call into LLVM

    # Numba compares its flags whenever it looks up an operator, and reads each through a property to do so.
    defaults = Flags().values()
    Flags.values = lambda flags: defaults | flags._values  # type: ignore[method-assign]


def main() -> None:
    _spare_numba_work()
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
        gc.collect()
        gc.freeze()


if __name__ == "__main__":
    main()
