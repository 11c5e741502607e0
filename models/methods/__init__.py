"""The recommendation methods, one folder for each family. `models/registry.py` lists them."""
