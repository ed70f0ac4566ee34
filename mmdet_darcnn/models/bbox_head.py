"""Feature aggregation (section 3.3): scores from both parts, each box from its own.

Shapes: B images, P pairs an image, R = B * P. A pair is (2, 4): body, then head.
"""

from collections.abc import Sequence

import torch
from mmdet.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor, nn

from mmdet_darcnn.models.conv import ConvLinear
from mmdet_darcnn.models.losses import box_losses, score_loss
from mmdet_darcnn.ops.boxes import BODY, HEAD, decode, encode, iou, take
from mmdet_darcnn.ops.precision import full_precision
from mmdet_darcnn.structures.batch import Assignment, Targets

# Fast R-CNN's value. With two boxes a pair and half the pairs positive, mmdet's plain L1 would be three times
# the scores' loss, though the scores decide the miss rate.
SMOOTH_L1_BETA = 1.0
AGGREGATIONS = ("fc", "spatial", "none")


@MODELS.register_module()
class PairedBBoxHead(BaseModule):
    """Two FC layers for each part.

    `aggregation` says what both scores are read from (Table 3): the two FC vectors joined ("fc"), a third
    pair of FC layers on the stacked feature maps ("spatial"), or each part's own vector ("none").
    With `soft_labels=(low, high)`, a score's target rises from 0 to 1 between those IoUs.
    """

    target_stds: Tensor

    def __init__(
        self,
        *,
        in_channels: int,
        roi_feat_size: int,
        fc_out_channels: int,
        aggregation: str = "fc",
        target_stds: Sequence[float] = (0.1, 0.1, 0.2, 0.2),
        soft_labels: Sequence[float] | None = None,
    ) -> None:
        super().__init__()
        if aggregation not in AGGREGATIONS:
            raise ValueError(f"aggregation must be one of {AGGREGATIONS}, got {aggregation!r}")
        self.aggregation = aggregation
        self.soft_labels = soft_labels
        features, width = in_channels * roi_feat_size**2, fc_out_channels
        self.towers = nn.ModuleList(_tower(features, width) for _ in (BODY, HEAD))
        if aggregation == "spatial":
            self.towers.append(_tower(2 * features, width))
        score_features = 2 * width if aggregation == "fc" else width
        self.scorers = nn.ModuleList(nn.Linear(score_features, 1) for _ in (BODY, HEAD))
        self.regressors = nn.ModuleList(nn.Linear(width, 4) for _ in (BODY, HEAD))
        self.register_buffer("target_stds", torch.tensor(target_stds), persistent=False)

    def init_weights(self) -> None:
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.zeros_(layer.bias)
                if layer in self.scorers or layer in self.regressors:
                    nn.init.normal_(layer.weight, std=0.01 if layer in self.scorers else 0.001)
                else:
                    nn.init.xavier_uniform_(layer.weight)

    def forward(self, bodies: Tensor, heads: Tensor) -> tuple[Tensor, Tensor]:
        """(R, 2) logits and (R, 2, 4) deltas, in fp32, from each part's (R, size, size, C) features."""
        own = [self.towers[part](pooled.flatten(1)).float() for part, pooled in enumerate((bodies, heads))]
        scored = own
        if self.aggregation == "fc":
            scored = [torch.cat(own, 1)] * 2
        elif self.aggregation == "spatial":
            scored = [self.towers[2](torch.cat([bodies, heads], -1).flatten(1)).float()] * 2
        with full_precision(bodies.device):
            logits = torch.cat([layer(x) for layer, x in zip(self.scorers, scored, strict=True)], 1)
            return logits, torch.stack([layer(x) for layer, x in zip(self.regressors, own, strict=True)], 1)

    def refine(self, pairs: Tensor, deltas: Tensor) -> Tensor:
        return decode(deltas * self.target_stds, pairs)

    def loss(self, logits: Tensor, deltas: Tensor, sample: Assignment, targets: Targets) -> dict[str, Tensor]:
        """From (B, P, 2) logits and (B, P, 2, 4) deltas."""
        # Every term is divided by the number of sampled pairs, so that a pair weighs the same in any image.
        count = sample.scored.any(-1).sum().clamp(min=1)
        truth, labels = take(targets.pairs, sample.owner), sample.positive
        if self.soft_labels is not None:
            low, high = self.soft_labels
            labels = ((iou(sample.pairs, truth) - low) / (high - low)).clamp(0, 1)
        wanted = encode(truth, sample.pairs) / self.target_stds
        boxes = box_losses(deltas, wanted, sample.regressed, SMOOTH_L1_BETA) / count
        losses = {}
        for name, part in (("body", BODY), ("head", HEAD)):
            total = score_loss(logits[..., part], labels[..., part], sample.scored[..., part])
            losses[f"loss_{name}_cls"], losses[f"loss_{name}_box"] = total / count, boxes[part]
        return losses


def _tower(features: int, width: int) -> nn.Sequential:
    return nn.Sequential(ConvLinear(features, width), nn.ReLU(), ConvLinear(width, width), nn.ReLU())
