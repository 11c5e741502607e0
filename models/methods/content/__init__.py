"""Methods that work from the attributes of items or users."""
