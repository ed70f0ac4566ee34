"""mmdet's RPN at the precision that Double Anchor R-CNN's has."""

from mmdet.models.dense_heads import RPNHead
from mmdet.registry import MODELS
from torch import Tensor

from mmdet_darcnn.models.conv import FoldedConv2d


@MODELS.register_module()
class FoldedRPNHead(RPNHead):
    """`RPNHead` on our convolutions, which follow the features' precision. Scores and deltas come out in fp32."""

    def _init_layers(self) -> None:
        if self.num_convs != 1:
            raise ValueError(f"num_convs must be 1, got {self.num_convs}")
        self.rpn_conv = FoldedConv2d(self.in_channels, self.feat_channels, 3, padding=1)
        self.rpn_cls = FoldedConv2d(self.feat_channels, self.num_base_priors * self.cls_out_channels, 1)
        self.rpn_reg = FoldedConv2d(self.feat_channels, self.num_base_priors * self.bbox_coder.encode_size, 1)

    def forward_single(self, x: Tensor) -> tuple[Tensor, Tensor]:
        logits, deltas = super().forward_single(x)
        return logits.float(), deltas.float()
