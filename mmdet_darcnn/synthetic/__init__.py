"""Seeded crowd scenes with exact labels, in CrowdHuman's layout, for the demo and for tests."""

from mmdet_darcnn.synthetic.dataset import write_dataset

__all__ = ["write_dataset"]
