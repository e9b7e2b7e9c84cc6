"""Tree transforms."""
