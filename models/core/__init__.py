"""The interface of every method, and the data that it works on."""
