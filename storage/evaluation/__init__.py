"""Queries on experiments, served lists and A/B tests."""
