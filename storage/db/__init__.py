"""Connections, transactions and bulk transfer, the same for PostgreSQL and SQLite."""
