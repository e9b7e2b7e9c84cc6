"""The model file, and what it holds."""
