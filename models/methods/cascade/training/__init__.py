"""Training: validation folds, the choice of settings, and the fit of the ranker and the gate."""
