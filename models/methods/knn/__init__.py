"""Neighbourhood methods, which score an item from the most similar users or items."""
