"""Mathematics that several methods use: sparse matrices, neighbour lists, EASE, the SVM and compiled loops."""
