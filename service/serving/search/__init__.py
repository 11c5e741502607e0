"""Search in the items' text attributes, from an inverted index in memory."""
