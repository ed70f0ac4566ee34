"""What the baselines are told of a person: parts as separate classes with no link between them, or the body alone."""

from collections.abc import Sequence

import numpy as np
import torch
from mmdet.registry import TRANSFORMS
from mmengine.structures import InstanceData

from mmdet_darcnn.datasets.transforms import LoadPairs, PackPairs
from mmdet_darcnn.ops.boxes import has_area

FIELDS = {"body": "bboxes", "head": "head_bboxes"}


@TRANSFORMS.register_module()
class PackParts(PackPairs):
    """Class i is `parts[i]`, "body" or "head". The sample records this, for whoever reads the predictions."""

    def __init__(self, parts: Sequence[str]) -> None:
        if not parts or not set(parts) <= set(FIELDS):
            raise ValueError(f"parts must be among {list(FIELDS)}, got {parts}")
        self.parts = tuple(parts)

    def transform(self, results: dict) -> dict:
        packed = super().transform(results)
        sample = packed["data_samples"]
        sample.set_metainfo(dict(parts=self.parts))
        if "gt_instances" in sample:
            sample.gt_instances = self._as_classes(sample.gt_instances)
            sample.ignored_instances = self._as_classes(sample.ignored_instances)
        return packed

    def _as_classes(self, pairs: InstanceData) -> InstanceData:
        boxes = torch.cat([pairs[FIELDS[part]] for part in self.parts])
        labels = torch.arange(len(self.parts)).repeat_interleave(len(pairs))
        return InstanceData(bboxes=boxes[has_area(boxes)], labels=labels[has_area(boxes)])


@TRANSFORMS.register_module()
class LoadBodiesTwice(LoadPairs):
    """Puts each body in its head's place too, so that neither a paired model nor its pipeline knows of heads."""

    def transform(self, results: dict) -> dict:
        bodies = results["pairs"][:, :4]
        return super().transform(results | dict(pairs=np.column_stack([bodies, bodies, np.ones(len(bodies), "f4")])))
