"""Compare methods on held-out rows: designs, splits and trials."""
