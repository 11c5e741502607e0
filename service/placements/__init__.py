"""Placements: the stored options of a spot in the application, the ids of its lists, and what they earned."""
