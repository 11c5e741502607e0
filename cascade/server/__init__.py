"""The processes of `cascade serve`."""
