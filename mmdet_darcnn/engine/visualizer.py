"""Pairs in mmdet's visualization hook, its inferencer and their backends, such as TensorBoard."""

from typing import Any

import numpy as np
from mmdet.registry import VISUALIZERS
from mmdet.visualization import DetLocalVisualizer
from mmengine.structures import InstanceData

from mmdet_darcnn.drawing import draw_pairs
from mmdet_darcnn.ops.boxes import has_area


@VISUALIZERS.register_module()
class PairVisualizer(DetLocalVisualizer):
    """Draws each body and its head in one colour. Instances with no heads are drawn as mmdet draws them."""

    def _draw_instances(self, image: np.ndarray, instances: InstanceData, classes: Any, palette: Any) -> np.ndarray:
        if "head_bboxes" not in instances:
            return super()._draw_instances(image, instances, classes, palette)
        bodies, heads = (
            np.where(has_area(boxes)[:, None], boxes, np.nan) for boxes in (instances.bboxes, instances.head_bboxes)
        )
        return draw_pairs(image, bodies, heads, instances.scores.numpy() if "scores" in instances else None)
