"""Use cases on the data: items, users, ratings, the scale, files, backups and privacy."""
