"""Readers and writers of annotations, predictions and images. Nothing here imports torch."""
