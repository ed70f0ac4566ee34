"""Checkpoints and pretrained weights. Reading one never runs code from it."""
