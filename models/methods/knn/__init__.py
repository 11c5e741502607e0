"""Neighbourhood methods: overlap statistics, a similarity of them, the nearest few, and an aggregation."""
