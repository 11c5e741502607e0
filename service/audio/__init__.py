"""Describe a recording by its sound: a vector each for timbre, rhythm and pitch."""
