"""The default method. `model.py` answers requests, and `training/fitting.py` trains."""
