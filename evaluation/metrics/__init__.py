"""The metrics of experiments and live monitoring: formulas, sums over users, and names."""
