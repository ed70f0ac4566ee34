"""What the baselines are told of a person: parts as separate classes with no link between them, or the body alone."""

from collections.abc import Sequence

import torch
from mmdet.registry import TRANSFORMS
from mmengine.structures import InstanceData

from mmdet_darcnn.datasets.transforms import PackPairs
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
class PackBodiesTwice(PackPairs):
    """Puts each body in its head's place too, so that a paired model learns nothing of heads."""

    def transform(self, results: dict) -> dict:
        packed = super().transform(results)
        for people in (packed["data_samples"].gt_instances, packed["data_samples"].ignored_instances):
            people.head_bboxes = people.bboxes
        return packed
