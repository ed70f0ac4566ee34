"""Proposal crossover (section 3.2), and the labels and sample that the second stage learns from.

Shapes: B images, P proposals. A pair is (2, 4): body, then head.
"""

import torch
from mmdet.registry import TASK_UTILS
from torch import Tensor

from mmdet_darcnn.ops.boxes import BODY, HEAD, has_area, ioa, iou, take
from mmdet_darcnn.ops.matching import best_match
from mmdet_darcnn.ops.sampling import sample
from mmdet_darcnn.structures.batch import Assignment, Proposals, Targets


@TASK_UTILS.register_module()
class CrossoverAssigner:
    """Gives head-body proposals a better body from the body-head branch, then labels them.

    Args:
        pos_iou_thr: from here up a part matches a person.
        crossover_iou_thr: a donor body must overlap the body that it replaces by more. None: no crossover.
        regress_iou_thr: a part of a positive pair is regressed from here up.
        ignore_iof_thr: a negative part with more than this share inside an ignore region has no loss.
        pair_body_iou_thr: None gives each part its own label. A number gives the pair one label, as in the
            paper's Table 2: positive where the head matches and the body's IoU is at least this.
        no_head_means_hidden: a person with no head box has none to be seen, so a proposed one is negative.
    """

    def __init__(
        self,
        *,
        pos_iou_thr: float = 0.5,
        crossover_iou_thr: float | None = 0.5,
        regress_iou_thr: float = 0.3,
        ignore_iof_thr: float = 0.5,
        pair_body_iou_thr: float | None = None,
        no_head_means_hidden: bool = False,
    ) -> None:
        self.pos_iou_thr = pos_iou_thr
        self.crossover_iou_thr = crossover_iou_thr
        self.regress_iou_thr = regress_iou_thr
        self.ignore_iof_thr = ignore_iof_thr
        self.pair_body_iou_thr = pair_body_iou_thr
        self.no_head_means_hidden = no_head_means_hidden

    def assign(
        self, proposals: Proposals, donors: Proposals | None, targets: Targets
    ) -> tuple[Assignment, dict[str, Tensor]]:
        """The assignment, and the mean number of pairs an image that are qualified in both parts."""
        pairs = proposals.pairs
        by_head, head_owner = self._match(proposals, targets, HEAD)
        owner = torch.where(by_head, head_owner, self._match(proposals, targets, BODY)[1])
        owners_pair, owners_parts = take(targets.pairs, owner), take(targets.valid, owner)
        comparable = owners_parts & proposals.valid[..., None]
        overlap = iou(pairs, owners_pair) * comparable
        counts = {"pairs_before_crossover": self._qualified(overlap)}
        if self.crossover_iou_thr is not None:
            if donors is None:
                raise ValueError("crossover needs the body-head branch: set rpn_head.anchor_scales.body")
            pairs = self._cross(pairs, torch.where(by_head, owner, -1), donors, targets, self.crossover_iou_thr)
            overlap = iou(pairs, owners_pair) * comparable
            counts["pairs_after_crossover"] = self._qualified(overlap)

        positive = overlap >= self.pos_iou_thr
        # Where nobody knows this person's head, the proposed one is neither right nor wrong.
        unknown = positive[..., BODY, None] & ~owners_parts & (not self.no_head_means_hidden)
        for part in (BODY, HEAD):
            regions = targets.regions[:, :, part]
            covered = best_match(pairs[:, :, part], regions, has_area(regions), overlap=ioa)[0]
            unknown[..., part] |= covered > self.ignore_iof_thr
        if self.pair_body_iou_thr is not None:
            positive = (by_head & (overlap[..., BODY] >= self.pair_body_iou_thr))[..., None].expand_as(positive)
            unknown = unknown.any(-1, keepdim=True)
        scored = proposals.valid[..., None] & (positive | ~unknown)
        regressed = positive.any(-1, keepdim=True) & (overlap >= self.regress_iou_thr)
        return Assignment(pairs, owner, positive, scored, regressed), counts

    def _match(self, proposals: Proposals, targets: Targets, part: int) -> tuple[Tensor, Tensor]:
        """Whether this part of each proposal matches a person, and the person that it fits best."""
        best, person = best_match(proposals.pairs[:, :, part], targets.pairs[:, :, part], targets.valid[:, :, part])
        return (best >= self.pos_iou_thr) & proposals.valid, person

    def _cross(self, pairs: Tensor, owner: Tensor, donors: Proposals, targets: Targets, above: float) -> Tensor:
        # The paper takes the donor of greatest IoU. In a crowd that is often a neighbour's body, so only
        # the positives of the head's own person may give.
        positive, donor_owner = self._match(donors, targets, BODY)
        bodies = donors.pairs[:, :, BODY]
        best, donor = best_match(pairs[:, :, BODY], bodies, positive, groups=(owner, donor_owner))
        crossed = torch.where((best > above)[..., None], take(bodies, donor), pairs[:, :, BODY])
        return torch.stack([crossed, pairs[:, :, HEAD]], 2)

    def _qualified(self, overlap: Tensor) -> Tensor:
        return (overlap >= self.pos_iou_thr).all(-1).sum() / len(overlap)


@TASK_UTILS.register_module()
class CrossoverSampler:
    """Draws `num` pairs an image, at most `pos_fraction` of them with a positive part."""

    def __init__(self, *, num: int, pos_fraction: float, add_gt_as_proposals: bool = True) -> None:
        self.num = num
        self.pos_fraction = pos_fraction
        self.add_gt_as_proposals = add_gt_as_proposals

    def sample(self, assignment: Assignment, targets: Targets) -> Assignment:
        if self.add_gt_as_proposals:  # after crossover, so that ground truth is never a donor
            whole = targets.valid.all(-1, keepdim=True).expand_as(targets.valid)
            people = torch.arange(whole.shape[1], device=whole.device).expand(len(whole), -1)
            truth = Assignment(targets.pairs, people, whole, whole, whole)
            assignment = Assignment(*(torch.cat(both, 1) for both in zip(assignment, truth, strict=True)))
        positive = assignment.positive.any(-1)
        index, picked = sample(positive, assignment.scored.any(-1) & ~positive, self.num, self.pos_fraction)
        pairs, owner, *masks = (take(field, index) for field in assignment)
        return Assignment(pairs, owner, *(mask & picked[..., None] for mask in masks))
