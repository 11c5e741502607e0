"""Background jobs: ask for them, and the worker that runs them."""
