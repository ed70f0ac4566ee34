"""The second stage: pools both parts of each proposed pair and scores and refines them.

Shapes: B images, P pairs an image. A pair is (2, 4): body, then head.
"""

from typing import Any

import torch
from mmdet.registry import MODELS, TASK_UTILS
from mmengine.model import BaseModule
from mmengine.structures import InstanceData
from torch import Tensor

from mmdet_darcnn.ops.boxes import clip, has_area
from mmdet_darcnn.ops.pyramid import Pyramid
from mmdet_darcnn.structures.batch import Assignment, Proposals, Targets


@MODELS.register_module()
class PairedRoIHead(BaseModule):
    """`clip_boxes=False` lets detections leave the image, as full-body boxes do."""

    def __init__(
        self,
        *,
        bbox_roi_extractor: dict,
        bbox_head: dict,
        clip_boxes: bool = True,
        train_cfg: Any = None,
        test_cfg: Any,
    ) -> None:
        super().__init__()
        self.bbox_roi_extractor = MODELS.build(bbox_roi_extractor)
        self.bbox_head = MODELS.build(bbox_head)
        self.clip_boxes = clip_boxes
        self.test_cfg = test_cfg
        self.nms = TASK_UTILS.build(test_cfg.nms)
        if train_cfg is not None:
            self.assigner = TASK_UTILS.build(train_cfg.assigner)
            self.sampler = TASK_UTILS.build(train_cfg.sampler)

    def forward(self, pyramid: Pyramid, pairs: Tensor) -> tuple[Tensor, Tensor]:
        """(B, P, 2) logits and (B, P, 2, 4) deltas."""
        return self._run(self.bbox_head, pyramid, pairs)

    def _run(self, head: Any, pyramid: Pyramid, pairs: Tensor) -> tuple[Tensor, Tensor]:
        batch, count = pairs.shape[:2]
        images = torch.arange(batch, device=pairs.device)[:, None].expand(2, batch, count)
        pooled = self.bbox_roi_extractor.pool(pyramid, pairs.permute(2, 0, 1, 3).flatten(0, 2), images.flatten())
        logits, deltas = head(*pooled.unflatten(0, (2, batch * count)))
        return logits.view(batch, count, 2), deltas.view(batch, count, 2, 4)

    def loss(
        self, pyramid: Pyramid, proposals: Proposals, donors: Proposals | None, targets: Targets, sizes: Tensor
    ) -> dict[str, Tensor]:
        """The losses, and counts for the log."""
        assignment, counts = self.assigner.assign(proposals, donors, targets)
        sample = self.sampler.sample(assignment, targets)
        counts["positive_rois"] = sample.positive.any(-1).sum() / len(sample.pairs)
        return self._losses(pyramid, sample, targets, sizes) | counts

    def _losses(self, pyramid: Pyramid, sample: Assignment, targets: Targets, sizes: Tensor) -> dict[str, Tensor]:
        return self.bbox_head.loss(*self(pyramid, sample.pairs), sample, targets)

    def _refine(self, head: Any, pairs: Tensor, deltas: Tensor, sizes: Tensor) -> Tensor:
        pairs = head.refine(pairs, deltas)
        return clip(pairs, sizes) if self.clip_boxes else pairs

    def score(self, pyramid: Pyramid, proposals: Proposals, sizes: Tensor) -> tuple[Tensor, Tensor]:
        """The refined pairs and their (B, P, 2) scores, which are -1 for padding."""
        logits, deltas = self(pyramid, proposals.pairs)
        pairs = self._refine(self.bbox_head, proposals.pairs, deltas, sizes)
        usable = proposals.valid & has_area(pairs).all(-1)
        return pairs, logits.sigmoid().masked_fill(~usable[..., None], -1)

    def predict(self, pyramid: Pyramid, proposals: Proposals, sizes: Tensor) -> list[InstanceData]:
        """Each image's detections, in the pixels of the resized images of (B, 2) `sizes`."""
        pairs, scores = self.score(pyramid, proposals, sizes)
        cfg = self.test_cfg
        return [self.nms(*image, cfg.score_thr, cfg.max_per_img) for image in zip(pairs, scores, strict=True)]
