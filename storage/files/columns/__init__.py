"""From a table's cells to typed columns: which field each holds, and its numbers, times and lists."""
