"""Attributes and ratings as vectors: content features, the taste space, demographics and rating levels."""
