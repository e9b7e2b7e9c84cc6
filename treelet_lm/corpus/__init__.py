"""Opening files, reading each format, and tokenising."""
