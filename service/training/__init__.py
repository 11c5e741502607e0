"""Train model versions, decide when to, and keep, activate and expire them."""
