"""What `test_cfg.rcnn.nms` chooses: turning one image's scored pairs into detections."""

import torch
from mmdet.registry import TASK_UTILS
from mmengine.structures import InstanceData
from torch import Tensor

from mmdet_darcnn.ops.boxes import BODY, HEAD
from mmdet_darcnn.ops.nms import joint_nms, joint_score


@TASK_UTILS.register_module()
class JointNMS:
    """Section 3.4. `body_weight` is the paper's lambda."""

    def __init__(self, *, body_weight: float = 0.8, body_iou: float = 0.5, head_iou: float = 0.5) -> None:
        self.body_weight = body_weight
        self.body_iou = body_iou
        self.head_iou = head_iou

    def __call__(self, pairs: Tensor, scores: Tensor, score_thr: float, limit: int) -> InstanceData:
        """From (N, 2, 4) pairs and (N, 2) scores, at most `limit` detections, best first."""
        blend = joint_score(scores[:, BODY], scores[:, HEAD], self.body_weight)
        (index,) = torch.where(blend > score_thr)
        kept = joint_nms(
            *pairs[index].unbind(1), *scores[index].unbind(1), self.body_weight, self.body_iou, self.head_iou
        )
        index = index[kept[:limit]]
        # Heads keep their own score: the blend would rank a poor head high for the sake of its body.
        return InstanceData(
            bboxes=pairs[index, BODY],
            scores=blend[index],
            head_bboxes=pairs[index, HEAD],
            head_scores=scores[index, HEAD],
            labels=torch.zeros_like(index),
        )
