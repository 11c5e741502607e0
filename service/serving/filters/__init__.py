"""Filters on item attributes: a small part of SQL's WHERE, evaluated on arrays and never run as code."""
