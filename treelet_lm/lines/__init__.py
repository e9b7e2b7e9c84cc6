"""From a caller's lines of text to tokens, and from their scores to records."""
