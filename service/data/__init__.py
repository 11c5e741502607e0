"""Use cases on the data: items, users, ratings, the scale, imports, exports, backups and privacy."""
