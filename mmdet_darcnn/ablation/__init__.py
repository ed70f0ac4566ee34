"""`darcnn ablate`: training, testing and tabulating the rows of the paper's tables."""
