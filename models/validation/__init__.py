"""How rows are held out and a model is scored on them, in training and in experiments alike."""
