"""The generative story: what a context may hold, the steps that generate a tree, and forests into events."""
