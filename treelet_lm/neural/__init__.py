"""The network of the neural preset: one more component of each event's mixture."""
