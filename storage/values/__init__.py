"""What an id, a timestamp, an attribute and an event may be. Requests and files follow the same rules."""
