"""The kinds of event."""

# Each kind of event is one bit in the pair's row.
EVENTS = {"view": 1, "cart": 2, "purchase": 4, "play": 8}
