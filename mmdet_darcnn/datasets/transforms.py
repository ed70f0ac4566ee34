"""Pipeline steps. Between `LoadPairs` and `PackPairs`, any mmdet transform that takes a box type works."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from mmcv.transforms import BaseTransform, Resize
from mmdet.registry import TRANSFORMS
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData

from mmdet_darcnn.formats.images import read_to_fit
from mmdet_darcnn.ops.boxes import has_area
from mmdet_darcnn.structures.paired_boxes import PairedBoxes


@TRANSFORMS.register_module()
class LoadPhoto(BaseTransform):
    """Decodes `img_path` as displayed, unless `img` is given. Sets `decode_scale`, at most 1."""

    def __init__(self) -> None:
        self.next_scale: tuple[int, int] | None = None

    def transform(self, results: dict) -> dict:
        if "img" in results:
            size, reduction = results["img"].shape[1::-1], 1
        else:
            results["img"], size, reduction = read_to_fit(results["img_path"], self.next_scale)
        results.update(img_shape=results["img"].shape[:2], ori_shape=size[::-1], decode_scale=1 / reduction)
        return results


def decode_no_larger_than_needed(transforms: Sequence[Callable]) -> None:
    """Where a pipeline begins by shrinking each image, let the JPEG decoder do the first of it."""
    steps = [step for step in transforms if not isinstance(step, LoadPairs)][:2]
    match steps:
        case [LoadPhoto() as load, Resize(keep_ratio=True, scale=(width, height))]:
            load.next_scale = (width, height)


@TRANSFORMS.register_module()
class LoadPairs(BaseTransform):
    """Turns the data set's `pairs` into `gt_bboxes` of type `PairedBoxes`."""

    def transform(self, results: dict) -> dict:
        boxes = PairedBoxes(results.pop("pairs"))
        boxes.rescale_((results.get("decode_scale", 1),) * 2)
        results["gt_bboxes"] = boxes
        results["gt_ignore_flags"] = results.pop("ignored")
        results["gt_bboxes_labels"] = np.zeros(len(boxes), np.int64)
        return results


@TRANSFORMS.register_module()
class PackPairs(BaseTransform):
    """mmdet's `PackDetInputs` for pairs: `bboxes` are bodies and `head_bboxes` heads, with no area if absent.

    `ignored_instances` holds the ignored entries and the heads that are not usable.
    """

    META_KEYS = ("img_id", "img_path", "ori_shape", "img_shape", "flip", "flip_direction", "fault")

    def transform(self, results: dict) -> dict:
        meta = {key: results[key] for key in self.META_KEYS if key in results}
        scale = results.get("scale_factor", (1, 1))
        meta["scale_factor"] = tuple(float(side * results.get("decode_scale", 1)) for side in scale)
        sample = DetDataSample(metainfo=meta)
        if "gt_bboxes" in results:
            boxes, ignored = (
                results["gt_bboxes"],
                torch.as_tensor(results["gt_ignore_flags"], dtype=torch.bool),
            )
            person = ~ignored & has_area(boxes.bodies)
            head = person & boxes.head_usable
            sample.gt_instances = _instances(boxes, person, head)
            sample.ignored_instances = _instances(
                boxes, ignored & has_area(boxes.bodies), ~head & has_area(boxes.heads)
            )
        # The memory stays height, width, channel, which is the order that the convolutions want.
        image = torch.from_numpy(np.ascontiguousarray(results["img"])).permute(2, 0, 1)
        return dict(inputs=image, data_samples=sample)


def _instances(boxes: PairedBoxes, bodies: torch.Tensor, heads: torch.Tensor) -> InstanceData:
    rows = bodies | heads
    return InstanceData(
        bboxes=(boxes.bodies * bodies[:, None])[rows],
        head_bboxes=(boxes.heads * heads[:, None])[rows],
        labels=torch.zeros(int(rows.sum()), dtype=torch.long),
    )
