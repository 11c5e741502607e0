"""Methods that give each item a vector of factors, and find a user's vector from the history."""
