"""The full model's probabilities: of events, of given trees, and summed over a sentence's forest."""
