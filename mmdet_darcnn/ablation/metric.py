"""Scoring several ways of suppression from one forward pass."""

from collections.abc import Sequence
from typing import Any

import torch
from mmcv.ops import batched_nms
from mmdet.registry import METRICS, TASK_UTILS
from mmengine.config import ConfigDict

from mmdet_darcnn.engine.metric import MissRateMetric


def without_suppression(model: Any) -> dict:
    """The `test_cfg.rcnn` under which a model hands over all its boxes with their own scores."""
    if model.type == "DoubleAnchorRCNN":
        nms = dict(type="JointNMS", body_weight=1, body_iou=2, head_iou=2)
    else:
        nms = dict(type="nms", iou_threshold=2)
    return dict(score_thr=-0.5, nms=nms, max_per_img=10**6)  # pairs that are padding score -1


@METRICS.register_module()
class LateSuppressionMetric(MissRateMetric):
    """Applies its own `test_cfg.rcnn` to the output of a model that ran `without_suppression`."""

    def __init__(self, *, rcnn: dict, out_file: str, prefix: str) -> None:
        super().__init__(out_file)
        self.prefix = prefix
        self.rcnn = ConfigDict(rcnn)

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        suppressed = [each | dict(pred_instances=self._suppress(each["pred_instances"])) for each in data_samples]
        super().process(data_batch, suppressed)

    def _suppress(self, raw: dict) -> Any:
        cfg = self.rcnn
        if "head_bboxes" in raw:
            pairs = torch.stack([raw["bboxes"], raw["head_bboxes"]], 1)
            scores = torch.stack([raw["scores"], raw["head_scores"]], 1)
            return TASK_UTILS.build(cfg.nms)(pairs, scores, cfg.score_thr, cfg.max_per_img)
        boxes, scores, labels = (raw[key][raw["scores"] > cfg.score_thr] for key in ("bboxes", "scores", "labels"))
        if len(boxes):
            scored, kept = (each[: cfg.max_per_img] for each in batched_nms(boxes, scores, labels, cfg.nms))
            boxes, scores, labels = scored[:, :4], scored[:, 4], labels[kept]
        return dict(bboxes=boxes, scores=scores, labels=labels)
