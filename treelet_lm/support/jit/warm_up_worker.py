"""A process that compiles into the cache. It reads a call a line, and answers with a blank line or what went wrong."""

import gc
import sys

from treelet_lm.support.jit.compiled import compile_into_cache
from treelet_lm.support.jit.signatures import read
from treelet_lm.support.jit.warm_up import listed


def main() -> None:
    gc.disable()  # compiling makes millions of objects, so we collect only between functions
    for call in sys.stdin:
        try:
            compile_into_cache(*read(call, listed()["definitions"]))
            print(flush=True)
        except Exception as error:
            print(" ".join(repr(error).split())[:300], flush=True)
        gc.collect()
        gc.freeze()


if __name__ == "__main__":
    main()
