"""Repulsion loss (Wang et al., 2018) on the second stage of a one-class `FasterRCNN`.

Shapes: P positive proposals of one image, G its people.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from mmdet.models.roi_heads import StandardRoIHead
from mmdet.models.task_modules import SamplingResult
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from torch import Tensor

from mmdet_darcnn.ops.boxes import EPS, ioa, iou


def smooth_ln(overlap: Tensor, sigma: float) -> Tensor:
    """-ln(1 - x) up to `sigma`, and its tangent from there, so that a complete overlap costs a finite amount."""
    tangent = (overlap - sigma) / (1 - sigma) - math.log(1 - sigma)
    return torch.where(overlap <= sigma, -torch.log1p(-overlap.clamp(max=sigma)), tangent)


def rep_gt(boxes: Tensor, proposals: Tensor, owner: Tensor, people: Tensor, sigma: float) -> Tensor:
    """(P,) each box's cost for covering the person that its proposal overlaps most after its own."""
    others = iou(proposals[:, None], people).scatter(1, owner[:, None], 0)
    overlap, neighbour = others.max(1)
    return smooth_ln(ioa(people[neighbour], boxes), sigma) * (overlap > 0)


def rep_box(boxes: Tensor, owner: Tensor, sigma: float) -> Tensor:
    """The mean cost of the overlapping pairs of boxes that belong to different people."""
    overlaps = iou(boxes[:, None], boxes) * (owner[:, None] < owner)
    return smooth_ln(overlaps, sigma).sum() / ((overlaps > 0).sum() + EPS)


@MODELS.register_module()
class RepulsionRoIHead(StandardRoIHead):
    """Adds `gt_weight` RepGT and `box_weight` RepBox to the attraction of the usual regression loss."""

    def __init__(
        self,
        *,
        gt_weight: float = 0.5,
        box_weight: float = 0.5,
        gt_sigma: float = 0.9,
        box_sigma: float = 0.1,
        **standard_arguments: Any,
    ) -> None:
        super().__init__(**standard_arguments)
        self.gt_weight, self.box_weight = gt_weight, box_weight
        self.gt_sigma, self.box_sigma = gt_sigma, box_sigma

    def loss(self, x: Sequence[Tensor], rpn_results_list: list, batch_data_samples: Sequence[DetDataSample]) -> dict:
        # mmdet hands `bbox_loss` only the people that were sampled, and a neighbour may not be among them.
        self._people = [sample.gt_instances.bboxes for sample in batch_data_samples]
        return super().loss(x, rpn_results_list, batch_data_samples)

    def bbox_loss(self, x: Sequence[Tensor], sampling_results: Sequence[SamplingResult]) -> dict:
        results = super().bbox_loss(x, sampling_results)
        deltas = results["bbox_pred"].split([len(sample.priors) for sample in sampling_results])
        from_people = from_boxes = results["bbox_pred"].new_zeros(())
        for sample, people, image_deltas in zip(sampling_results, self._people, deltas, strict=True):
            if count := len(sample.pos_priors):  # the positives come first
                boxes = self.bbox_head.bbox_coder.decode(sample.pos_priors, image_deltas[:count])
                owner = sample.pos_assigned_gt_inds
                from_people = from_people + rep_gt(boxes, sample.pos_priors, owner, people, self.gt_sigma).sum()
                from_boxes = from_boxes + count * rep_box(boxes, owner, self.box_sigma)
        # Wang et al. average all three terms over positives. mmdet divides the attraction by all sampled
        # proposals, so the same divisor keeps their balance.
        rois = max(len(results["bbox_pred"]), 1)
        results["loss_bbox"]["loss_rep_gt"] = self.gt_weight * from_people / rois
        results["loss_bbox"]["loss_rep_box"] = self.box_weight * from_boxes / rois
        return results
