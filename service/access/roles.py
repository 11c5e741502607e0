"""The roles of API keys. This imports nothing, so that `cascade --help` can list them."""

ROLES = ("read", "write", "admin")  # each includes those before it
