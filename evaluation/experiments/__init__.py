"""Compare methods on held-out rows: designs and trials."""
