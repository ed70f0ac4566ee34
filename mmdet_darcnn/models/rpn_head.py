"""Double Anchor RPN (section 3.1): each anchor gives one score, one body and one head.

A branch is named for its principal part, the one that its anchors are matched to: "head" is the paper's
head-body branch and "body" its body-head branch. The other part is the attached one.

Shapes: B images, N anchors, A anchors at a position, K picked anchors, G people. A pair is (2, 4).
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
import torch.nn.functional as F
from mmdet.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor, nn

from mmdet_darcnn.models.conv import FoldedConv2d
from mmdet_darcnn.models.losses import box_losses, score_loss
from mmdet_darcnn.ops.anchors import AnchorGrid, anchor_grid
from mmdet_darcnn.ops.boxes import BODY, HEAD, PARTS, centre_and_size, clip, decode, encode, has_area, take
from mmdet_darcnn.ops.matching import BACKGROUND, match_anchors
from mmdet_darcnn.ops.nms import grouped_nms
from mmdet_darcnn.ops.precision import full_precision
from mmdet_darcnn.ops.pyramid import Pyramid
from mmdet_darcnn.ops.sampling import sample
from mmdet_darcnn.structures.batch import Proposals, Targets

SMOOTH_L1_BETA = 1 / 9  # Faster R-CNN's, for deltas that are not scaled up
OUTPUTS = 9  # of one anchor: a logit, then the deltas of body and head


@MODELS.register_module()
class DoubleAnchorRPNHead(BaseModule):
    """One shared 3x3 convolution, and a linear predictor for each branch.

    `anchor_scales` gives each branch's anchor side in strides; a branch set to None is left out.
    `clip_boxes=False` lets proposals leave the image, as full-body boxes do.
    """

    delta_means: Tensor

    def __init__(
        self,
        *,
        in_channels: int,
        feat_channels: int,
        strides: Sequence[int],
        ratios: Sequence[float],
        anchor_scales: dict[str, float | None],
        clip_boxes: bool = True,
        train_cfg: Any = None,
    ) -> None:
        super().__init__(init_cfg=dict(type="Normal", layer=["Conv2d", "Linear"], std=0.01))
        if any(coarse < 2 * fine for fine, coarse in pairwise(strides)):
            raise ValueError(f"each stride must be at least twice the one before, got {list(strides)}")
        self.strides = tuple(strides)
        self.ratios = tuple(ratios)
        self.anchor_scales = {branch: scale for branch, scale in anchor_scales.items() if scale is not None}
        self.clip_boxes = clip_boxes
        self.train_cfg = train_cfg
        self.conv = FoldedConv2d(in_channels, feat_channels, 3, padding=1)
        self.predictors = nn.ModuleDict(
            {branch: nn.Linear(feat_channels, len(ratios) * OUTPUTS) for branch in self.anchor_scales}
        )
        # (principal part, anchor shape, part, 4). The attached part lies far from the anchor; predicting
        # its deltas less their mean makes even the first proposals person-shaped.
        self.register_buffer("delta_means", torch.zeros(2, len(ratios), 2, 4))

    def fit_delta_means(self, pairs: Tensor) -> None:
        """Set the attached parts' mean deltas from the training set's (n, 2, 4) complete pairs."""
        tall = torch.tensor(self.ratios).sqrt()
        for part in (BODY, HEAD):
            centre, size = centre_and_size(pairs[:, part, None])
            half = size.prod(-1, keepdim=True).sqrt() * torch.stack([1 / tall, tall], -1) / 2
            anchors = torch.cat([centre - half, centre + half], -1)  # (n, A, 4), as large as the principal part
            deltas = encode(pairs[:, 1 - part, None], anchors)
            deltas[..., 0] = 0  # flips make left and right equally likely
            self.delta_means[part, :, 1 - part] = deltas.mean(0)

    def _grid(self, pyramid: Pyramid, branch: str) -> AnchorGrid:
        scale = self.anchor_scales[branch]
        make = anchor_grid.__wrapped__ if torch.compiler.is_exporting() else anchor_grid  # symbols cannot be keys
        return make(pyramid.sizes, self.strides, scale, self.ratios, self.delta_means.device)

    def _means(self, branch: str, anchors: Tensor) -> Tensor:
        return self.delta_means[PARTS[branch]][anchors % len(self.ratios)]

    def forward(self, maps: Sequence[Tensor], branches: Sequence[str]) -> dict[str, Tensor]:
        """Each branch's (B, N, 9) outputs."""
        outputs: dict[str, list[Tensor]] = {branch: [] for branch in branches}
        for level in maps:
            hidden = self.conv(level).relu_().permute(0, 2, 3, 1)
            for branch, levels in outputs.items():
                levels.append(self.predictors[branch](hidden).view(len(level), -1, OUTPUTS))
        return {branch: torch.cat(levels, 1) for branch, levels in outputs.items()}

    @torch.no_grad()
    def propose(self, pyramid: Pyramid, sizes: Tensor, branches: Sequence[str], cfg: Any) -> dict[str, Proposals]:
        """Each branch's best pairs after NMS on its principal part, for images of (B, 2) `sizes`."""
        outputs = self(pyramid.maps, branches)
        with full_precision(sizes.device):
            return {branch: self._select(pyramid, sizes, branch, outputs[branch], cfg) for branch in branches}

    def _select(self, pyramid: Pyramid, sizes: Tensor, branch: str, outputs: Tensor, cfg: Any) -> Proposals:
        grid = self._grid(pyramid, branch)
        logits = outputs[..., 0].float().masked_fill(~grid.inside(sizes), -torch.inf)
        best, first = [], 0
        for count in grid.counts:  # onnxscript cannot optimize a split by symbolic sizes
            level = logits.narrow(1, first, count)
            best.append(level.topk(torch.sym_min(cfg.nms_pre, count), sorted=False).indices + first)
            first += count
        anchors = torch.cat(best, 1)  # (B, K)
        deltas = take(outputs, anchors)[..., 1:].float().unflatten(-1, (2, 4)) + self._means(branch, anchors)
        pairs = decode(deltas, grid.boxes[anchors, None])
        if self.clip_boxes:
            pairs = clip(pairs, sizes)
        principal = pairs[:, :, PARTS[branch]]
        logits = logits.gather(1, anchors).masked_fill(~has_area(principal), -torch.inf)

        image = torch.arange(len(sizes), device=sizes.device)[:, None]
        groups = image * len(grid.counts) + grid.levels[anchors]
        count, threshold = len(sizes) * len(grid.counts), cfg.nms.iou_threshold
        kept = grouped_nms(principal.flatten(0, 1), logits.flatten(), groups.flatten(), count, threshold)
        survivors = logits.masked_fill(~kept.view_as(logits), -torch.inf)
        top, order = survivors.topk(torch.sym_min(cfg.max_per_img, survivors.shape[1]))
        return Proposals(take(pairs, order), top > -torch.inf)

    def loss(self, pyramid: Pyramid, sizes: Tensor, targets: Targets) -> dict[str, Tensor]:
        """Equation 1 for each branch.

        Only the sampled anchors have a loss, so the convolution is run again on their neighbourhoods alone.
        The gradients are the same, and the dense pass in `propose` needs no backward.
        """
        picks = {branch: self._pick(pyramid, sizes, targets, branch) for branch in self.predictors}
        anchors = torch.cat([pick[0] for pick in picks.values()], 1)
        levels = self._grid(pyramid, next(iter(picks))).levels[anchors]
        patches = pyramid.patches(anchors // len(self.ratios), levels)
        hidden = F.linear(patches, self.conv.weight.permute(0, 2, 3, 1).flatten(1), self.conv.bias).relu().float()

        losses = {}
        for (branch, (anchors, owner, picked)), features in zip(
            picks.items(), hidden.chunk(len(picks), 1), strict=True
        ):
            with full_precision(sizes.device):
                every_shape = self.predictors[branch](features).unflatten(-1, (-1, OUTPUTS))  # (B, K, A, 9)
            outputs = every_shape.take_along_dim((anchors % len(self.ratios))[..., None, None], 2)[:, :, 0]
            positive, person = picked & (owner >= 0), owner.clamp(min=0)
            boxes = self._grid(pyramid, branch).boxes[anchors, None]
            wanted = encode(take(targets.pairs, person), boxes) - self._means(branch, anchors)
            regressed = take(targets.valid, person) & positive[..., None]
            count = picked.sum().clamp(min=1)
            body, head = box_losses(outputs[..., 1:].unflatten(-1, (2, 4)), wanted, regressed, SMOOTH_L1_BETA) / count
            name = "loss_rpn_hb" if branch == "head" else "loss_rpn_bh"
            losses[f"{name}_cls"] = score_loss(outputs[..., 0], positive, picked) / count
            losses[f"{name}_body"], losses[f"{name}_head"] = body, head
        return losses

    def _pick(self, pyramid: Pyramid, sizes: Tensor, targets: Targets, branch: str) -> tuple[Tensor, Tensor, Tensor]:
        """The (B, K) anchors to learn from, their owners, and which of them are real picks."""
        cfg, grid, part = self.train_cfg, self._grid(pyramid, branch), PARTS[branch]
        owner = match_anchors(
            grid,
            targets.pairs[:, :, part],
            targets.valid[:, :, part],
            grid.inside(sizes),
            positive_iou=cfg.assigner.pos_iou_thr,
            negative_iou=cfg.assigner.neg_iou_thr,
            forced_iou=cfg.assigner.min_pos_iou,
        )
        anchors, picked = sample(owner >= 0, owner == BACKGROUND, cfg.sampler.num, cfg.sampler.pos_fraction)
        return anchors, owner.gather(1, anchors), picked
