"""The signals: the numbers that the ranker is given about each candidate."""
