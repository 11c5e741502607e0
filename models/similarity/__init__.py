"""Similar items and similar users, whichever method was trained."""
