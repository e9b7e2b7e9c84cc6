"""Plumbing that knows nothing of language: arrays, strings, files, threads and storage."""
