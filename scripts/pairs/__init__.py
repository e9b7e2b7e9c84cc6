"""Minimal pairs made from a treebank's clauses. scripts/minimal_pairs.py runs it."""
