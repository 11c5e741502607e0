"""The default method. `model.py` answers requests, and `fitting.py` trains."""
