"""From events to counts, Kneser-Ney tables and mixing weights. Nothing here knows of trees or words."""
