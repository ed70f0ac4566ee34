"""A lean assigner for stock mmdet detectors."""

import torch
from mmdet.models.task_modules import AssignResult, BaseAssigner
from mmdet.registry import TASK_UTILS
from mmengine.structures import InstanceData

from mmdet_darcnn.ops.boxes import has_area, ioa
from mmdet_darcnn.ops.matching import BACKGROUND, UNDECIDED, best_match, match_boxes


@TASK_UTILS.register_module()
class ChunkedIoUAssigner(BaseAssigner):
    """A drop-in for `MaxIoUAssigner` whose memory does not grow with the number of people.

    The results are the same, except that ignore regions remove negatives only: in CrowdHuman they overlap
    valid people, whose positives mmdet would erase.
    """

    def __init__(
        self,
        *,
        pos_iou_thr: float,
        neg_iou_thr: float,
        min_pos_iou: float = 0.0,
        match_low_quality: bool = True,
        ignore_iof_thr: float = -1,
    ) -> None:
        self.pos_iou_thr = pos_iou_thr
        self.neg_iou_thr = neg_iou_thr
        self.forced_iou = min_pos_iou if match_low_quality else None
        self.ignore_iof_thr = ignore_iof_thr

    def assign(
        self,
        pred_instances: InstanceData,
        gt_instances: InstanceData,
        gt_instances_ignore: InstanceData | None = None,
    ) -> AssignResult:
        boxes = pred_instances.priors.float()
        owner, best = match_boxes(
            boxes,
            gt_instances.bboxes,
            positive_iou=self.pos_iou_thr,
            negative_iou=self.neg_iou_thr,
            forced_iou=self.forced_iou,
        )
        if self.ignore_iof_thr > 0 and gt_instances_ignore and len(boxes):
            regions = gt_instances_ignore.bboxes[None]
            covered = best_match(boxes[None], regions, has_area(regions), overlap=ioa)[0][0]
            owner = owner.masked_fill((owner == BACKGROUND) & (covered > self.ignore_iof_thr), UNDECIDED)
        # Both negative owners index the two trailing entries; mmdet counts people from 1 and background as 0.
        labels = torch.cat([gt_instances.labels, owner.new_full((2,), -1)])[owner]
        return AssignResult(len(gt_instances), owner + 1, best, labels)
