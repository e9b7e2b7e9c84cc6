"""Joining words that belong together, such as `new_york`, in text whose tokens are split by spaces."""
