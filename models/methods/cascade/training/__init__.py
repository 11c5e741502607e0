"""Training of the cascade: validation folds, and the rankers and gates that learn from them."""
