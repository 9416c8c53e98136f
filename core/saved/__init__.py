"""Models that outlive their run: what is kept of them, their text forms, and their projection."""
