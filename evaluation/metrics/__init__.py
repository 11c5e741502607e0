"""The metrics of experiments and live monitoring: their formulas, their intervals, and their names."""
