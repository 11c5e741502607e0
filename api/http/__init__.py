"""What every route shares: the key check, parsing, errors and metrics."""
