"""Tree transforms. A file here with a function `apply(trees, lists)` is a transform of that file's name."""
