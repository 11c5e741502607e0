"""Methods that sort users into clusters."""
