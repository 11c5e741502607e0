"""How training scores a model on rows that it has held out."""
