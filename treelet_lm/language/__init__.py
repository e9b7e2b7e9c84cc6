"""What differs between languages: tokens, sentence ends, heads, word shapes and clause roles."""
