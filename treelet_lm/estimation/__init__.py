"""From trees to events, counts, Kneser-Ney tables and mixing weights."""
