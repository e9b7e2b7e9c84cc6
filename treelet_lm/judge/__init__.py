"""The learned judge: a linear classifier of lines, and its sets of features."""
