"""Plumbing that knows nothing of language: arrays, the compiler's settings, strings, files, threads and storage."""
