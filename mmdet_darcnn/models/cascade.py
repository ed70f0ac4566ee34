"""A second paired stage, which is not in the paper.

The first stage scores a proposal, but it is the refined box that is judged. So the refined pairs are pooled again,
scored by how well they fit, and refined once more.
"""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.registry import MODELS
from torch import Tensor

from mmdet_darcnn.models.roi_head import PairedRoIHead
from mmdet_darcnn.ops.boxes import BODY, has_area
from mmdet_darcnn.ops.pyramid import Pyramid
from mmdet_darcnn.structures.batch import Assignment, Proposals, Targets


@MODELS.register_module()
class CascadePairedRoIHead(PairedRoIHead):
    """The second head is as `bbox_head`, with these `soft_labels`. The other arguments are `PairedRoIHead`'s."""

    def __init__(self, *, bbox_head: dict, soft_labels: Sequence[float], **first_stage: Any) -> None:
        super().__init__(bbox_head=bbox_head, **first_stage)
        self.second_head = MODELS.build(dict(bbox_head, soft_labels=soft_labels))

    def _losses(self, pyramid: Pyramid, sample: Assignment, targets: Targets, sizes: Tensor) -> dict[str, Tensor]:
        logits, deltas = self(pyramid, sample.pairs)
        pairs = self._refine(self.bbox_head, sample.pairs, deltas.detach(), sizes)
        refined, _ = self.assigner.assign(Proposals(pairs, sample.scored.any(-1)), None, targets)
        second = self.second_head.loss(*self._run(self.second_head, pyramid, pairs), refined, targets)
        return self.bbox_head.loss(logits, deltas, sample, targets) | {f"{key}_2": second[key] for key in second}

    def score(self, pyramid: Pyramid, proposals: Proposals, sizes: Tensor) -> tuple[Tensor, Tensor]:
        """A head that lies wholly outside the image scores 0, and its body stays."""
        pairs, scores = proposals.pairs, []
        for head in (self.bbox_head, self.second_head):
            logits, deltas = self._run(head, pyramid, pairs)
            pairs = self._refine(head, pairs, deltas, sizes)
            scores.append(logits.sigmoid())
        present = has_area(pairs)
        usable = proposals.valid & present[..., BODY]
        return pairs, (torch.stack(scores).mean(0) * present).masked_fill(~usable[..., None], -1)
