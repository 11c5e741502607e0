"""The model that predicts ratings."""
