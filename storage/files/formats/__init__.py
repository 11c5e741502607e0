"""From a file in any format to a table of cells."""
