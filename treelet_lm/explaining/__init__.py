"""Where a sentence's probability goes, as text and as pages."""
