"""Queries that run the service: its shared state, jobs, keys, sessions and backups."""
