"""All that touches Numba: the decorators, the cache, the parallel warm-up, and vector instructions."""
