"""Containers for head-body pairs, in the data pipeline and in a batch."""
