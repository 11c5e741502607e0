"""Queries on what applications send: users, items, ratings and similarity reports."""
