"""Checking a data set before training on it: faults, statistics and sample pictures. No torch."""
