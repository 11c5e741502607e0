"""The routes, one file for each resource, with their schemas."""
