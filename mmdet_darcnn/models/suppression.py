"""What `test_cfg.rcnn.nms` chooses: turning one image's scored pairs into detections."""

import torch
from mmdet.registry import TASK_UTILS
from mmengine.structures import InstanceData
from torch import Tensor
from torchvision.ops import nms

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
        return _detections(*self.select(pairs, scores, score_thr, limit))

    def select(self, pairs: Tensor, scores: Tensor, score_thr: float, limit: int) -> tuple[Tensor, ...]:
        """The same as plain tensors: bodies, scores, heads and the heads' scores."""
        blend, index = self._candidates(scores, score_thr)
        (bodies, heads), (body_scores, head_scores) = pairs[index].unbind(1), scores[index].unbind(1)
        kept = joint_nms(bodies, heads, body_scores, head_scores, self.body_weight, self.body_iou, self.head_iou)
        index = index[kept]
        index = index[(blend[index] > score_thr) & (torch.arange(index.shape[0], device=index.device) < limit)]
        # Heads keep their own score: the blend would rank a poor head high for the sake of its body.
        return pairs[:, BODY][index], blend[index], pairs[:, HEAD][index], scores[:, HEAD][index]

    def _candidates(self, scores: Tensor, score_thr: float) -> tuple[Tensor, Tensor]:
        """Each pair's blended score, and which pairs to look at."""
        blend = joint_score(scores[:, BODY], scores[:, HEAD], self.body_weight)
        # An exported graph needs a fixed count. The pairs that score too low come last, and so remove no other.
        index = torch.arange(blend.shape[0]) if torch.compiler.is_exporting() else torch.where(blend > score_thr)[0]
        return blend, index


@TASK_UTILS.register_module()
class SeparateNMS:
    """Plain NMS on the bodies and on the heads, each by its own score: the paper's "original NMS".

    A pair may lose one part, whose box and score are then NaN.
    """

    def __init__(self, *, iou_threshold: float = 0.5) -> None:
        self.iou_threshold = iou_threshold

    def __call__(self, pairs: Tensor, scores: Tensor, score_thr: float, limit: int) -> InstanceData:
        kept = torch.zeros_like(scores, dtype=torch.bool)
        for part in (BODY, HEAD):
            (index,) = torch.where(scores[:, part] > score_thr)
            kept[index[nms(pairs[index, part], scores[index, part], self.iou_threshold)[:limit]], part] = True
        pairs, scores = pairs.masked_fill(~kept[..., None], torch.nan), scores.masked_fill(~kept, torch.nan)
        bodies_first = torch.where(kept[:, BODY], scores[:, BODY], scores[:, HEAD] - 1)
        order = bodies_first.argsort(descending=True, stable=True)
        index = order[kept[order].any(-1)]
        return _detections(pairs[index, BODY], scores[index, BODY], pairs[index, HEAD], scores[index, HEAD])


def _detections(bodies: Tensor, scores: Tensor, heads: Tensor, head_scores: Tensor) -> InstanceData:
    return InstanceData(
        bboxes=bodies,
        scores=scores,
        head_bboxes=heads,
        head_scores=head_scores,
        labels=torch.zeros_like(scores, dtype=torch.long),
    )
