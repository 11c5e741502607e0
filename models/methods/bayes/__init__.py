"""Methods that treat the level of a rating as a class to predict."""
